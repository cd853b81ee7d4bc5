#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <vector>

#include "core/vector.hpp"

namespace phaseline {

/// A long loop's state, on its way to a file or back. One listing of the parts serves both ways.
/// Collective.
class State {
 public:
  virtual ~State() = default;

  /// Each is a Vector, has `keep_in(State&)`, or is a number or an array that all ranks share.
  template <class... Parts>
  void keep(Parts&... parts) {
    (keep_one(parts), ...);
  }
  void keep_optional(std::optional<Vector>& vector, const Space& space);

 protected:
  virtual void keep_vector(Vector& vector) = 0;
  virtual void keep_numbers(std::vector<double>& numbers) = 0;

 private:
  template <class Part>
  void keep_one(Part& part) {
    if constexpr (std::is_same_v<Part, Vector>) {
      keep_vector(part);
    } else if constexpr (std::is_arithmetic_v<Part>) {
      std::vector<double> one{static_cast<double>(part)};
      keep_numbers(one);
      part = static_cast<Part>(one.at(0));
    } else if constexpr (requires { part.keep_in(*this); }) {
      part.keep_in(*this);
    } else {
      std::vector<double> all(part.begin(), part.end());
      keep_numbers(all);
      part.resize(static_cast<decltype(part.size())>(all.size()));
      std::copy(all.begin(), all.end(), part.begin());
    }
  }
};

using Listing = std::function<void(State&)>;

/// Where one trial keeps its state between jobs. Collective.
class Bookmark {
 public:
  /// By rising urgency.
  enum class Need : std::uint8_t { none, on_a_stop, now };

  virtual ~Bookmark() = default;
  /// Does nothing if none is stored.
  virtual void load(const Listing& listing) = 0;
  virtual void save(const Listing& listing) = 0;
  /// By this rank's clock. Not collective.
  virtual Need need() const = 0;
};

/// Makes a loop go on from its bookmark. Once the trial is worth saving, a stop waits for the end
/// of the step, where the state is whole. Collective.
class Resumable {
 public:
  /// With no bookmark or no listing, it only watches for a stop.
  Resumable(Bookmark* bookmark, Communicator group, Listing listing);
  Resumable(const Resumable&) = delete;
  Resumable& operator=(const Resumable&) = delete;
  ~Resumable();

  /// Saves if that is due, and throws Stopped if a stop was requested.
  void between_steps();

 private:
  Bookmark* bookmark_;
  Communicator group_;
  Listing listing_;
};

}  // namespace phaseline
