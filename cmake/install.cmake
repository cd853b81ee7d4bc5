# What cmake --install and cpack put in place.
include(CMakePackageConfigHelpers)

set(header_folder ${CMAKE_INSTALL_INCLUDEDIR}/phaseline)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/phaseline)
set(data_folder ${CMAKE_INSTALL_DATADIR}/phaseline)

if(PHASELINE_ARCH STREQUAL native)
  install(CODE [[message(WARNING "This build is for the processor that made it, and can refuse to "
    "start on others. See PHASELINE_ARCH in docs/install.md.")]])
endif()

install(TARGETS phaseline phaseline_library phaseline_commands EXPORT phaseline-targets
        INCLUDES DESTINATION ${header_folder})
install(DIRECTORY src/ DESTINATION ${header_folder} FILES_MATCHING PATTERN *.hpp)
install(FILES drivers/program.hpp DESTINATION ${header_folder})

install(EXPORT phaseline-targets NAMESPACE phaseline:: DESTINATION ${package_folder})
write_basic_package_version_file(phaseline-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/phaseline-config.cmake cmake/dependencies.cmake cmake/write_version.cmake
              ${PROJECT_BINARY_DIR}/phaseline-config-version.cmake ${PROJECT_BINARY_DIR}/version.txt
        DESTINATION ${package_folder})

install(DIRECTORY analysis docs examples inputs jobscripts DESTINATION ${data_folder}
        USE_SOURCE_PERMISSIONS
        REGEX "/(build|__pycache__|[^/]*\\.egg-info|\\.[^/]*_cache)$" EXCLUDE
        # These build a checkout.
        REGEX "/jobscripts/(setup|local|prepare)\\.sh$" EXCLUDE)
install(FILES README.md CHANGELOG.md DESTINATION ${data_folder})

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Phaseline developers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Phase transitions of recovery methods for inverse problems")
set(CPACK_PACKAGE_DESCRIPTION "Measures where a recovery method stops working, beside what theory promises.")
if(PHASELINE_ARCH)
  string(APPEND CPACK_PACKAGE_DESCRIPTION "\nBuilt for the processor target ${PHASELINE_ARCH}.")
endif()
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS openmpi-bin)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS python3-venv)
# For find_package(phaseline).
string(JOIN ", " CPACK_DEBIAN_PACKAGE_SUGGESTS g++ cmake make pkg-config libopenmpi-dev
  libpetsc-real-dev libhdf5-openmpi-dev libboost-program-options-dev libboost-math-dev
  libfftw3-mpi-dev libopenblas-dev liblapacke-dev libeigen3-dev libfmt-dev libxxhash-dev)
include(CPack)
