#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>
#include <utility>

namespace phaseline {

/// A failure that is not the user's doing: exit status 1.
class Error : public std::runtime_error {
 public:
  template <class... Args>
  explicit Error(fmt::format_string<Args...> text, Args&&... args)
      : std::runtime_error(fmt::format(text, std::forward<Args>(args)...)) {}
};

/// Something that the user can mend: exit status 2.
class InputError : public Error {
 public:
  using Error::Error;
};

/// Blames one key, so that whoever read the input can add the file and line.
class SettingError : public InputError {
 public:
  template <class... Args>
  SettingError(std::string key, fmt::format_string<Args...> text, Args&&... args)
      : InputError(text, std::forward<Args>(args)...), key_(std::move(key)) {}

  const std::string& key() const { return key_; }

 private:
  std::string key_;
};

/// Throws for a nonzero PETSc error code, with PETSc's message.
void check_petsc(int code);

}  // namespace phaseline
