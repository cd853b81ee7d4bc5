find_package(GTest CONFIG REQUIRED)
find_package(benchmark CONFIG REQUIRED)

file(GLOB test_sources CONFIGURE_DEPENDS */*_test.cpp)
add_executable(unit_tests main.cpp ${test_sources})
set_target_properties(unit_tests PROPERTIES UNITY_BUILD ${PHASELINE_UNITY} UNITY_BUILD_BATCH_SIZE 12)
target_include_directories(unit_tests PRIVATE .)
target_compile_options(unit_tests PRIVATE -O1)
target_link_libraries(unit_tests PRIVATE phaseline_library GTest::gtest)

add_test(NAME unit COMMAND unit_tests --gtest_brief=1)
# Suites named Group* spread their vectors over all ranks.
foreach(ranks 2 3)
  add_test(NAME unit_on_${ranks}_ranks
           COMMAND ${MPIEXEC_EXECUTABLE} --oversubscribe -n ${ranks} $<TARGET_FILE:unit_tests>
                   --gtest_brief=1 --gtest_filter=Group*)
  if(NOT PHASELINE_SANITIZE)
    set_tests_properties(unit_on_${ranks}_ranks PROPERTIES TIMEOUT 600)
  endif()
endforeach()

add_executable(run_each tools/run_each.cpp)
target_link_libraries(run_each PRIVATE phaseline_library)

add_executable(runtime_probe tools/runtime_probe.cpp)
target_link_libraries(runtime_probe PRIVATE phaseline_library)

# Never built here. It gives clang-tidy the flags for the example, which is a project of its own.
add_library(own_cpp_solver OBJECT EXCLUDE_FROM_ALL ../examples/own_cpp_solver/main.cpp)
target_include_directories(own_cpp_solver PRIVATE ../drivers)
target_link_libraries(own_cpp_solver PRIVATE phaseline_library)

add_executable(kernel_benchmarks benchmarks/kernels.cpp)
target_link_libraries(kernel_benchmarks PRIVATE phaseline_library benchmark::benchmark)

add_executable(simulate_sweep benchmarks/simulate.cpp)
target_link_libraries(simulate_sweep PRIVATE phaseline_library)
