// A Gaussian matrix that is sampled only as far as products reveal it, after Lu (2021).
// With V and U orthonormal bases of the queries so far, A = Y V' + U Z' + (what is still hidden),
// where the hidden part is Gaussian on the complements of U and V. A query's new direction q adds
// a column to V, and its image under the hidden part, (I - U U') g, one to Y. Likewise for A'.
#include <cmath>
#include <optional>

#include "core/dense.hpp"
#include "operators/ensemble.hpp"

namespace phaseline {
namespace {

/// Distributed vectors, used as the columns of a tall matrix.
template <class Entry>
class TallMatrix {
 public:
  using Coefficients = Eigen::Matrix<Entry, Eigen::Dynamic, 1>;

  explicit TallMatrix(const Space& space) : space_(space) {}

  Index size() const { return size_; }

  std::span<double> append() {
    const Index reals = space_.local_reals().count;
    if (size_ % panel_width == 0) panels_.emplace_back(reals * panel_width);
    return panels_.back().span().subspan(size_++ % panel_width * reals, reals);
  }

  /// M' v
  Coefficients project(std::span<const double> v) const {
    Coefficients c = Coefficients::Zero(size_);
    for_blocks([&](Range rows) { project_block(rows, v, c); });
    return summed(std::move(c));
  }

  /// v += M c
  void add(const Coefficients& c, std::span<double> v) const {
    for_blocks([&](Range rows) { add_block(rows, c, v); });
  }

  /// v += M c, and then M' v, for one pass through memory.
  Coefficients add_and_project(const Coefficients& c, std::span<double> v) const {
    Coefficients next = Coefficients::Zero(size_);
    for_blocks([&](Range rows) {
      add_block(rows, c, v);
      project_block(rows, v, next);
    });
    return summed(std::move(next));
  }

 private:
  static constexpr Index panel_width = 4;

  template <class Work>
  void for_blocks(Work work) const {
    constexpr Index height = 4096;
    for (Index first = 0; first < space_.local.count; first += height) {
      work(Range{first, std::min(height, space_.local.count - first)});
    }
  }

  auto block(Range rows, Index column) const {
    const Eigen::Map<const Eigen::Matrix<Entry, Eigen::Dynamic, Eigen::Dynamic>> panel(
        as_entries<Entry>(panels_[column / panel_width].span()).data(), space_.local.count,
        std::min(panel_width, size_ - column));
    return panel.middleRows(rows.first, rows.count);
  }

  void project_block(Range rows, std::span<const double> v, Coefficients& c) const {
    const auto part = view(as_entries<Entry>(v).subspan(rows.first, rows.count));
    for (Index column = 0; column < size_; column += panel_width) {
      const auto M = block(rows, column);
      c.segment(column, M.cols()).noalias() += M.adjoint() * part;
    }
  }

  void add_block(Range rows, const Coefficients& c, std::span<double> v) const {
    auto part = view(as_entries<Entry>(v).subspan(rows.first, rows.count));
    for (Index column = 0; column < size_; column += panel_width) {
      const auto M = block(rows, column);
      part.noalias() += M * c.segment(column, M.cols());
    }
  }

  Coefficients summed(Coefficients c) const {
    space_.group.sum(
        {reinterpret_cast<double*>(c.data()), c.size() * sizeof(Entry) / sizeof(double)});
    return c;
  }

  const Space& space_;
  std::vector<Buffer> panels_;
  Index size_ = 0;
};

template <class Entry>
class ImplicitGaussian : public Operator {
 public:
  ImplicitGaussian(const Space& columns, const Space& rows, Index most_products, Stream random)
      : Operator(columns, rows), most_products_(most_products), random_(random) {}

  void multiply(std::span<const double> x, std::span<double> y) const override {
    answer(forward_, backward_, x, y);
  }
  void multiply_adjoint(std::span<const double> y, std::span<double> x) const override {
    answer(backward_, forward_, y, x);
  }

