#include "networks/generator.hpp"

#include "core/errors.hpp"
#include "networks/lipschitz.hpp"

namespace phaseline {

Batch<float> normal_batch(Index rows, Range columns, const Stream& random) {
  Batch<double> batch(rows, columns.count);
  random.normal(rows * columns.first, flat(batch));
  return batch.cast<float>();
}

Generator::Generator(Index latents, const std::vector<Index>& hidden, Space signal,
                     const Stream& random)
    : space_(std::move(signal)), is_random_(true) {
  for (std::size_t layer = 0; layer <= hidden.size(); ++layer) {
    const Index rows = layer < hidden.size() ? hidden[layer] : space_.size;
    const Range own = layer < hidden.size() ? Range{0, rows} : space_.local;
    const Stream entries = random.fork(std::ssize(stages_));
    std::vector<double> column(own.count);
    PackedMatrix weights(own.count, layer == 0 ? latents : hidden[layer - 1], [&](Index j) {
      entries.normal(j * rows + own.first, column, 1 / std::sqrt(rows));
      return column.data();
    });
    stages_.push_back({std::move(weights), Eigen::VectorXf::Zero(own.count), Activation::relu});
  }
}

Generator::Generator(const Network<float>& trained, Space signal)
    : space_(std::move(signal)), is_random_(false) {
  for (const Layer& layer : trained.architecture.layers()) {
    const Range own =
        &layer == &trained.architecture.layers().back() ? space_.local : Range{0, layer.outputs};
    if (layer.activation == Activation::softmax && own.count < layer.outputs)
      throw Error("a softmax output cannot be shared between ranks");
    const Batch<double> rows = layer.transposed_weights(trained.parameters.data())
                                   .middleCols(own.first, own.count)
                                   .transpose()
                                   .cast<double>();
    stages_.push_back({PackedMatrix(own.count, layer.inputs,
                                    [&](Index j) { return rows.data() + j * own.count; }),
                       layer.bias(trained.parameters.data()).segment(own.first, own.count),
                       layer.activation});
  }
}

double Generator::squared_gain() const {
  if (is_random_) return std::exp2(-static_cast<double>(stages_.size()));
  Jacobians scratch;
  const Batch<double> slopes =
      jacobian(forward(normal_batch(latents(), {0, 1}, Stream(0))), scratch).cast<double>();
  Batch<double> gram = slopes.transpose() * slopes;
  space_.group.sum(flat(gram));
  return spectral_norm(gram);
}

Generator::Pass Generator::forward(const Batch<float>& z) const {
  Pass pass;
  pass.reserve(stages_.size());
  for (const Stage& stage : stages_) {
    Batch<float> output = stage.weights.times(pass.empty() ? z : pass.back());
    if (!is_random_) output.colwise() += stage.bias;
    activate(stage.activation, output);
    pass.push_back(std::move(output));
  }
  return pass;
}

Batch<float> Generator::pull_back(const Pass& pass, Batch<float> gradient) const {
  for (std::size_t i = stages_.size(); i-- > 0;) {
    pull_through(stages_[i].activation, pass[i], gradient);
    gradient = stages_[i].weights.transposed_times(gradient);
  }
  return gradient;
}

Batch<float> Generator::jacobian(const Pass& pass, Jacobians& latest) const {
  latest.resize(stages_.size());
  Batch<float> slopes = Batch<float>::Identity(latents(), latents());
  for (std::size_t i = 0; i < stages_.size(); ++i) {
    auto& [input, product] = latest[i];
    if (input.size() == 0) {
      product = stages_[i].weights.times(slopes);
    } else if (i > 0) {
      product += stages_[i].weights.times(slopes - input);
    }
    input = std::exchange(slopes, product);
    // Every activation has a symmetric Jacobian.
    Batch<float> outputs(slopes.rows(), slopes.cols());
    for (auto column : outputs.colwise()) column = pass[i].col(0);
    pull_through(stages_[i].activation, outputs, slopes);
  }
  return slopes;
}

void Generator::save(ArraySink& sink) const {
  constexpr Index most_rows = 1 << 14;
  if (space_.size > most_rows || space_.group.size() > 1) return;
  for (std::size_t i = 0; i < stages_.size(); ++i) {
    const PackedMatrix& weights = stages_[i].weights;
    const Batch<double> entries =
        weights.times(Batch<float>::Identity(weights.columns(), weights.columns())).cast<double>();
    sink.put_matrix(fmt::format("weights_{}", i), Space::even(space_.group, weights.rows()),
                    Space::even(space_.group, weights.columns()), flat(entries));
  }
}

Vector Generator::operator()(const Batch<float>& z) const {
  Vector x(space_);
  view(x.local()) = forward(z).back().col(0).cast<double>();
  return x;
}

}  // namespace phaseline
