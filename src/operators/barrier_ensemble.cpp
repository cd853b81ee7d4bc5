#include "formulas/barrier.hpp"
#include "operators/dense_operator.hpp"
#include "operators/ensemble.hpp"
#include "operators/transforms/line_transform.hpp"

namespace phaseline {
namespace {

class BarrierEnsemble : public Ensemble {
 public:
  explicit BarrierEnsemble(const Settings& settings)
      : entry_(barrier_entry(settings)), rows_(settings.integer("problem.m")) {}

  OperatorTraits traits() const override {
    const auto entries = static_cast<double>(rows_ * (rows_ + 1));
    return {.largest_gain = std::numbers::sqrt2 * entry_,
            .column_energy = 2 * entry_ * entry_,
            .stores_columns = true,
            .deterministic = true,
            .bytes = sizeof(double) * entries,
            .product_cost = 0.3 * entries};
  }

  const Operator& draw(const Communicator& group, const Stream& /*random*/) override {
    if (matrix_) return *matrix_;
    const Range own = matrix_.emplace(group, rows_, rows_ + 1).domain().local;
    const std::unique_ptr<LineTransform> dct = cosine_line(rows_);
    for (Index column = own.first; column < own.end(); ++column) {
      const Buffer unit(rows_);
      unit.data()[std::max<Index>(column - 1, 0)] =
          entry_ * (column < 2 ? 1 : std::numbers::sqrt2) / dct->gain();
      dct->forward(unit.data(), &matrix_->entries()[(column - own.first) * rows_]);
    }
    return *matrix_;
  }

 private:
  double entry_;
  Index rows_;
  std::optional<DenseOperator> matrix_;
};

}  // namespace

Component<Ensemble> barrier_ensemble() {
  return {{"barrier",
           "The DCT times blockdiag((c, c), sqrt(2) c I), with c = sqrt(2) 10^digits / 3: all that "
           "a method reads of the two matrices behind the signal barrier. Needs m = N - 1.",
           {Key::integer("digits", "3", {1, 12}, "K, the digits that no method reaches.")}},
          construct<BarrierEnsemble>};
}

}  // namespace phaseline
