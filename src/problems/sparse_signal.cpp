#include "problems/sparse_signal.hpp"

#include <cmath>
#include <numeric>

#include "core/permutation.hpp"
#include "formulas/normal.hpp"

namespace phaseline {
namespace {

class SparseSignal : public NestedSignal {
 public:
  SparseSignal(const Settings& settings, SparseLaw law)
      : law_(std::move(law)),
        N_(settings.integer("problem.N")),
        nonnegative_(settings.flag("signal.nonnegative")),
        complex_(settings.flag("signal.complex")),
        decay_(law_.amplitude == "decaying" ? settings.real("signal.decay") : 0),
        scale_(settings.real("signal.scale")) {
    if (nonnegative_ && complex_)
      throw SettingError("signal.nonnegative", "a complex signal cannot be nonnegative");
    if (law_.k > N_) throw SettingError("problem.k", "k = {} exceeds N = {}", law_.k, N_);
    if (N_ % law_.block != 0) {
      throw SettingError("signal.block", "blocks of {} do not fill N = {}", law_.block, N_);
    }
  }

  SignalSet set() const override {
    using enum Coefficients;
    const bool gaussian = law_.amplitude == "gaussian";
    const auto k = static_cast<double>(law_.k);
    double radius = scale_ * std::sqrt(k);
    if (gaussian) radius = law_.norm == SparseLaw::Norm::free ? HUGE_VAL : scale_;
    if (decay_ > 0) radius = scale_ * std::sqrt(power_sum(2 * decay_));
    const auto form = gaussian ? SignalSet::Form::ball : SignalSet::Form::sorted;
    const Coefficients signs = nonnegative_ ? nonnegative : real;
    return {.hull = {static_cast<double>(N_), k, radius, static_cast<double>(width())},
            .form = law_.block == 1 ? form : SignalSet::Form::other,
            .coefficients = complex_ ? complex : signs,
            .scale = scale_,
            .decay = decay_,
            .is_solid =
                gaussian ? law_.norm != SparseLaw::Norm::on_sphere : law_.amplitude == "uniform",
            .fills_hull = law_.norm == SparseLaw::Norm::in_ball && !nonnegative_ && !complex_};
  }

  const NestedSignal* nested() const override { return law_.is_nested ? this : nullptr; }

  std::vector<Atom> atoms(Index N) const override {
    const double each = 1 / static_cast<double>(N);
    const auto k = static_cast<double>(law_.k);
    if (law_.amplitude == "sign") return {{1, k * each}};
    std::vector<Atom> atoms;
    if (law_.amplitude == "decaying") {
      for (Index first = 1, count = 1; first <= law_.k; first += count) {
        count = std::min(1 + first / 50, law_.k + 1 - first);
        const double middle = static_cast<double>(first) + static_cast<double>(count - 1) / 2;
        atoms.push_back({std::pow(middle, -decay_), static_cast<double>(count) * each});
      }
      return atoms;
    }
    // The trapezoidal rule in a variable that stretches the ends of the range.
    constexpr double step = 0.2;
    for (int node = -100; node <= 100; ++node) {
      const double a = std::exp(step * node);
      const double share = k * each * step;
      if (law_.amplitude == "uniform") {
        atoms.push_back({a / (1 + a), share * a / ((1 + a) * (1 + a))});
      } else if (a < 10) {
        atoms.push_back(
            {a, share * a * (complex_ ? 2 * a * std::exp(-a * a) : 2 * normal_density(a))});
      }
    }
    return atoms;
  }

  NestedSupport support(const Space& space, const Stream& random) const override {
    NestedSupport support{positions(space.local, random.fork("order")), Vector(space)};
    draw_signs(space.local.first, support.signs.local(), random);
    return support;
  }

  Vector draw(const Space& space, const Stream& random, Index /*trial*/) const override {
    auto [position, x] = support(space, random);
    const Shape shape = draw_shapes({0, 1}, random).front();
    const double squares = apply_moduli(x.local(), draw_moduli(space.local, random).span(), shape.k,
                                        [&position = position](Index i) { return position[i]; });
    if (law_.norm != SparseLaw::Norm::free) scale(shape.factor(space.group.sum(squares)), x);
    return std::move(x);
  }

  void sample(const Stream& random, Range members, std::span<double> out) const override {
    const Index k = law_.k;
    const Range slots{members.first * k, members.count * k};
    std::vector<double> values(slots.count * width());
    draw_signs(slots.first, values, random);
    const Buffer moduli = draw_moduli(slots, random);
    const std::vector<Shape> shapes = draw_shapes(members, random);
    const std::vector<std::uint32_t> blocks = draw_blocks(members, random.fork("order"));
    const Index block_reals = law_.block * width();
    std::ranges::fill(out, 0);
    auto block = blocks.begin();
    for (Index i = 0; i < members.count; ++i) {
      const std::span own = std::span(values).subspan(i * k * width(), k * width());
      const double squares =
          apply_moduli(own, moduli.span().subspan(i * k, k), shapes[i].k, std::identity());
      const double factor = law_.norm == SparseLaw::Norm::free ? 1 : shapes[i].factor(squares);
      for (Index first = 0; first < std::ssize(own); first += block_reals) {
        double* target = &out[i * N_ * width() + *block++ * block_reals];
        for (Index j = first; j < std::min(first + block_reals, std::ssize(own)); ++j) {
          *target++ = factor * own[j];
        }
      }
    }
  }

