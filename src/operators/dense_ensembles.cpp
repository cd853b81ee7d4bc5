#include <bit>
#include <cmath>
#include <optional>

#include "operators/dense_operator.hpp"
#include "operators/ensemble.hpp"

namespace phaseline {
namespace {

/// Independent entries, then correlation between the columns, then a normalisation.
struct Recipe {
  using Fill = std::function<void(const Stream&, Index first, std::span<double>, double deviation)>;
  Fill fill = &Stream::normal;
  void (DenseOperator::*normalize)() = nullptr;
  Universality universality = Universality::asymptotic;
  bool deterministic = false;
};

class DenseEnsemble : public Ensemble {
 public:
  DenseEnsemble(const Settings& settings, Recipe recipe)
      : recipe_(std::move(recipe)),
        rows_(settings.integer("problem.m")),
        columns_(settings.integer("problem.N")),
        field_(field_of(settings, "operator.complex")),
        correlation_(settings.real_or("operator.correlation", 0)) {}

  OperatorTraits traits() const override {
    const auto m = static_cast<double>(rows_);
    const auto N = static_cast<double>(columns_);
    const auto width = static_cast<double>(reals_per_entry(field_));
    const double reals = width * m * N;
    const bool factorises = recipe_.normalize == &DenseOperator::orthonormalize_rows;
    const Universality universality = correlation_ == 0 ? recipe_.universality : Universality::none;
    return {.field = field_,
            .universality = universality,
            .orthonormal_rows = factorises,
            .independent_entries = !factorises && universality != Universality::none,
            .column_energy = factorises ? m / N : 1,
            .stores_columns = true,
            .deterministic = recipe_.deterministic,
            .bytes = sizeof(double) * reals,
            .bytes_each = factorises ? sizeof(double) * width * 2 * m * m : 0,
            .draw_cost = reals * (2 + (factorises ? 0.1 * width * m : 0)),
            .product_cost = 0.3 * reals};
  }

  const Operator& draw(const Communicator& group, const Stream& random) override {
    if (!matrix_) matrix_.emplace(group, rows_, columns_, field_);
    const Index height = matrix_->range().reals();
    recipe_.fill(random, height * matrix_->domain().local.first, matrix_->entries(),
                 1 / std::sqrt(static_cast<double>(height)));
    if (correlation_ != 0) matrix_->correlate_columns(correlation_);
    if (recipe_.normalize != nullptr) (*matrix_.*recipe_.normalize)();
    return *matrix_;
  }

 private:
  Recipe recipe_;
  Index rows_;
  Index columns_;
  Field field_;
  double correlation_;
  std::optional<DenseOperator> matrix_;
};

Component<Ensemble> dense_ensemble(Declaration declaration, Recipe (*recipe)(const Settings&)) {
  declaration.keys.push_back(Key::real(
      "correlation", "0", {-1, 1, true, true},
      "Columns i and j have this correlation to the power |i - j|, before any normalisation."));
  declaration.keys.push_back(complex_entries_key());
  return {std::move(declaration), [recipe](const Settings& settings) {
            return std::make_unique<DenseEnsemble>(settings, recipe(settings));
          }};
}

void fill_uniform(const Stream& random, Index first, std::span<double> out, double deviation) {
  random.uniform(first, out);
  const double length = std::sqrt(12.0) * deviation;
  for (double& entry : out) entry = (entry - 0.5) * length;
}

}  // namespace

Component<Ensemble> gaussian_ensemble() {
  return dense_ensemble(
      {"gaussian", "Independent normal entries of variance 1/m."},
      [](const Settings&) { return Recipe{.universality = Universality::exact}; });
}

Component<Ensemble> rademacher_ensemble() {
  return dense_ensemble({"rademacher", "Independent entries of 1/sqrt(m) or -1/sqrt(m)."},
                        [](const Settings&) { return Recipe{.fill = &Stream::signs}; });
}

Component<Ensemble> uniform_ensemble() {
  return dense_ensemble({"uniform", "Independent uniform entries of mean 0 and variance 1/m."},
                        [](const Settings&) { return Recipe{.fill = fill_uniform}; });
}

Component<Ensemble> student_t_ensemble() {
  return dense_ensemble(
      {"student_t",
       "Independent Student t entries of variance 1/m, or of scale 1/sqrt(m) for dof <= 2.",
       {Key::real("dof", "5", {1, 1e6}, "Degrees of freedom.")}},
      [](const Settings& settings) {
        const double dof = settings.real("operator.dof");
        const double unit = dof > 2 ? std::sqrt((dof - 2) / dof) : 1;
        // Oymak and Tropp (2018) prove universality given more than four moments.
        return Recipe{
            .fill = [=](const Stream& random, Index first, std::span<double> out,
                        double deviation) { random.student_t(first, out, dof, unit * deviation); },
            .universality = dof > 4 ? Universality::asymptotic : Universality::none};
      });
}

Component<Ensemble> spherical_ensemble() {
  return dense_ensemble({"spherical", "Columns uniform on the unit sphere."}, [](const Settings&) {
    return Recipe{.normalize = &DenseOperator::normalize_columns};
  });
}

Component<Ensemble> spikes_hadamard_ensemble() {
  return {
      {"spikes_hadamard",
       "The identity beside the orthonormal Hadamard matrix, with coherence 1/sqrt(m); needs N "
       "= 2m, a power of two."},
      [](const Settings& settings) {
        const auto m = static_cast<std::uint64_t>(settings.integer("problem.m"));
        if (!std::has_single_bit(m) || settings.integer("problem.N") != static_cast<Index>(2 * m)) {
          throw SettingError("problem.m", "spikes_hadamard needs N = 2m, a power of two");
        }
        const auto fill = [m](const Stream&, Index first, std::span<double> out, double size) {
          for (std::uint64_t index = first; double& entry : out) {
            const std::uint64_t row = index % m;
            const std::uint64_t column = index++ / m;
            const double wave = std::popcount(row & column) % 2 == 0 ? size : -size;
            entry = column >= m ? wave : static_cast<double>(row == column);
          }
        };
        return std::make_unique<DenseEnsemble>(
            settings,
            Recipe{.fill = fill, .universality = Universality::none, .deterministic = true});
      }};
}

Component<Ensemble> haar_ensemble() {
  return dense_ensemble(
      {"haar",
       "The first m rows of a uniformly random orthogonal or unitary matrix; needs m <= N."},
      [](const Settings& settings) {
        require_at_most_square(settings);
        return Recipe{.normalize = &DenseOperator::orthonormalize_rows,
                      .universality = Universality::exact};
      });
}

}  // namespace phaseline
