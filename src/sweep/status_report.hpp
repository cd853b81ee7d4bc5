#pragma once

#include <filesystem>

#include "sweep/ledger.hpp"

namespace phaseline {

/// A few lines on how far a study has come, and on trials that did not end well.
std::string status_report(const std::filesystem::path& output, const Ledger& ledger, bool running,
                          Index workers);

}  // namespace phaseline
