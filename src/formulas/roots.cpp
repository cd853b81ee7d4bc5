#include "formulas/roots.hpp"

#include <boost/math/tools/minima.hpp>
#include <boost/math/tools/toms748_solve.hpp>

namespace phaseline {

double find_root(const std::function<double(double)>& f, double low, double high, int bits) {
  std::uintmax_t most_calls = 200;
  const auto [left, right] = boost::math::tools::toms748_solve(
      f, low, high, boost::math::tools::eps_tolerance<double>(bits), most_calls);
  return (left + right) / 2;
}

double find_minimum(const std::function<double(double)>& f, double low, double high) {
  return boost::math::tools::brent_find_minima(f, low, high, 26).second;
}

}  // namespace phaseline
