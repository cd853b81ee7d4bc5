// One-dimensional transforms by Bailey's (1990) four steps: see x as a matrix, transform its
// columns, multiply by roots of unity, and transform its rows. FFTW-MPI's own 1-D transform needs
// three transpositions and has no real version; this needs two, and the DCT stays real.
#include <numbers>

#include "operators/transforms/quad.hpp"
#include "operators/transforms/transform.hpp"

namespace phaseline {
namespace {

/// For each of some lines, the powers of one root of unity. A full table would be as long as the
/// signal, so each power is the product of a coarse and a fine one.
class Twiddles {
 public:
  /// Entry k of line j gets root_of_unity(k turns(j), period).
  Twiddles(Range lines, Index length, Index period, const std::function<Index(Index)>& turns)
      : first_line_(lines.first),
        length_(length),
        fine_(std::min<Index>(length, 64)),
        per_line_(fine_ + (length + fine_ - 1) / fine_) {
    table_.reserve(lines.count * per_line_);
    for (Index line = lines.first; line < lines.end(); ++line) {
      for (Index k = 0; k < fine_; ++k) table_.push_back(root_of_unity(k * turns(line), period));
      for (Index k = 0; k < length; k += fine_)
        table_.push_back(root_of_unity(k * turns(line), period));
    }
  }

  template <bool Conjugate>
  void apply(Index line, const double* in, double* out, double scale = 1) const {
    const Complex* fine = &table_[(line - first_line_) * per_line_];
    const Complex* coarse = fine + fine_;
    for (Index k = 0; k < length_; k += fine_) {
      const Quad factor = twice(scale * *coarse++);
      combine_complex(in + 2 * k, reinterpret_cast<const double*>(fine), out + 2 * k,
                      std::min(fine_, length_ - k), [factor](Quad z, Quad root) {
                        const Quad twiddle = times(root, factor);
                        return times(z, Conjugate ? conjugate(twiddle) : twiddle);
                      });
    }
  }

 private:
  Index first_line_;
  Index length_;
  Index fine_;
  Index per_line_;
  std::vector<Complex> table_;
};

class LongFourier : public Transform {
 public:
  LongFourier(const Communicator& group, Index rows, Index columns)
      : Transform(group, rows * columns, Field::complex, rows, {columns, rows, Field::complex}),
        rows_(rows),
        columns_(columns),
        input_(group, rows, columns, Item::complex, 2 * columns),
        first_(fourier_line(rows)),
        second_(fourier_line(columns)),
        twiddles_(middle_rows(), rows, rows * columns, std::identity()),
        line_(2 * rows) {}

  double gain() const override { return first_->gain() * second_->gain(); }
  Index natural_index(Index slot) const override {
    return slot / columns_ + slot % columns_ * rows_;
  }

 private:
  void first_stage(const double* x) const override {
    input_.read(x, [&](Index column, double* line) {
      first_->forward(line, line_.data());
      twiddles_.apply<false>(column, line_.data(), middle_row(column));
    });
  }

  void first_stage_adjoint(double* x) const override {
    input_.write(x, [&](Index column, double* line) {
      twiddles_.apply<true>(column, middle_row(column), line_.data());
      first_->adjoint(line_.data(), line);
    });
  }

  void second_stage(Index /*column*/, double* in, double* out) const override {
    second_->forward(in, out);
  }
  void second_stage_adjoint(Index /*column*/, double* in, double* out) const override {
    second_->adjoint(in, out);
  }

  Index rows_;
  Index columns_;
  ColumnExchange input_;
  std::unique_ptr<LineTransform> first_;
  std::unique_ptr<LineTransform> second_;
  Twiddles twiddles_;
  Buffer line_;
};

/// The DCT is Re(w^k V_k) at k and -Im(w^k V_k) at N - k, where w = exp(-i pi / 2N) and V is the
/// DFT of x in Makhoul's order. Seen as a matrix of twice the rows, each column of that order is
/// one even column of x followed by its mirror image backwards; and since it is real, half of
/// each column's spectrum is enough.
class LongCosine : public Transform {
 public:
  LongCosine(const Communicator& group, Index rows, Index pairs)
      : Transform(group, 2 * rows * pairs, Field::real, rows, {pairs, rows + 1, Field::complex}),
        rows_(rows),
        pairs_(pairs),
        input_(group, rows, pairs, Item::mirrored, 2 * pairs),
        first_(2 * rows),
        second_(fourier_line(pairs)),
        twiddles_(middle_rows(), rows + 1, 4 * domain().size,
                  [pairs](Index j) { return 4 * place_of(j, pairs) + 1; }) {
    for (Index k = 0; k < pairs; ++k) shifts_.push_back(root_of_unity(k, 4 * pairs));
  }

