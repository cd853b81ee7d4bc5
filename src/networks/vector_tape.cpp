#include "networks/vector_tape.hpp"
#include <utility>

namespace phaseline {

void TracedVector::add_gradient(double factor, const Vector& term) const {
  if (cell_->has_gradient) return axpy(factor, term, *cell_->gradient);
  add_gradient([&](Vector& out) { combine(factor, term, 0, term, out); });
}

void TracedVector::add_gradient(const std::function<void(Vector&)>& write) const {
  std::optional<Vector>& out = cell_->has_gradient ? cell_->scratch : cell_->gradient;
  if (!out) out.emplace(space());
  write(*out);
  if (std::exchange(cell_->has_gradient, true)) axpy(1, *out, *cell_->gradient);
}

void VectorTape::Kept::add(const Vector& vector) {
  if (is_wanted_) vectors_.push_back(vector.clone());
}

VectorTape::VectorTape(const Vector& input, double segment_bytes)
    : segment_bytes_(segment_bytes), input_(zero(input.space())) {
  copy(input, input_.target());
}

TracedVector VectorTape::zero(const Space& space) {
  cells_.push_back({Vector(space)});
  return {*this, cells_.back()};
}

void VectorTape::perform(std::function<void(Kept&)> forward,
                         std::function<void(const Kept&)> pullback) {
  if (kept_bytes_ > segment_bytes_) {
    release(boundaries_.back().step, std::ssize(steps_));
    boundaries_.push_back({std::ssize(steps_), recorded()});
    kept_bytes_ = 0;
  }
  Kept kept;
  forward(kept);
  for (const Vector& vector : kept.vectors_)
    kept_bytes_ += sizeof(double) * static_cast<double>(vector.space().reals());
  steps_.push_back({std::move(forward), std::move(kept)});
  record([&step = steps_.back(), pullback = std::move(pullback)] { pullback(step.kept); });
}

Vector VectorTape::gradient(const TracedVector& result, const Vector& seed) {
  result.add_gradient(1, seed);
  const Index last = std::ssize(boundaries_) - 1;
  boundaries_.push_back({std::ssize(steps_), recorded()});
  pull_back_segment(last);
  reverse({0, last}, {});
  return input_.gradient() != nullptr ? input_.gradient()->clone() : Vector(input_.space());
}

void VectorTape::run_again(Range segments, const Snapshot& start, bool keeps) {
  for (std::size_t i = 1; i < cells_.size(); ++i)
    start.empty() ? set_zero(cells_[i].value) : copy(start[i], cells_[i].value);
  for (Index i = boundaries_[segments.first].step; i < boundaries_[segments.end()].step; ++i) {
    steps_[i].kept.is_wanted_ = keeps;
    steps_[i].forward(steps_[i].kept);
  }
}

void VectorTape::reverse(Range segments, const Snapshot& start) {
  for (; segments.count > 1; segments.count /= 2) {
    const Range earlier{segments.first, segments.count / 2};
    run_again(earlier, start, false);
    Snapshot middle;
    for (const TracedVector::Cell& cell : cells_) middle.push_back(cell.value.clone());
    reverse({earlier.end(), segments.count - earlier.count}, middle);
  }
  if (segments.count == 0) return;
  run_again(segments, start, true);
  pull_back_segment(segments.first);
}

void VectorTape::pull_back_segment(Index segment) {
  const auto [first, end] = std::pair(boundaries_[segment], boundaries_[segment + 1]);
  pull_back({first.record, end.record - first.record});
  release(first.step, end.step);
}

void VectorTape::release(Index first_step, Index end) {
  for (Index i = first_step; i < end; ++i) steps_[i].kept.vectors_.clear();
}

}  // namespace phaseline
