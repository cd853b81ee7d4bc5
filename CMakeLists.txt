cmake_minimum_required(VERSION 3.22)
# FindHDF5 needs C.
project(phaseline VERSION 0.1.0 LANGUAGES C CXX)

# The default is for installs, which run on other nodes than the one that builds them.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  set(portable_arch x86-64-v3)
endif()
set(PHASELINE_ARCH "${portable_arch}" CACHE STRING
    "The oldest processor to run on, as in -march; empty for the compiler's default")
option(PHASELINE_TESTS "Build the tests and benchmarks" OFF)
option(PHASELINE_UNITY "Compile each folder as one unit: a faster first build, and slower rebuilds" ON)
option(PHASELINE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# An installed program finds its libraries where the build did, with no module loaded.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

include(GNUInstallDirs)
include(cmake/dependencies.cmake)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.cpp)
file(GLOB_RECURSE library_headers CONFIGURE_DEPENDS src/*.hpp)
file(GLOB driver_sources CONFIGURE_DEPENDS drivers/*.cpp)
list(FILTER driver_sources EXCLUDE REGEX /entry\\.cpp$)

# Most of a file's time goes into library headers, so each folder is compiled as one unit.
function(build_by_folder target)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    string(MAKE_C_IDENTIFIER "${folder}" group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP "${group}")
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${PHASELINE_UNITY} UNITY_BUILD_MODE GROUP)
endfunction()

add_custom_command(
  OUTPUT version.cpp version.txt
  COMMAND ${CMAKE_COMMAND} -DRELEASE=${PROJECT_VERSION} -DSOURCES=${PROJECT_SOURCE_DIR}/src
          -P ${PROJECT_SOURCE_DIR}/cmake/write_version.cmake
  DEPENDS ${library_sources} ${library_headers} cmake/write_version.cmake)

add_library(phaseline_library STATIC ${library_sources})
build_by_folder(phaseline_library)
target_sources(phaseline_library PRIVATE version.cpp)
set_target_properties(phaseline_library PROPERTIES OUTPUT_NAME phaseline EXPORT_NAME library)
target_include_directories(phaseline_library PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>)
target_compile_features(phaseline_library INTERFACE cxx_std_20)
# Whatever includes the headers needs the same target, which sets the width of their types.
if(PHASELINE_ARCH)
  target_compile_options(phaseline_library PUBLIC -march=${PHASELINE_ARCH})
endif()
target_compile_options(phaseline_library PUBLIC
  -fno-math-errno -ffp-contract=fast -fopenmp-simd -fno-trapping-math -fcx-limited-range
  "$<BUILD_INTERFACE:-Wall;-Wextra>" -Wno-psabi -Wno-missing-field-initializers)
# GCC 12 warns of its own AVX-512 headers.
target_compile_options(phaseline_library PUBLIC
  $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized -Wno-uninitialized>)
if(PHASELINE_SANITIZE)
  set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
  target_compile_options(phaseline_library PUBLIC ${sanitizers})
  target_link_options(phaseline_library PUBLIC ${sanitizers})
  target_compile_definitions(phaseline_library PUBLIC _GLIBCXX_ASSERTIONS)
endif()
target_compile_definitions(phaseline_library PUBLIC EIGEN_DONT_PARALLELIZE)
# Keeps fmt::format in <fmt/core.h>.
if(fmt_VERSION VERSION_GREATER_EQUAL 11)
  target_compile_definitions(phaseline_library PUBLIC FMT_DEPRECATED_HEAVY_CORE)
endif()
target_link_libraries(phaseline_library PUBLIC
  MPI::MPI_CXX PkgConfig::OPENBLAS PkgConfig::PETSC phaseline::fftw_mpi PkgConfig::FFTW
  HDF5::HDF5 PkgConfig::XXHASH Boost::program_options Eigen3::Eigen
  fmt::fmt Threads::Threads)

if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  set_source_files_properties(src/core/processor_check.cpp src/core/blas_threads.cpp PROPERTIES
    COMPILE_OPTIONS "-march=x86-64;-mno-sse3")
  set_source_files_properties(src/core/processor_needs.cpp PROPERTIES
    COMPILE_DEFINITIONS PHASELINE_ARCH="${PHASELINE_ARCH}")
  # Nothing calls the check, so the linker would leave it out.
  target_link_options(phaseline_library INTERFACE LINKER:--undefined=phaseline_processor_check)
endif()
target_link_options(phaseline_library INTERFACE LINKER:--undefined=phaseline_narrow_affinity)

add_library(phaseline_commands STATIC ${driver_sources})
build_by_folder(phaseline_commands)
set_target_properties(phaseline_commands PROPERTIES EXPORT_NAME commands)
target_link_libraries(phaseline_commands PUBLIC phaseline_library)

add_executable(phaseline drivers/entry.cpp)
target_link_libraries(phaseline PRIVATE phaseline_commands)

include(cmake/install.cmake)

if(PHASELINE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
