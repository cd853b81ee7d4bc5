#pragma once

namespace phaseline {

/// The release, and a hash of the sources that were built, such as "0.1.0+3fa94c1b20de".
const char* code_version();

}  // namespace phaseline
