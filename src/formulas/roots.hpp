#pragma once

#include <functional>

namespace phaseline {

/// A zero of `f` between two points where its signs differ, to so many bits.
double find_root(const std::function<double(double)>& f, double low, double high, int bits = 48);

/// The least value of a function that falls and then rises between two points.
double find_minimum(const std::function<double(double)>& f, double low, double high);

}  // namespace phaseline
