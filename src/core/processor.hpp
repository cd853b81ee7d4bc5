#pragma once

// The check that reads this runs on any x86-64. It can share no inline function with the rest of
// the program, since the linker could keep the copy with newer instructions: hence plain arrays.

namespace phaseline::processor {

enum Output : unsigned char { eax, ebx, ecx, edx };

/// An extension of the instruction set, and where CPUID reports it.
struct Feature {
  const char* name;
  /// The compiler was allowed to use it.
  bool needed;
  unsigned leaf;
  unsigned subleaf;
  Output output;
  unsigned bit;
  /// The bits of XCR0 that say that the system saves its registers.
  unsigned state;
};

/// Ends with a null name.
extern const Feature features[];
extern const char target[];

}  // namespace phaseline::processor
