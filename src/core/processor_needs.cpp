// Compiled for the build's target, to learn what that allows; so it holds data, and no code.
#include "core/processor.hpp"

#ifdef __x86_64__

#include <cpuid.h>

#ifndef PHASELINE_ARCH
#define PHASELINE_ARCH ""
#endif

// The compiler defines __AVX2__ and its like as 1, or not at all.
#define PHASELINE_TEXT(macro) #macro
#define PHASELINE_IS_ONE(macro) (PHASELINE_TEXT(macro)[0] == '1')
#define PHASELINE_FEATURE(name, leaf, subleaf, output, state) \
  {#name, PHASELINE_IS_ONE(__##name##__), leaf, subleaf, output, bit_##name, state}

namespace phaseline::processor {

constexpr unsigned extended = 0x80000001;
constexpr unsigned ymm = 0x06;
constexpr unsigned zmm = 0xe6;

constinit const char target[] = PHASELINE_ARCH;

// Only what compilers emit unasked. Virtual machines often hide others, such as RDSEED.
constinit const Feature features[] = {
    PHASELINE_FEATURE(SSE3, 1, 0, ecx, 0),
    PHASELINE_FEATURE(SSSE3, 1, 0, ecx, 0),
    PHASELINE_FEATURE(SSE4_1, 1, 0, ecx, 0),
    PHASELINE_FEATURE(SSE4_2, 1, 0, ecx, 0),
    PHASELINE_FEATURE(POPCNT, 1, 0, ecx, 0),
    PHASELINE_FEATURE(MOVBE, 1, 0, ecx, 0),
    PHASELINE_FEATURE(AVX, 1, 0, ecx, ymm),
    PHASELINE_FEATURE(F16C, 1, 0, ecx, ymm),
    PHASELINE_FEATURE(FMA, 1, 0, ecx, ymm),
    PHASELINE_FEATURE(AVX2, 7, 0, ebx, ymm),
    PHASELINE_FEATURE(BMI, 7, 0, ebx, 0),
    PHASELINE_FEATURE(BMI2, 7, 0, ebx, 0),
    PHASELINE_FEATURE(GFNI, 7, 0, ecx, 0),
    PHASELINE_FEATURE(AVXVNNI, 7, 1, eax, ymm),
    PHASELINE_FEATURE(AVX512F, 7, 0, ebx, zmm),
    PHASELINE_FEATURE(AVX512BW, 7, 0, ebx, zmm),
    PHASELINE_FEATURE(AVX512CD, 7, 0, ebx, zmm),
    PHASELINE_FEATURE(AVX512DQ, 7, 0, ebx, zmm),
    PHASELINE_FEATURE(AVX512VL, 7, 0, ebx, zmm),
    PHASELINE_FEATURE(AVX512IFMA, 7, 0, ebx, zmm),
    PHASELINE_FEATURE(AVX512VBMI, 7, 0, ecx, zmm),
    PHASELINE_FEATURE(AVX512VBMI2, 7, 0, ecx, zmm),
    PHASELINE_FEATURE(AVX512VNNI, 7, 0, ecx, zmm),
    PHASELINE_FEATURE(AVX512BITALG, 7, 0, ecx, zmm),
    PHASELINE_FEATURE(AVX512VPOPCNTDQ, 7, 0, ecx, zmm),
    PHASELINE_FEATURE(AVX512BF16, 7, 1, eax, zmm),
    PHASELINE_FEATURE(AVX512FP16, 7, 0, edx, zmm),
    PHASELINE_FEATURE(LZCNT, extended, 0, ecx, 0),
    PHASELINE_FEATURE(FMA4, extended, 0, ecx, ymm),
    PHASELINE_FEATURE(XOP, extended, 0, ecx, ymm),
    PHASELINE_FEATURE(TBM, extended, 0, ecx, 0),
    {"SSE4A", PHASELINE_IS_ONE(__SSE4A__), extended, 0, ecx, bit_SSE4a, 0},
    {"APX", PHASELINE_IS_ONE(__APX_F__), 7, 1, edx, 1U << 21U, 1U << 19U},
    {}};

}  // namespace phaseline::processor

#endif
