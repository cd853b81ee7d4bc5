#include <optional>

#include "operators/transforms/transform.hpp"

namespace phaseline {
namespace {

/// The first stage transforms each slab, which one rank holds, and the second goes across slabs.
class SeparableTransform : public Transform {
 public:
  SeparableTransform(const Communicator& group, const std::vector<Index>& sides, Index slab,
                     Field field, LineFactory line)
      : Transform(group, sides.front() * slab, field, sides.front(), {sides.front(), slab, field}),
        slabs_(sides.front()),
        slab_(slab),
        slab_reals_(slab * reals_per_entry(field)),
        line_reals_(sides.back() * reals_per_entry(field)),
        outer_(line(sides.front())),
        inner_(line(sides.back())) {
    if (sides.size() < 3) return;
    between_ = line(sides[1]);
    within_slab_.emplace(Communicator::self(), sides[1], sides[2], item_of(field), line_reals_);
    transposed_ = Buffer(slab_reals_);
  }

  double gain() const override {
    return outer_->gain() * inner_->gain() * (between_ ? between_->gain() : 1);
  }

  Index natural_index(Index slot) const override {
    Index in_slab = slot / slabs_;
    if (between_) {
      const Index lines = slab_reals_ / line_reals_;
      in_slab = in_slab % lines * (slab_ / lines) + in_slab / lines;
    }
    return slot % slabs_ * slab_ + in_slab;
  }

 private:
  // With three sides, a slab stays transposed after its own second transform.
  void first_stage(const double* x) const override {
    for (Index row = middle_rows().first; row < middle_rows().end(); ++row, x += slab_reals_) {
      double* slab = middle_row(row);
      double* target = between_ ? transposed_.data() : slab;
      for (Index at = 0; at < slab_reals_; at += line_reals_) inner_->forward(x + at, target + at);
      if (!between_) continue;
      within_slab_->read(target, [&](Index column, double* line) {
        between_->forward(line, slab + column * column_reals());
      });
    }
  }

  void first_stage_adjoint(double* x) const override {
    for (Index row = middle_rows().first; row < middle_rows().end(); ++row, x += slab_reals_) {
      const double* slab = middle_row(row);
      if (between_) {
        within_slab_->write(transposed_.data(), [&](Index column, double* line) {
          between_->adjoint(slab + column * column_reals(), line);
        });
      }
      const double* source = between_ ? transposed_.data() : slab;
      for (Index at = 0; at < slab_reals_; at += line_reals_) inner_->adjoint(source + at, x + at);
    }
  }

  void second_stage(Index /*column*/, double* in, double* out) const override {
    outer_->forward(in, out);
  }
  void second_stage_adjoint(Index /*column*/, double* in, double* out) const override {
    outer_->adjoint(in, out);
  }

  Index column_reals() const { return slab_reals_ / within_slab_->local_columns().count; }

  Index slabs_;
  Index slab_;
  Index slab_reals_;
  Index line_reals_;
  std::unique_ptr<LineTransform> outer_;
  std::unique_ptr<LineTransform> inner_;
  std::unique_ptr<LineTransform> between_;
  std::optional<ColumnExchange> within_slab_;
  Buffer transposed_;
};

}  // namespace

std::unique_ptr<Transform> separable_transform(const Communicator& group,
                                               const std::vector<Index>& sides, Field field,
                                               LineFactory line) {
  const Index slab = sides[1] * (sides.size() > 2 ? sides[2] : 1);
  return std::make_unique<SeparableTransform>(group, sides, slab, field, line);
}

}  // namespace phaseline
