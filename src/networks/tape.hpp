#pragma once

#include <functional>
#include <memory>
#include <optional>

#include <vector>

#include "core/index.hpp"

namespace phaseline {

/// A value on a tape: a batch, a Vector or a number.
template <class Value>
struct Traced {
  Value value;
  /// No gradient is computed for a constant.
  bool is_constant = false;
  /// Absent until a pullback gives it one, which saves clearing it and adding to zero.
  std::optional<Value> gradient = std::nullopt;

  template <class Term>
  void add_gradient(Term&& term) {
    if (gradient) {
      *gradient += term;
    } else {
      gradient = std::forward<Term>(term);
    }
  }
};

/// Reverse-mode differentiation. A primitive computes its result, puts it on the tape, and records
/// a pullback that adds to its arguments' gradients.
class Tape {
 public:
  /// These live as long as the tape.
  template <class Value>
  Traced<Value>& variable(Value value) {
    auto traced = std::make_shared<Traced<Value>>(Traced<Value>{std::move(value)});
    values_.push_back(traced);
    return *traced;
  }
  template <class Value>
  Traced<Value>& constant(Value value) {
    Traced<Value>& traced = variable(std::move(value));
    traced.is_constant = true;
    return traced;
  }

  /// `pullback` gets the result's gradient, which it may overwrite.
  template <class Value, class Pullback>
  void record(Traced<Value>& result, Pullback pullback) {
    record([&result, pullback = std::move(pullback)] {
      if (result.gradient) pullback(*result.gradient);
      result.gradient.reset();
    });
  }
  /// Keeps alive what pullbacks refer to.
  void hold(std::shared_ptr<void> owner) { values_.push_back(std::move(owner)); }

  /// Pulls `seed` back from `result` to the variables that no primitive made.
  template <class Value>
  void backward(Traced<Value>& result, std::type_identity_t<Value> seed) {
    result.gradient = std::move(seed);
    pull_back({0, recorded()});
  }

 protected:
  void record(std::function<void()> pullback) { pullbacks_.push_back(std::move(pullback)); }
  Index recorded() const { return std::ssize(pullbacks_); }
  void pull_back(Range records) {
    for (Index i = records.end(); i-- > records.first;) pullbacks_[i]();
  }

 private:
  std::vector<std::shared_ptr<void>> values_;
  std::vector<std::function<void()>> pullbacks_;
};

}  // namespace phaseline
