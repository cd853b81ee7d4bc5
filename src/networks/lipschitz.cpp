#include "networks/lipschitz.hpp"

#include <lapacke.h>

#include "core/errors.hpp"

namespace phaseline {
namespace {

/// W - U (1 - radius/s) U' W, over the singular values s above the radius. `wide` has no more rows
/// than columns, so that its Gram matrix is the smaller one.
void clip_singular_values(auto&& wide, float radius) {
  const auto size = static_cast<lapack_int>(wide.rows());
  Batch<float> vectors = wide * wide.transpose();
  Eigen::VectorXf squares(size);
  // LAPACK's own query gives this as a float, which rounds down from 2^24 on.
  const Index words = 1 + 6 * wide.rows() + 2 * wide.rows() * wide.rows();
  if (words > std::numeric_limits<lapack_int>::max())
    throw Error("a layer is too wide for the spectral constraint");
  Eigen::VectorXf work(words);
  std::vector<lapack_int> places(3 + 5 * size);
  if (LAPACKE_ssyevd_work(LAPACK_COL_MAJOR, 'V', 'L', size, vectors.data(), size, squares.data(),
                          work.data(), static_cast<lapack_int>(words), places.data(),
                          3 + 5 * size) != 0) {
    throw Error("the singular values of a weight matrix did not converge");
  }
  const Index count = (squares.array() > radius * radius).count();
  const Eigen::VectorXf lost = 1 - radius / squares.tail(count).array().sqrt();
  const Batch<float> excess = lost.asDiagonal() * (vectors.rightCols(count).transpose() * wide);
  wide.noalias() -= vectors.rightCols(count) * excess;
}

double largest_ratio(const Batch<double>& rises, const Batch<double>& runs) {
  double largest = 0;
  for (Index i = 0; i < runs.cols(); ++i) {
    if (const double run = runs.col(i).norm(); run > 0)
      largest = std::max(largest, rises.col(i).norm() / run);
  }
  return largest;
}

}  // namespace

double spectral_norm(Batch<double> matrix) {
  const auto rows = static_cast<lapack_int>(matrix.rows());
  Eigen::VectorXd values(std::min(matrix.rows(), matrix.cols()));
  if (LAPACKE_dgesdd(LAPACK_COL_MAJOR, 'N', rows, static_cast<lapack_int>(matrix.cols()),
                     matrix.data(), rows, values.data(), nullptr, 1, nullptr, 1) != 0) {
    throw Error("the singular values of a matrix did not converge");
  }
  return values[0];
}

double product_of_norms(const Network<double>& network, WeightNorm norm) {
  double product = 1;
  for (const Layer& layer : network.architecture.layers()) {
    const auto weights = layer.transposed_weights(network.parameters.data());
    product *= norm == WeightNorm::frobenius ? weights.norm() : spectral_norm(weights);
  }
  return product;
}

double lipschitz_bound(const Network<double>& network) {
  double bound = product_of_norms(network, WeightNorm::spectral);
  for (const Layer& layer : network.architecture.layers())
    bound *= lipschitz_constant(layer.activation);
  return bound;
}

double sampled_lipschitz(const Network<double>& network, const Batch<double>& inputs) {
  Tape tape;
  Traced<Batch<double>>& y = tape.variable(inputs);
  Traced<Batch<double>>& x = network(tape, y);
  const double step = 1e-4 * inputs.norm() / std::sqrt(inputs.cols());
  Batch<double> runs = inputs.rowwise().reverse() - inputs;
  double largest = 0;
  constexpr int iterations = 12;
  for (int iteration = 0; iteration < iterations; ++iteration) {
    const Batch<double> neighbours = inputs + runs;
    const Batch<double> rises = network(neighbours) - x.value;
    largest = std::max(largest, largest_ratio(rises, neighbours - inputs));
    tape.backward(x, rises);
    runs = *std::exchange(y.gradient, std::nullopt);
    for (auto run : runs.colwise()) run = step * run.stableNormalized();
  }
  return largest;
}

void project_weights(Network<float>& network, WeightNorm norm, double radius) {
  for (const Layer& layer : network.architecture.layers()) {
    auto weights = layer.transposed_weights(network.parameters.data());
    const double frobenius = weights.norm();
    if (frobenius <= radius || !std::isfinite(frobenius)) continue;
    if (norm == WeightNorm::frobenius) {
      weights *= static_cast<float>(radius / frobenius);
    } else if (layer.inputs <= layer.outputs) {
      clip_singular_values(weights, static_cast<float>(radius));
    } else {
      clip_singular_values(weights.transpose(), static_cast<float>(radius));
    }
  }
}

}  // namespace phaseline
