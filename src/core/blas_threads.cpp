// Keeps OpenBLAS from starting a thread pool that no rank uses, which fails under a process limit.
//
// Its library constructor starts one thread for each CPU in the affinity mask. The environment
// cannot be changed that early, so the mask holds one CPU until the libraries are initialized.
// This file is compiled for the baseline processor, since it can run before the processor check.
#include <sched.h>

namespace phaseline {
namespace {

cpu_set_t original_affinity;

void narrow_affinity() {
  if (sched_getaffinity(0, sizeof original_affinity, &original_affinity) != 0) return;
  cpu_set_t current_cpu{};
  CPU_SET(sched_getcpu(), &current_cpu);
  sched_setaffinity(0, sizeof current_cpu, &current_cpu);
}

/// The program's constructors run after those of its shared libraries.
[[gnu::constructor]] void restore_affinity() {
  sched_setaffinity(0, sizeof original_affinity, &original_affinity);
}

}  // namespace
}  // namespace phaseline

// The loader calls this before the constructor of any shared library.
extern "C" {
[[gnu::used,
  gnu::section(".preinit_array")]] void (*phaseline_narrow_affinity)() = phaseline::narrow_affinity;
}
