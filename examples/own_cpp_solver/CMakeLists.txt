cmake_minimum_required(VERSION 3.22)
project(own_cpp_solver LANGUAGES CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

find_package(phaseline 0.1 REQUIRED)
phaseline_add_program(my_phaseline main.cpp)
