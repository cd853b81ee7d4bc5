// Refuses a processor that is too old for this build. Compiled for plain x86-64.
#include "core/processor.hpp"

#ifdef __x86_64__

#include <cpuid.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>

namespace phaseline::processor {
namespace {

unsigned saved_state() {
  unsigned words[4] = {};
  __get_cpuid(1, &words[eax], &words[ebx], &words[ecx], &words[edx]);
  if ((words[ecx] & bit_OSXSAVE) == 0) return 0;
  asm volatile("xgetbv" : "=a"(words[eax]), "=d"(words[edx]) : "c"(0));
  return words[eax];
}

bool is_present(const Feature& feature) {
  unsigned words[4] = {};
  __get_cpuid_count(feature.leaf, feature.subleaf, &words[eax], &words[ebx], &words[ecx],
                    &words[edx]);
  return (words[feature.output] & feature.bit) != 0 &&
         (saved_state() & feature.state) == feature.state;
}

void refuse_if_too_old() {
  char missing[512] = "";
  for (const Feature* feature = features; feature->name != nullptr; ++feature) {
    if (!feature->needed || is_present(*feature)) continue;
    const std::size_t used = std::strlen(missing);
    std::snprintf(missing + used, sizeof(missing) - used, " %s", feature->name);
  }
  if (missing[0] == '\0') return;
  utsname host{};
  uname(&host);
  dprintf(STDERR_FILENO,
          "phaseline: this program was built with PHASELINE_ARCH=%s, but the processor of %s "
          "lacks%s. Build it for your oldest node: -DPHASELINE_ARCH=x86-64-v3 needs AVX2, and "
          "x86-64 runs on all.\n",
          target, host.nodename, missing);
  _exit(1);
}

}  // namespace
}  // namespace phaseline::processor

// The loader calls this before any static initialiser, of the program or of its libraries.
extern "C" {
[[gnu::used, gnu::section(".preinit_array")]] void (*phaseline_processor_check)() =
    phaseline::processor::refuse_if_too_old;
}

#endif
