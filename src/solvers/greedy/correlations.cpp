#include "solvers/greedy/correlations.hpp"

#include "operators/column_screen.hpp"

namespace phaseline {

Correlations::Correlations(const Operator& A, double column_energy, bool takes_one)
    : A_(A),
      screen_(A.plain_columns().empty()
                  ? nullptr
                  : std::make_unique<ColumnScreen>(A, takes_one ? ColumnScreen::Rounding::bytes
                                                                : ColumnScreen::Rounding::words)),
      factors_(screen_ ? ColumnFactors(flat(screen_->lengths()), column_energy)
                       : ColumnFactors(A, column_energy)),
      values_(A.domain()) {
  if (screen_) screen_->scale_columns(factors_.get_values());
}

Correlations::~Correlations() = default;

void Correlations::begin(const Vector& r, const Support& support, Vector* image) {
  if (!screen_) {
    A_.adjoint(r, values_);
    factors_.multiply(values_);
    if (image == nullptr) return;
    Vector part = values_.clone();
    keep_only(support, part);
    factors_.multiply(part);
    return A_.apply(part, *image);
  }
  r_ = &r;
  support_ = support;
  A_.count_calls(image != nullptr ? 2 : 1);
  set_zero(values_);
  if (image != nullptr) set_zero(*image);
  screen_->correlate(support, r.local(), values_.local(),
                     image != nullptr ? image->local() : std::span<double>());
}

std::span<const Index> Correlations::candidates(Index count, double floor, double slack) {
  const Index N = screen_->columns().cols();
  sizes_.resize(N);
  candidates_.resize(N);
  auto sizes = view(std::span(sizes_)).array();
  sizes = screen_->estimates().abs();
  for (const Index j : support_) sizes[j] = -HUGE_VAL;
  const auto margins = screen_->margins() + slack * screen_->lengths();
  if (count == 1) floor = std::max(floor, (sizes - margins).maxCoeff());
  sizes += margins;
  Index found = 0;
  for (Index j = 0; j < N; ++j) {
    candidates_[found] = j;
    found += sizes[j] >= floor ? 1 : 0;
  }
  if (found <= count + 8 || count == 1) return std::span(candidates_).first(found);
  std::vector<double> at_least(found);
  for (Index i = 0; i < found; ++i)
    at_least[i] = sizes[candidates_[i]] - 2 * margins[candidates_[i]];
  std::ranges::nth_element(at_least, at_least.begin() + count - 1, std::greater());
  const auto end = std::remove_if(candidates_.begin(), candidates_.begin() + found,
                                  [&](Index j) { return sizes[j] < at_least[count - 1]; });
  return {candidates_.begin(), end};
}

void Correlations::add_largest(Index count, double floor) {
  if (!screen_ || count == 0) return;
  const double longest = screen_->lengths().maxCoeff();
  if (floor > 0 && floor > longest * norm(*r_)) return;
  // An earlier pass still bounds the correlations, and serves while it leaves few of them open.
  const double drift = screened_ && floor > 0 ? distance(*screened_, *r_) : HUGE_VAL;
  std::span<const Index> open;
  const bool may_serve = drift == 0 || drift * longest < 0.5 * floor;
  if (may_serve) open = candidates(count, floor, drift);
  if (!may_serve || (drift > 0 && std::ssize(open) > screen_->columns().cols() / 32)) {
    screen_->pass(r_->local());
    if (!screened_) screened_.emplace(r_->space());
    copy(*r_, *screened_);
    open = candidates(count, floor, 0);
  }
  screen_->correlate(open, r_->local(), values_.local());
}

}  // namespace phaseline
