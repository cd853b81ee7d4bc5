#pragma once

namespace phaseline {

/// The whole command-line program, for a `main` to call once. Returns the exit status.
int run_program(int argc, char** argv);

}  // namespace phaseline
