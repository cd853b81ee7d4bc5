#include "operators/transforms/transform.hpp"

namespace phaseline {
namespace {

Space split_by_rows(const Communicator& group, Index size, Field field, Index rows) {
  const Range own = even_share(rows, group.rank(), group.size());
  return {group, size, {own.first * (size / rows), own.count * (size / rows)}, field};
}

}  // namespace

Transform::Transform(const Communicator& group, Index size, Field field, Index x_rows,
                     Middle middle)
    : domain_(split_by_rows(group, size, field, x_rows)),
      middle_(middle),
      stride_(padded_length(middle.columns * reals_per_entry(middle.field))),
      exchange_(group, middle.rows, middle.columns, item_of(middle.field), stride_),
      work_(exchange_.local_rows().count * stride_),
      line_(middle.rows * reals_per_entry(middle.field)) {}

double* Transform::middle_row(Index row) const {
  return work_.data() + (row - middle_rows().first) * stride_;
}

Range Transform::slots_of(Range columns) const {
  return {first_slot(columns.first), first_slot(columns.end()) - first_slot(columns.first)};
}

Range Transform::local_slots() const { return slots_of(exchange_.local_columns()); }

void Transform::forward(std::span<const double> x, const Visit& visit) const {
  first_stage(x.data());
  exchange_.read(work_.data(), [&](Index column, double* line) {
    second_stage(column, line, line_.data());
    visit(slots_of({column, 1}), line_.data());
  });
}

void Transform::adjoint(const Visit& fill, std::span<double> x) const {
  exchange_.write(work_.data(), [&](Index column, double* line) {
    fill(slots_of({column, 1}), line_.data());
    second_stage_adjoint(column, line_.data(), line);
  });
  first_stage_adjoint(x.data());
}

}  // namespace phaseline
