#include "solvers/dictionary/alternation.hpp"

#include "core/dense.hpp"

namespace phaseline {
namespace {

/// The offset of the window with the most energy; the middle one unless another is clearly better.
Shift fullest_window(const Eigen::Ref<const Eigen::MatrixXd>& transposed, Shift margin,
                     double tolerance) {
  const Index width = transposed.rows() - 2 * margin.columns;
  const Index height = transposed.cols() - 2 * margin.rows;
  Shift best;
  double most =
      (1 + tolerance) * transposed.block(margin.columns, margin.rows, width, height).squaredNorm();
  for (Index row = 0; row <= 2 * margin.rows; ++row) {
    const Eigen::VectorXd energies = transposed.middleCols(row, height).rowwise().squaredNorm();
    double energy = energies.head(width - 1).sum();
    for (Index column = 0; column <= 2 * margin.columns; ++column) {
      energy += energies[column + width - 1];
      if (energy > most) {
        most = energy;
        best = {row - margin.rows, column - margin.columns};
      }
      energy -= energies[column];
    }
  }
  return best;
}

}  // namespace

double coding_round(Factorisation& state, double tolerance) {
  // Accuracy is wasted on a working set that is known to lack places.
  constexpr Index most_steps = 100;
  state.code(std::max(0.3 * tolerance, state.is_cut() ? 0.03 * state.gap() : 0), most_steps);
  state.renew();
  return state.gap();
}

void alternate(Factorisation& state, double tolerance) {
  constexpr int most_alternations = 6;
  constexpr Index few_steps = 6;
  constexpr Index closing_steps = 30;
  const double start = state.gain();
  const double accuracy = std::max(0.3 * tolerance, 0.01 * state.gap());
  state.code(accuracy, few_steps);
  // The atoms creep when the activations can follow them, so they get momentum while it pays.
  double momentum = 0;
  for (int alternation = 0; alternation < most_alternations; ++alternation) {
    const double before = state.gain();
    std::optional<Factorisation> saved;
    if (momentum > 0) saved = state;
    state.fit_atoms(0.01 * accuracy, momentum);
    state.code(accuracy, few_steps);
    if (saved && state.gain() < before) {
      state = std::move(*saved);
      momentum = 0;
      continue;
    }
    if (state.relative(state.gain() - before) <= 0.1 * accuracy) break;
    momentum = (1 + momentum) / 2.2;
  }
  const double fall = state.relative(state.gain() - start);
  state.code(std::max(0.3 * tolerance, 0.3 * fall), closing_steps);
}

double learning_round(Factorisation& state, double tolerance) {
  const double start = state.gain();
  alternate(state, tolerance);
  state.renew();
  return std::max(state.gap(), state.relative(state.gain() - start));
}

std::vector<Shift> centring_shifts(const Factorisation& state, double tolerance) {
  Convolution& convolution = state.convolution();
  const AtomLayout& layout = convolution.layout();
  const Shift margin{std::min(layout.height / 2, layout.rows - layout.height),
                     std::min(layout.width / 2, layout.columns - layout.width)};
  std::vector<Shift> shifts(layout.atoms);
  if (margin == Shift{}) return shifts;
  const Index height = layout.height + 2 * margin.rows;
  const Index width = layout.width + 2 * margin.columns;
  const Index lead = margin.rows * layout.columns + margin.columns;
  const Factors factors = state.factors();

  // The residual around an atom's activations is what its wider frame would add to it.
  Eigen::MatrixXd frames = Eigen::MatrixXd::Zero(width, height * layout.atoms);
  convolution.around_activations(
      state.target().window, factors, lead, [&](const Convolution::Tile& tile) {
        for (Index i = tile.own.first; i < tile.own.end(); ++i) {
          if (factors.values[i] == 0) continue;
          const auto [position, k] = factors.support.own()[i];
          const double* corner = tile.residual + (position - tile.positions.first - lead);
          for (Index row = 0; row < height; ++row) {
            frames.col(k * height + row) +=
                factors.values[i] * view(std::span(corner + row * layout.columns, width));
          }
        }
      });
  convolution.signal().group.sum(std::span(frames.data(), frames.size()));
  const std::vector<double> usage = state.usage();
  for (Index k = 0; k < layout.atoms; ++k) {
    auto frame = frames.middleCols(k * height, height);
    frame.block(margin.columns, margin.rows, layout.width, layout.height) +=
        usage[k] * view(factors.atoms.subspan(k * layout.taps(), layout.taps()), layout.width);
    shifts[k] = fullest_window(frame, margin, tolerance);
  }
  return shifts;
}

bool apply_shifts(Factorisation& state, const std::vector<Shift>& shifts, double tolerance) {
  if (std::ranges::count(shifts, Shift{}) == std::ssize(shifts)) return false;
  state.shift(shifts);
  state.fit_atoms(0.01 * tolerance);
  return true;
}

}  // namespace phaseline
