#include "solvers/convex/preconditioning.hpp"

#include "solvers/convex/unpenalized.hpp"
#include "solvers/equilibrated_system.hpp"

namespace phaseline {

std::unique_ptr<Iteration> start_preconditioned(const Program& program,
                                                const OperatorTraits& traits,
                                                const ProgramMethod& method) {
  const Operator& A = program.data.A;
  if (program.penalty.get_block_size() > 1 || !has_unequal_columns(A, traits))
    return method(program);
  return start_on_normalized_columns({A, program.data.y}, traits, [&](const Observation& data) {
    const ColumnFactors factors(A, traits.column_energy);
    std::vector<double> weights(A.domain().local.count);
    for (Index j = 0; j < std::ssize(weights); ++j)
      weights[j] = program.penalty.weight(j) * factors.get_values()[j];
    Program scaled = program.with_data(data.A, data.y);
    scaled.penalty = program.penalty.with_weights_of(std::move(weights));
    if (program.unpenalized)
      scaled.unpenalized = make_unpenalized_norm(scaled.penalty, data.A, traits.column_energy);
    return method(scaled);
  });
}

}  // namespace phaseline