 private:
  /// What products in one direction have revealed.
  struct Side {
    const Space& space;
    TallMatrix<Entry> queries;
    TallMatrix<Entry> images;

    bool is_complete() const { return queries.size() == space.size; }
    double length(std::span<const double> v) const {
      return std::sqrt(space.group.sum(view(v).squaredNorm()));
    }
  };

  void answer(Side& asked, const Side& other, std::span<const double> in,
              std::span<double> out) const {
    const Buffer rest(std::ssize(in));
    std::ranges::copy(in, rest.data());
    // Orthogonalised twice, which is enough.
    auto known = asked.queries.project(in);
    const auto again = asked.queries.add_and_project(-known, rest.span());
    asked.queries.add(-again, rest.span());
    known += again;

    const double novelty = asked.length(rest.span());
    if (!asked.is_complete() && !other.is_complete() && novelty > 1e-14 * asked.length(in)) {
      const Index revealed = asked.queries.size() + other.queries.size();
      if (revealed == most_products_) throw OutOfProducts();
      view(asked.queries.append()) = view(rest.span()) / novelty;
      const std::span image = asked.images.append();
      random_.fork(revealed).normal(other.space.local_reals().first, image,
                                    1 / std::sqrt(static_cast<double>(range().reals())));
      const auto overlap = other.queries.project(image);
      other.queries.add(-overlap, image);
      known.conservativeResize(known.size() + 1);
      known[known.size() - 1] = novelty;
    }
    view(out).setZero();
    asked.images.add(known, out);
    other.queries.add(other.images.project(in), out);
  }

  Index most_products_;
  Stream random_;
  mutable Side forward_{domain(), TallMatrix<Entry>(domain()), TallMatrix<Entry>(range())};
  mutable Side backward_{range(), TallMatrix<Entry>(range()), TallMatrix<Entry>(domain())};
};

class ImplicitGaussianEnsemble : public Ensemble {
 public:
  explicit ImplicitGaussianEnsemble(const Settings& settings)
      : rows_(settings.integer("problem.m")),
        columns_(settings.integer("problem.N")),
        most_products_(settings.has("operator.max_products")
                           ? settings.integer("operator.max_products")
                           : std::max<Index>(200, (Index{1} << 24) / columns_)),
        field_(field_of(settings, "operator.complex")) {}

  OperatorTraits traits() const override {
    // After m + N new directions the whole matrix is known, and further products are free.
    const auto stored = static_cast<double>(std::min(most_products_, rows_ + columns_));
    const auto reals = static_cast<double>((rows_ + columns_) * reals_per_entry(field_));
    return {.field = field_,
            .universality = Universality::exact,
            .independent_entries = true,
            .limited = most_products_ < rows_ + columns_,
            .adapts = true,
            .bytes = sizeof(double) * reals * (stored + 8),
            .product_cost = 0.4 * reals * stored};
  }

  const Operator& draw(const Communicator& group, const Stream& random) override {
    matrix_.reset();
    with_entry_type(field_, [&]<class Entry>(Entry) {
      matrix_ = std::make_unique<ImplicitGaussian<Entry>>(Space::even(group, columns_, field_),
                                                          Space::even(group, rows_, field_),
                                                          most_products_, random);
    });
    return *matrix_;
  }

 private:
  Index rows_;
  Index columns_;
  Index most_products_;
  Field field_;
  std::unique_ptr<Operator> matrix_;
};

}  // namespace

Component<Ensemble> implicit_gaussian_ensemble() {
  return {
      {"gaussian_implicit",
       "Exactly the law of gaussian, sampled as products reveal it, in O(N) memory a product. "
       "The entries depend on the queries, so two solvers share its law but not its entries.",
       {Key::integer("max_products", "", {1, 1e9},
                     "A budget, which bounds the memory: a solver that uses it up ends as "
                     "iteration_limit. Without it, a trial that still improves after "
                     "max(200, 2^24/N) products is undecided. From m + N on there is no limit."),
        complex_entries_key()}},
      construct<ImplicitGaussianEnsemble>};
}

}  // namespace phaseline
