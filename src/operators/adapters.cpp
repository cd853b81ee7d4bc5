#include "operators/adapters.hpp"

#include "operators/matrix_scales.hpp"

namespace phaseline {
namespace {

void take_part(std::span<const double> complex, int part, std::span<double> real) {
  for (std::size_t i = 0; i < real.size(); ++i) real[i] = complex[2 * i + part];
}

void set_part(std::span<const double> real, int part, std::span<double> complex) {
  for (std::size_t i = 0; i < real.size(); ++i) complex[2 * i + part] = real[i];
}

/// An operator whose entries have the moduli of those of `inner`.
class Adapter : public Operator, public MatrixScales {
 public:
  std::optional<std::vector<Index>> chosen_rows() const override { return inner_.chosen_rows(); }

  const std::vector<double>& get_row_factors() const override {
    return find(inner_)->get_row_factors();
  }
  std::vector<double> sum_column_squares(std::span<const double> row_weights) const override {
    return find(inner_)->sum_column_squares(row_weights);
  }
  std::vector<double> sum_row_squares(std::span<const double> column_weights) const override {
    return find(inner_)->sum_row_squares(column_weights);
  }

 protected:
  Adapter(const Operator& inner, Field domain, Field range)
      : Operator(inner.domain().over(domain), inner.range().over(range)),
        MatrixScales(static_cast<const Operator&>(*this)),
        inner_(inner),
        inner_x_(inner.domain().local_reals().count) {}

  bool has_known_entries() const override { return find(inner_) != nullptr; }

  const Operator& inner_;
  Buffer inner_x_;
};

class OnComplex : public Adapter {
 public:
  explicit OnComplex(const Operator& inner)
      : Adapter(inner, Field::complex, Field::complex), inner_y_(inner.range().local.count) {}

  void multiply(std::span<const double> x, std::span<double> y) const override {
    for (const int part : {0, 1}) {
      take_part(x, part, inner_x_.span());
      inner_.multiply(inner_x_.span(), inner_y_.span());
      set_part(inner_y_.span(), part, y);
    }
  }

  void multiply_adjoint(std::span<const double> y, std::span<double> x) const override {
    for (const int part : {0, 1}) {
      take_part(y, part, inner_y_.span());
      inner_.multiply_adjoint(inner_y_.span(), inner_x_.span());
      set_part(inner_x_.span(), part, x);
    }
  }

 private:
  Buffer inner_y_;
};

class OnReal : public Adapter {
 public:
  explicit OnReal(const Operator& inner) : Adapter(inner, Field::real, Field::complex) {}

  void multiply(std::span<const double> x, std::span<double> y) const override {
    std::ranges::copy(x, as_entries<Complex>(inner_x_.span()).begin());
    inner_.multiply(inner_x_.span(), y);
  }

  void multiply_adjoint(std::span<const double> y, std::span<double> x) const override {
    inner_.multiply_adjoint(y, inner_x_.span());
    take_part(inner_x_.span(), 0, x);
  }
};

class AfterSigns : public Adapter {
 public:
  AfterSigns(const Operator& inner, const Stream& random)
      : Adapter(inner, inner.domain().field, inner.range().field), signs_(domain().local.count) {
    random.signs(domain().local.first, inner_x_.span().first(signs_.size()));
    std::copy_n(inner_x_.data(), signs_.size(), signs_.begin());
  }

  void multiply(std::span<const double> x, std::span<double> y) const override {
    flip(x, inner_x_.span());
    inner_.multiply(inner_x_.span(), y);
  }

  void multiply_adjoint(std::span<const double> y, std::span<double> x) const override {
    inner_.multiply_adjoint(y, x);
    flip(x, x);
  }

 private:
  void flip(std::span<const double> in, std::span<double> out) const {
    with_entry_type(domain().field, [&]<class Entry>(Entry) {
      const std::span from = as_entries<Entry>(in);
      const std::span to = as_entries<Entry>(out);
#pragma omp simd
      for (std::size_t i = 0; i < to.size(); ++i) to[i] = from[i] * static_cast<double>(signs_[i]);
    });
  }

  std::vector<std::int8_t> signs_;
};

class Product : public Operator, public MatrixScales {
 public:
  Product(const Operator& outer, const Operator& inner, std::span<double> between)
      : Operator(inner.domain(), outer.range()),
        MatrixScales(static_cast<const Operator&>(*this)),
        outer_(outer),
        inner_(inner),
        between_(between) {}

  void multiply(std::span<const double> x, std::span<double> y) const override {
    inner_.multiply(x, between_);
    outer_.multiply(between_, y);
    outer_.count_calls(1);
  }

  void multiply_adjoint(std::span<const double> y, std::span<double> x) const override {
    outer_.multiply_adjoint(y, between_);
    inner_.multiply_adjoint(between_, x);
    outer_.count_calls(1);
  }

  const std::vector<double>& get_row_factors() const override {
    return find(outer_)->get_row_factors();
  }
  std::vector<double> sum_column_squares(std::span<const double> row_weights) const override {
    std::vector<double> sums(domain().local.count);
    visit_squares([&](Index i, Index j, double square) { sums[j] += row_weights[i] * square; });
    return sums;
  }
  std::vector<double> sum_row_squares(std::span<const double> column_weights) const override {
    std::vector<double> sums(range().size);
    visit_squares([&](Index i, Index j, double square) { sums[i] += column_weights[j] * square; });
    return sums;
  }

 private:
  /// The entries cost one product for each row, which only an uneven outer matrix repays.
  bool has_known_entries() const override {
    const MatrixScales* outer = find(outer_);
    return outer != nullptr && (outer->has_unequal_columns() || !outer->get_row_factors().empty());
  }

  /// Calls `visit(row, local_column, square)` for each real and imaginary part of the entries.
  void visit_squares(auto visit) const {
    const Index row_width = reals_per_entry(range().field);
    const Index column_width = reals_per_entry(domain().field);
    Vector unit(range());
    Vector row(domain());
    const Index earlier_calls = outer_.calls();
    for (Index i = 0; i < range().reals(); i += column_width) {
      set_zero(unit);
      if (const Index own = i - range().local_reals().first;
          own >= 0 && own < std::ssize(unit.local()))
        unit.local()[own] = 1;
      multiply_adjoint(unit.local(), row.local());
      for (Index j = 0; const double part : row.local())
        visit(i / row_width, j++ / column_width, part * part);
    }
    // As in `Operator::columns`, reading entries does not count as products.
    outer_.count_calls(earlier_calls - outer_.calls());
  }

  const Operator& outer_;
  const Operator& inner_;
  std::span<double> between_;
};

}  // namespace

std::unique_ptr<Operator> product_of(const Operator& outer, const Operator& inner,
                                     Vector& between) {
  return std::make_unique<Product>(outer, inner, between.local());
}

std::unique_ptr<Operator> on_other_field(const Operator& inner) {
  if (inner.domain().field == Field::real) return std::make_unique<OnComplex>(inner);
  return std::make_unique<OnReal>(inner);
}

std::unique_ptr<Operator> after_random_signs(const Operator& inner, const Stream& random) {
  return std::make_unique<AfterSigns>(inner, random);
}

}  // namespace phaseline