  double sampling_bytes() const override { return sizeof(std::uint32_t) * static_cast<double>(N_); }

 private:
  /// One signal's sparsity, and its norm if that is prescribed.
  struct Shape {
    Index k;
    double norm;

    double factor(double squares) const { return squares > 0 ? norm / std::sqrt(squares) : 0; }
  };

  Index width() const { return complex_ ? 2 : 1; }

  /// At least the sum of i^-power for i up to k, and within a part in a million of it.
  double power_sum(double power) const {
    constexpr Index summed = 1000;
    double sum = 0;
    for (Index i = 1; i <= std::min(law_.k, summed); ++i) sum += std::pow(i, -power);
    if (law_.k <= summed) return sum;
    const double span = std::log((static_cast<double>(law_.k) + 0.5) / (summed + 0.5));
    return sum + std::pow(summed + 0.5, 1 - power) *
                     (power == 1 ? span : std::expm1((1 - power) * span) / (1 - power));
  }

  std::vector<std::uint32_t> positions(Range local, const Stream& random) const {
    const Index b = law_.block;
    std::vector<std::uint32_t> order((local.end() + b - 1) / b - local.first / b);
    Permutation(N_ / b, random).positions(local.first / b, order);
    if (b == 1) return order;
    std::vector<std::uint32_t> position(local.count);
    for (Index i = local.first; i < local.end(); ++i) {
      position[i - local.first] =
          static_cast<std::uint32_t>(order[i / b - local.first / b] * b + i % b);
    }
    return position;
  }

  /// Each member's blocks in order, by the first steps of a Fisher-Yates shuffle.
  std::vector<std::uint32_t> draw_blocks(Range members, const Stream& random) const {
    const Index each = (law_.k + law_.block - 1) / law_.block;
    std::vector<std::uint32_t> chosen(members.count * each);
    random.words(members.first * each, chosen);
    std::vector<std::uint32_t> deck(N_ / law_.block);
    std::iota(deck.begin(), deck.end(), 0);
    for (auto word = chosen.begin(); word != chosen.end(); word += each) {
      for (Index i = 0; i < each; ++i) {
        std::swap(deck[i], deck[i + (word[i] * (deck.size() - i) >> 32)]);
        word[i] = deck[i];
      }
      for (Index i = 0; i < each; ++i) {
        deck[i] = static_cast<std::uint32_t>(i);
        deck[word[i]] = word[i];
      }
    }
    return chosen;
  }

  void draw_signs(Index first, std::span<double> out, const Stream& random) const {
    if (nonnegative_) {
      std::ranges::fill(out, 1);
    } else if (complex_) {
      random.fork("signs").normal(2 * first, out);
      for (Complex& sign : as_entries<Complex>(out)) sign /= std::sqrt(std::norm(sign));
    } else {
      random.fork("signs").signs(first, out);
    }
  }

  /// Up to sign, and before any decay.
  Buffer draw_moduli(Range range, const Stream& signal) const {
    const Stream random = signal.fork("amplitudes");
    Buffer moduli(range.count);
    if (law_.amplitude == "gaussian" && complex_) {
      random.uniform(range.first, moduli.span());
      for (double& modulus : moduli.span()) modulus = std::sqrt(-std::log(modulus));
    } else if (law_.amplitude == "gaussian") {
      random.normal(range.first, moduli.span());
    } else if (law_.amplitude == "uniform") {
      random.uniform(range.first, moduli.span());
    } else {
      std::ranges::fill(moduli.span(), 1);
    }
    return moduli;
  }

  std::vector<Shape> draw_shapes(Range members, const Stream& random) const {
    std::vector<Shape> shapes(members.count, {law_.k, scale_});
    if (law_.norm == SparseLaw::Norm::free) return shapes;
    std::vector<double> uniform(2 * members.count);
    random.fork("shape").uniform(2 * members.first, uniform);
    for (auto pair = uniform.begin(); Shape & shape : shapes) {
      if (law_.up_to_k)
        shape.k = static_cast<Index>(std::ceil(pair[0] * static_cast<double>(law_.k)));
      if (law_.norm == SparseLaw::Norm::in_ball) {
        shape.norm *= std::pow(pair[1], 1 / static_cast<double>(shape.k * width()));
      }
      pair += 2;
    }
    return shapes;
  }

  /// Turns signs into entries, which are zero from position k on. Returns their sum of squares.
  double apply_moduli(std::span<double> signs, std::span<const double> moduli, Index k,
                      auto position) const {
    double squares = 0;
    for (Index i = 0; i < std::ssize(moduli); ++i) {
      const Index place = position(i);
      const double modulus =
          decay_ > 0 && place < k ? std::pow(place + 1, -decay_) : std::abs(moduli[i]);
      for (double& part : signs.subspan(i * width(), width())) {
        part = place < k ? part * scale_ * modulus : 0;
        squares += part * part;
      }
    }
    return squares;
  }

  SparseLaw law_;
  Index N_;
  bool nonnegative_;
  bool complex_;
  double decay_;
  double scale_;
};

}  // namespace

std::unique_ptr<Signal> make_sparse_signal(const Settings& settings, SparseLaw law) {
  return std::make_unique<SparseSignal>(settings, std::move(law));
}

}  // namespace phaseline
