#include <gtest/gtest.h>

#include "core/runtime.hpp"
#include "io/hdf5.hpp"

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  phaseline::hdf5::initialize();
  const phaseline::Runtime runtime;
  return RUN_ALL_TESTS();
}
