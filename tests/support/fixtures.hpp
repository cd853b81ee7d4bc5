#pragma once

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "sweep/study.hpp"

namespace phaseline {

/// A folder that lives as long as the test.
class Scratch {
 public:
  Scratch() {
    std::string name = testing::TempDir() + "phaseline-XXXXXX";
    folder_ = mkdtemp(name.data());
  }
  ~Scratch() { remove_all(folder_); }

  std::filesystem::path operator/(const std::string& name) const { return folder_ / name; }

 private:
  std::filesystem::path folder_;
};

inline Study study_of(const std::string& input) {
  const Scratch scratch;
  std::ofstream(scratch / "input.ini") << input;
  return read_study(scratch / "input.ini", {}, 1e12);
}

/// One point of a recovery study, with these lines of `section.key = value` and all defaults.
inline Settings settings_of(Index N, Index m, Index k, const std::string& lines = "") {
  return study_of(fmt::format("experiment = recovery\nproblem.N = {}\nproblem.m = {}\n"
                              "problem.k = {}\n{}",
                              N, m, k, lines))
      .points.front()
      .settings;
}

inline std::vector<std::string> names_in(const Family& family) {
  std::vector<std::string> names;
  names.reserve(family.declarations.size());
  for (const Declaration& component : family.declarations) names.push_back(component.name);
  return names;
}

}  // namespace phaseline
