#include "experiments/learning/regression.hpp"

#include "io/array_file.hpp"

namespace phaseline {
namespace {

Settings on_one_rank(const Settings& settings) {
  return settings.with("ranks_per_trial", Index{1});
}

Architecture design_for(const Settings& settings, Regression::Design design) {
  const Problem problem(on_one_rank(settings));
  return design(settings, problem.m() * reals_per_entry(problem.data_field()),
                problem.N() * reals_per_entry(problem.field()));
}

}  // namespace

Declaration regressor_declaration(std::string name, std::string summary, std::vector<Key> keys) {
  return {std::move(name), std::move(summary), std::move(keys), {"operator", "link", "noise"}};
}

Component<Lesson> dense_lesson() {
  std::vector<Key> keys = hidden_layer_keys("128", "relu");
  keys.push_back(activation_key("output", "linear", "The activation of the last layer."));
  return {regressor_declaration(
              "dense", "A stack of dense layers from y to x. A complex entry is two reals.", keys),
          construct<Regression>};
}

Architecture Regression::dense_design(const Settings& settings, Index inputs, Index outputs) {
  Architecture architecture;
  architecture.add_stack(inputs, hidden_widths(settings), outputs,
                         activation_named(settings.text("network.activation")),
                         activation_named(settings.text("network.output")));
  return architecture;
}

Regression::Regression(const Settings& settings, Design design, bool per_entry)
    : Lesson(settings, design_for(settings, design)),
      settings_(settings),
      problem_(in_split(on_one_rank(settings), "train")),
      held_out_(in_split(on_one_rank(settings), "validation")),
      per_entry_(per_entry) {
  if (problem_.operator_traits().adapts)
    throw SettingError("operator.name",
                       "training needs a matrix that is drawn whole; use gaussian");
}

Demand Regression::demand() const {
  const OperatorTraits A = problem_.operator_traits();
  Demand demand = Lesson::demand();
  demand.bytes_each += A.bytes + A.bytes_each + 2 * problem_.signal().sampling_bytes();
  demand.cost += A.draw_cost + 0.3 * A.product_cost *
                                   static_cast<double>(plan().steps * plan().batch +
                                                       plan().samples + validation_samples());
  return demand;
}

void Regression::set_up(const TrialKey& key, Network<float>& /*network*/) {
  A_ = &problem_.draw_operator(Communicator::self(), key);
  // An output that is confined to (0, 1) or (-1, 1) fixes the units.
  const Activation last = architecture().layers().back().activation;
  draw({"scale", block()}, {0, block()});
  const double size = x_.stableNorm() / std::sqrt(per_entry_ ? x_.size() : block());
  scales_.x = (last == Activation::linear || last == Activation::relu) && size > 0 ? size : 1;
  const double gain = problem_.operator_traits().largest_gain;
  scales_.y = scales_.x * (gain > 0 ? gain : 1);
}

void Regression::step(Trainer& trainer) const {
  trainer.step([&](Tape& tape, float* gradient, Range members) -> Traced<double>& {
    auto [inputs, targets] = examples("training", members);
    return total_distance(tape,
                          trainer.state().network(tape, tape.constant(std::move(inputs)), gradient),
                          targets, settings_.text("train.loss") == "squared");
  });
}

ModelRecord Regression::record() const {
  return {.kind = "regressor",
          .operator_identity = operator_identity(settings_),
          .scales = scales_,
          .used_layers = std::ssize(architecture().layers())};
}

void Regression::save(const hdf5::File& file) const {
  constexpr Index most_reals = 1 << 22;
  if (Buffer scratch; A_->range().reals() * A_->domain().size <= most_reals)
    ArrayFile(file, Communicator::self())
        .put_matrix("A", A_->range(), A_->domain(), A_->columns(scratch));
}

const Problem& Regression::get_source(std::string_view stream) const {
  return stream == "validation" || stream == "net" ? held_out_ : problem_;
}

void Regression::draw(const PairSample& sample, Range part) const {
  x_.resize(outputs_, part.count);
  y_.resize(inputs_, part.count);
  const Problem& source = get_source(sample.stream);
  const Stream random = stream_named(sample.stream);
  if (sample.members.empty()) return source.sample(*A_, random, part, flat(x_), flat(y_));
  for (Index i = 0; i < part.count; ++i) {
    source.sample(*A_, random, {sample.members[part.first + i], 1},
                  flat(x_).subspan(i * outputs_, outputs_), flat(y_).subspan(i * inputs_, inputs_));
  }
}

Examples Regression::get_scaled_examples() const {
  return {(y_ * (1 / scales_.y)).cast<float>(), (x_ * (1 / scales_.x)).cast<float>()};
}

Examples Regression::examples(std::string_view stream, Range members) const {
  draw({stream, members.end()}, members);
  return get_scaled_examples();
}

PairSample Regression::select_independent_pairs(std::string_view stream, Index count) const {
  if (!problem_.has_data_set()) return {stream, count};
  const Index end = stream == "training" ? count : std::numeric_limits<Index>::max();
  std::vector<Index> members =
      get_source(stream).find_independent_members(stream_named(stream), end, count);
  return {stream, std::ssize(members), std::move(members)};
}

std::vector<double> Regression::pairs(const PairSample& sample, Range part) const {
  std::vector<double> joined(part.count * (outputs_ + inputs_));
  for (Index done = 0; done < part.count; done += block()) {
    draw(sample, {part.first + done, std::min(block(), part.count - done)});
    MatrixView(&joined[done * (outputs_ + inputs_)], outputs_ + inputs_, x_.cols()) << x_, y_;
  }
  return joined;
}

Losses Regression::losses(const Network<float>& network, const PairSample& sample) const {
  std::array sums{0.0, 0.0};
  double largest = 0;
  for_each_block(sample.count, [&](Range part) {
    draw(sample, part);
    auto [inputs, targets] = get_scaled_examples();
    const Eigen::ArrayXd distances =
        (network(std::move(inputs)) - targets).colwise().norm().cast<double>();
    sums = {sums[0] + distances.sum(), sums[1] + distances.square().sum()};
    largest = std::max(largest, distances.maxCoeff());
  });
  group().sum(sums);
  const auto n = static_cast<double>(sample.count);
  return {mean(n, scales_.x * sums[0], scales_.x * scales_.x * (sums[1] - sums[0] * sums[0] / n)),
          scales_.x * group().max(largest)};
}

}  // namespace phaseline
