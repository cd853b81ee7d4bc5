#pragma once

#include <memory>

#include "core/random.hpp"
#include "operators/operator.hpp"

// Operators that are built on another, which must outlive them.
namespace phaseline {

std::unique_ptr<Operator> identity_on(const Space& space);
/// A real matrix on complex vectors, or a complex matrix on real ones.
std::unique_ptr<Operator> on_other_field(const Operator& inner);

/// `outer` after `inner`. Its products count as those of `outer`. `between` is scratch.
std::unique_ptr<Operator> product_of(const Operator& outer, const Operator& inner, Vector& between);

/// `inner` after a diagonal matrix of random signs.
std::unique_ptr<Operator> after_random_signs(const Operator& inner, const Stream& random);

}  // namespace phaseline
