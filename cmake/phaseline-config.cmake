# What find_package(phaseline) reads. It defines phaseline_add_program, and the targets
# phaseline::library and phaseline::phaseline, which is the installed program.

# FindHDF5 needs C.
enable_language(C)
include(${CMAKE_CURRENT_LIST_DIR}/dependencies.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/phaseline-targets.cmake)

# phaseline_add_program(NAME SOURCE...) builds a whole Phaseline with your components. Its code
# version has NAME and a hash of the sources and of the headers beside them.
function(phaseline_add_program name)
  set(files)
  foreach(source IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    cmake_path(GET source PARENT_PATH folder)
    file(GLOB headers CONFIGURE_DEPENDS ${folder}/*.h ${folder}/*.hpp)
    list(APPEND files ${source} ${headers})
  endforeach()
  list(REMOVE_DUPLICATES files)

  set(package ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${name}_version)
  file(MAKE_DIRECTORY ${folder})
  add_custom_command(
    OUTPUT ${folder}/version.cpp
    COMMAND ${CMAKE_COMMAND} -DBASE=${package}/version.txt -DNAME=${name} "-DFILES=${files}"
            -P ${package}/write_version.cmake
    DEPENDS ${files} ${package}/version.txt
    WORKING_DIRECTORY ${folder}
    VERBATIM)
  # The linker takes this code_version, and so never reads the one in the static library.
  add_executable(${name} ${ARGN} ${folder}/version.cpp)
  target_link_libraries(${name} PRIVATE phaseline::commands)
  set_target_properties(${name} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
endfunction()