  double gain() const override { return std::sqrt(rows_ * pairs_); }

  Index natural_index(Index slot) const override {
    const Index column = (slot + pairs_) / (2 * pairs_);
    const Index within = slot - first_slot(column);
    if (is_end(column)) return column + 2 * rows_ * within;
    const Index k = column + 2 * rows_ * (within / 2);
    return within % 2 == 0 ? k : domain().size - k;
  }

 private:
  /// The first and last column give only their real parts; the rest would repeat them.
  bool is_end(Index column) const { return column == 0 || column == rows_; }
  Index first_slot(Index column) const override {
    return std::clamp<Index>(2 * column - 1, 0, 2 * rows_) * pairs_;
  }

  void first_stage(const double* x) const override {
    input_.read(x, [&](Index pair, double* line) {
      // An odd column's mirror image is the even one.
      (pair % 2 == 1 ? to_makhoul_order<true>
                     : to_makhoul_order<false>)(line, first_.signal().data(), 2 * rows_);
      first_.forward();
      twiddles_.apply<false>(pair, first_.spectrum(), middle_row(pair));
    });
  }

  void first_stage_adjoint(double* x) const override {
    input_.write(x, [&](Index pair, double* line) {
      twiddles_.apply<true>(pair, middle_row(pair), first_.spectrum(), 0.5);
      first_.twice_adjoint();
      (pair % 2 == 1 ? from_makhoul_order<true> : from_makhoul_order<false>)(first_.signal().data(),
                                                                             line, 2 * rows_);
    });
  }

  void second_stage(Index column, double* in, double* out) const override {
    for (Index j = 0, pairs = pairs_; j < pairs; ++j)
      std::memcpy(out + 2 * place_of(j, pairs), in + 2 * j, sizeof(Complex));
    second_->forward(out, in);
    reflect(in, shifts_.data(), out, pairs_);
    if (!is_end(column)) return;
    for (Index k = 0; k < pairs_; ++k) out[k] = out[2 * k];
    if (column == 0) out[0] /= std::numbers::sqrt2;
  }

  void second_stage_adjoint(Index column, double* in, double* out) const override {
    if (column == 0) in[0] /= std::numbers::sqrt2;
    for (Index k = is_end(column) ? pairs_ : 0; k-- > 0;) {
      in[2 * k] = in[k];
      in[2 * k + 1] = 0;
    }
    reflect(in, shifts_.data(), out, pairs_);
    second_->adjoint(out, in);
    for (Index j = 0, pairs = pairs_; j < pairs; ++j)
      std::memcpy(out + 2 * j, in + 2 * place_of(j, pairs), sizeof(Complex));
  }

  /// Which column of Makhoul's order a pair of x's columns makes.
  static Index place_of(Index pair, Index pairs) {
    return (pair & 1) == 0 ? pair >> 1 : pairs - 1 - (pair >> 1);
  }

  Index rows_;
  Index pairs_;
  ColumnExchange input_;
  RealFourier first_;
  std::unique_ptr<LineTransform> second_;
  Twiddles twiddles_;
  std::vector<Complex> shifts_;
};

}  // namespace

std::unique_ptr<Transform> long_fourier(const Communicator& group, Index rows, Index columns) {
  return std::make_unique<LongFourier>(group, rows, columns);
}

std::unique_ptr<Transform> long_cosine(const Communicator& group, Index rows, Index columns) {
  return std::make_unique<LongCosine>(group, rows, columns / 2);
}

}  // namespace phaseline
