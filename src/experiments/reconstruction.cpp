#include "experiments/reconstruction.hpp"

#include "core/stopwatch.hpp"
#include "io/named_files.hpp"
#include "io/stored_array.hpp"

namespace phaseline {

Reconstruction::Outcome Reconstruction::of_row(const Communicator& group, Index row) {
  const Operator& A = operators_.draw(group, {});
  const Vector y = read_data(A, row);
  solver_->prepare();
  const Stopwatch clock;
  Solution solution =
      solve(*solver_, {.A = A, .y = y, .random = Stream(settings_.integer("seed")).fork("solver")});
  const double seconds = clock.seconds();

  Vector product(A.range());
  A.apply(solution.estimate, product);
  Vector fitted(y.space());
  link_->apply(product.local(), A.range().field, fitted.local());
  return {std::move(solution), seconds, distance(fitted, y) / norm_or_one(y)};
}

Vector Reconstruction::read_data(const Operator& A, Index row) const {
  std::vector<double> values;
  if (settings_.has("data.kspace")) {
    const StoredArray data(check_unchanged(settings_, "data.kspace"), "kspace");
    const Index size = A.domain().size;
    // A stack can have several leading axes, so that one stored row holds several k-spaces.
    const Index first = row * size;
    const std::vector<double> all =
        settings_.integer("data.count") == 1
            ? data.read_all()
            : data.read({first / data.columns(), 1}, {first % data.columns(), size});
    const Index width = reals_per_entry(data.field());
    const std::vector<Index> places = *A.chosen_rows();
    for (const Index place : places)
      values.insert(values.end(), &all[place * width], &all[place * width] + width);
  } else {
    values =
        StoredArray(check_unchanged(settings_, "data.path"), "y").read({row, 1}, A.range().local);
  }
  Vector y(A.range().over(link_->output(A.range().field)));
  if (values.size() == y.local().size()) {
    std::ranges::copy(values, y.local().begin());
  } else {
    std::ranges::copy(values, as_entries<Complex>(y.local()).begin());
  }
  return y;
}

}  // namespace phaseline
