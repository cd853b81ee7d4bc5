#include "operators/convolution/factor_operators.hpp"

namespace phaseline {
namespace {

struct Nonzeros {
  PlaceSet support;
  std::vector<double> values;
};

Nonzeros nonzeros_of(const Convolution& convolution, std::span<const double> activations) {
  const AtomLayout& layout = convolution.layout();
  const Range own = convolution.signal().local;
  std::vector<Place> places;
  std::vector<double> values;
  layout.for_each_run(own, [&](Range run) {
    for (Index position = run.first; position < run.end(); ++position) {
      for (Index k = 0; k < layout.atoms; ++k) {
        const double value = activations[(position - own.first) * layout.atoms + k];
        if (value == 0) continue;
        places.push_back(Place::at(position, k));
        values.push_back(value);
      }
    }
  });
  return {{layout, convolution.signal(), std::move(places)}, std::move(values)};
}

void convolve(Convolution& convolution, std::span<const double> activations,
              std::span<const double> own_atoms, std::span<double> out) {
  const auto [support, values] = nonzeros_of(convolution, activations);
  std::ranges::fill(out, 0);
  convolution.synthesize(1, {support, values, convolution.signal().group.all_gather(own_atoms)},
                         out);
}

class InActivations : public Operator {
 public:
  InActivations(Convolution& convolution, const Vector& atoms)
      : Operator(activation_space(convolution), convolution.signal()),
        convolution_(convolution),
        atoms_(atoms) {}

 private:
  void multiply(std::span<const double> x, std::span<double> y) const override {
    convolve(convolution_, x, atoms_.local(), y);
  }

  void multiply_adjoint(std::span<const double> y, std::span<double> x) const override {
    const AtomLayout& layout = convolution_.layout();
    const PlaceSet none(layout, range(), {});
    convolution_.scan({layout, range(), y}, {none, {}, range().group.all_gather(atoms_.local())},
                      [&](const Convolution::Tile& tile, const double* rows) {
                        const auto [first, count] = tile.positions;
                        double* out = &x[(first - range().local.first) * layout.atoms];
                        for (Index k = 0; k < layout.atoms; ++k) {
                          for (Index i = 0; i < count; ++i)
                            out[i * layout.atoms + k] = rows[k * count + i];
                        }
                      });
  }

  Convolution& convolution_;
  const Vector& atoms_;
};

class InAtoms : public Operator {
 public:
  InAtoms(Convolution& convolution, const Vector& activations)
      : Operator(atom_space(convolution), convolution.signal()),
        convolution_(convolution),
        activations_(activations) {}

 private:
  void multiply(std::span<const double> x, std::span<double> y) const override {
    convolve(convolution_, activations_.local(), x, y);
  }

  void multiply_adjoint(std::span<const double> y, std::span<double> x) const override {
    const auto [support, values] = nonzeros_of(convolution_, activations_.local());
    const std::vector<double> all =
        convolution_.correlate_atoms({convolution_.layout(), range(), y}, support, values);
    std::copy_n(all.begin() + domain().local.first, x.size(), x.begin());
  }

  Convolution& convolution_;
  const Vector& activations_;
};

Space in_rows_of(Index width, const Space& rows) {
  return {rows.group, rows.size * width, {rows.local.first * width, rows.local.count * width}};
}

}  // namespace

Space activation_space(const Convolution& convolution) {
  return in_rows_of(convolution.layout().atoms, convolution.signal());
}

/// Ranks hold whole atoms.
Space atom_space(const Convolution& convolution) {
  return in_rows_of(convolution.layout().taps(),
                    Space::even(convolution.signal().group, convolution.layout().atoms));
}

std::unique_ptr<Operator> operator_in_activations(Convolution& convolution, const Vector& atoms) {
  return std::make_unique<InActivations>(convolution, atoms);
}

std::unique_ptr<Operator> operator_in_atoms(Convolution& convolution, const Vector& activations) {
  return std::make_unique<InAtoms>(convolution, activations);
}

}  // namespace phaseline
