#include "sweep/provenance.hpp"

#include <cblas.h>
#include <fmt/chrono.h>
#include <fmt/ranges.h>
#include <petscversion.h>

#include <Eigen/Core>
#include <array>
#include <boost/version.hpp>
#include <set>

#include "io/hdf5.hpp"

namespace phaseline {
namespace {

std::string eigen_version() {
#ifdef EIGEN_VERSION_STRING  // since 5.0, where the world version stays 3
  return EIGEN_VERSION_STRING;
#else
  return fmt::format("{}.{}.{}", EIGEN_WORLD_VERSION, EIGEN_MAJOR_VERSION, EIGEN_MINOR_VERSION);
#endif
}

std::string libraries() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> mpi{};
  int length = 0;
  MPI_Get_library_version(mpi.data(), &length);
  const std::string_view mpi_name(mpi.data());
  return fmt::format("{}; PETSc {}.{}.{}; HDF5 {}; {}; Eigen {}; Boost {}; compiler {}",
                     mpi_name.substr(0, mpi_name.find_first_of(",\n")), PETSC_VERSION_MAJOR,
                     PETSC_VERSION_MINOR, PETSC_VERSION_SUBMINOR, hdf5::library_version(),
                     openblas_get_config(), eigen_version(), BOOST_LIB_VERSION, __VERSION__);
}

}  // namespace

Row describe_run(const Communicator& world) {
  std::array<char, MPI_MAX_PROCESSOR_NAME> host{};
  int length = 0;
  MPI_Get_processor_name(host.data(), &length);
  const std::vector<std::string> names = world.gather(host.data());
  const std::set<std::string> hosts(names.begin(), names.end());
  return {{"libraries", libraries()},
          {"ranks", Index{world.size()}},
          {"hosts", fmt::to_string(fmt::join(hosts, " "))},
          {"started", fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr)))}};
}

}  // namespace phaseline
