#include "operators/wavelets/wavelet.hpp"

#include "operators/ensemble.hpp"

namespace phaseline {
namespace {

SlabShape slabs_of(const std::vector<Index>& sides, const Communicator& group, Field field) {
  return {sides.front(), sides.size() > 2 ? sides[1] : 1, sides.size() > 1 ? sides.back() : 1,
          even_share(sides.front(), group.rank(), group.size()), reals_per_entry(field)};
}

double padded_reals(const Settings& settings) {
  const double reals = static_cast<double>(Levels(settings).padded_size() *
                                           reals_per_entry(field_of(settings, "signal.complex")));
  if (reals > std::numeric_limits<std::int32_t>::max())
    throw SettingError("problem.levels",
                       "padding gives {:.0f} reals, over 2^31 - 1; use fewer levels", reals);
  return reals;
}

}  // namespace

CoefficientLayout::CoefficientLayout(const Levels& levels, const Communicator& group, Field field)
    : steps_(levels.steps()),
      slabs_(slabs_of(levels.padded_sides(), group, field)),
      space_{group,
             levels.padded_size(),
             {slabs_.own.first * slabs_.lines * slabs_.entries, slabs_.own_reals() / slabs_.width},
             field} {}

void CoefficientLayout::for_each_run(const std::function<void(const Run&)>& visit) const {
  SlabShape shape = slabs_;
  for (Index step = 0; step <= steps_; ++step, shape = shape.corner()) {
    const SlabShape corner = step < steps_ ? shape.corner() : SlabShape{};
    for (Index row = shape.own.first; row < shape.own.end(); ++row) {
      Index number =
          row * shape.lines * shape.entries - (row + 1) / 2 * corner.lines * corner.entries;
      for (Index line = 0; line < shape.lines; ++line) {
        const Index skipped = row % 2 == 0 && line < corner.lines ? corner.entries : 0;
        const Index first =
            (((row << step) - slabs_.own.first) * slabs_.lines + line) * slabs_.entries;
        if (skipped == shape.entries) continue;
        visit({steps_ - step, {first + skipped, shape.entries - skipped}, number});
        number += shape.entries - skipped;
      }
    }
  }
}

std::vector<double> CoefficientLayout::spread(const std::vector<double>& by_level) const {
  std::vector<double> values(space_.local.count);
  for_each_run([&](const Run& run) {
    std::fill_n(&values[run.local.first], run.local.count, by_level[run.level]);
  });
  return values;
}

Wavelet::Wavelet(const Settings& settings, const Space& signal)
    : Wavelet(settings.text("problem.wavelet"), Levels(settings), signal) {}

Wavelet::Wavelet(const std::string& name, const Levels& levels, const Space& signal)
    : Operator(CoefficientLayout(levels, signal.group, signal.field).space(), signal),
      layout_(levels, signal.group, signal.field),
      forward_(name, false, layout_.slabs().width, layout_.slabs().entries + WaveletStep::chunk),
      inverse_(name, true, layout_.slabs().width, layout_.slabs().entries + WaveletStep::chunk) {
  for (SlabShape shape = layout_.slabs(); std::ssize(stages_) < levels.steps();
       shape = shape.corner()) {
    const Index reals = shape.corner().own_reals();
    stages_.push_back({{signal.group, shape, forward_, inverse_}, Buffer(reals), Buffer(reals)});
  }
  if (signal.group.max(domain().size == signal.size && domain().local == signal.local ? 0 : 1) > 0)
    padding_.emplace(signal, slabs_of(levels.sides(), signal.group, signal.field), layout_.slabs());
}

Vector LazyWavelet::coefficients(const Vector& x) const {
  Vector c(onto(x.space()).domain());
  wavelet_->decompose(x.local(), Extension::symmetric, c.local());
  if (c.space().size == x.space().size) return c;
  // The product differs from x by a constant, which only the scaling coefficients hold.
  Vector offset(x.space());
  wavelet_->apply(c, offset);
  axpy(-1, x, offset);
  Vector correction(c.space());
  wavelet_->adjoint(offset, correction);
  axpy(-1, correction, c);
  return c;
}

double Wavelet::bytes(const Settings& settings) {
  return sizeof(double) * padded_reals(settings) * (sides_of(settings).size() == 1 ? 3 : 2);
}

double Wavelet::cost(const Settings& settings) { return 2.5 * padded_reals(settings) + 2e3; }

void Wavelet::multiply(std::span<const double> coefficients, std::span<double> x) const {
  reconstruct(coefficients, Extension::mean, x);
}

void Wavelet::reconstruct(std::span<const double> coefficients, Extension extension,
                          std::span<double> x) const {
  const auto input = [&](std::size_t i) {
    return i == 0 ? coefficients.data() : stages_[i - 1].coefficients.data();
  };
  for (std::size_t i = 0; i < stages_.size(); ++i)
    stages_[i].step.take_corner(input(i), stages_[i].coefficients.data());
  const double* low = input(stages_.size());
  for (std::size_t i = stages_.size(); i-- > 1; low = stages_[i - 1].low.data())
    stages_[i].step.synthesise(input(i), low, stages_[i - 1].low.data());
  stages_[0].step.synthesise(input(0), low, padding_ ? padding_->padded() : x.data());
  if (padding_) padding_->crop(x.data(), extension);
}

void Wavelet::multiply_adjoint(std::span<const double> x, std::span<double> coefficients) const {
  decompose(x, Extension::mean, coefficients);
}

void Wavelet::decompose(std::span<const double> x, Extension extension,
                        std::span<double> coefficients) const {
  const auto output = [&](std::size_t i) {
    return i == 0 ? coefficients.data() : stages_[i - 1].coefficients.data();
  };
  if (padding_) padding_->pad(x.data(), extension);
  const double* low = padding_ ? padding_->padded() : x.data();
  for (std::size_t i = 0; i < stages_.size(); low = stages_[i++].low.data()) {
    stages_[i].step.analyse(low, output(i));
    stages_[i].step.take_corner(output(i), stages_[i].low.data());
  }
  for (std::size_t i = stages_.size() - 1; i-- > 0;)
    stages_[i].step.put_corner(output(i + 1), output(i));
}

}  // namespace phaseline
