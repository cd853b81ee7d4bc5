#include <cmath>
#include <optional>

#include "operators/sparse_operator.hpp"

namespace phaseline {
namespace {

/// For each column, distinct rows in ascending order, by Floyd's sampling.
std::vector<Index> draw_places(Range columns, Index rows, Index degree, const Stream& random) {
  std::vector<std::uint32_t> words(2 * columns.count * degree);
  random.words(2 * columns.first * degree, words);
  std::vector<Index> places(columns.count * degree);
  auto word = words.begin();
  for (auto column = places.begin(); column != places.end(); column += degree) {
    for (Index i = 0; i < degree; ++i, word += 2) {
      const Index last = rows - degree + i;
      const auto row = static_cast<Index>((std::uint64_t{word[0]} << 32 | word[1]) % (last + 1));
      column[i] = std::find(column, column + i, row) == column + i ? row : last;
    }
    std::sort(column, column + degree);
  }
  return places;
}

class SparseEnsemble : public Ensemble {
 public:
  explicit SparseEnsemble(const Settings& settings)
      : rows_(settings.integer("problem.m")),
        columns_(settings.integer("problem.N")),
        degree_(settings.integer("operator.degree")),
        values_(settings.text("operator.values")) {
    if (degree_ > rows_) {
      throw SettingError("operator.degree", "a column cannot have {} nonzeros in m = {} rows",
                         degree_, rows_);
    }
    SparseOperator::check_size(degree_ * (columns_ / group_size(settings) + 1), "problem.N");
  }

  OperatorTraits traits() const override {
    return SparseOperator::traits(rows_, columns_, degree_ * columns_, Field::real);
  }

  const Operator& draw(const Communicator& group, const Stream& random) override {
    matrix_.reset();
    const Space domain = Space::even(group, columns_);
    const Range own = domain.local;
    const double size = 1 / std::sqrt(static_cast<double>(degree_));
    SparseColumns columns{{},
                          draw_places(own, rows_, degree_, random.fork("places")),
                          std::vector(own.count * degree_, size)};
    for (Index j = 0; j <= own.count; ++j) columns.starts.push_back(j * degree_);
    if (values_ == "gaussian") random.normal(own.first * degree_, columns.values, size);
    if (values_ == "signs") random.signs(own.first * degree_, columns.values, size);
    return matrix_.emplace(domain, Space::even(group, rows_), std::move(columns));
  }

 private:
  Index rows_;
  Index columns_;
  Index degree_;
  std::string values_;
  std::optional<SparseOperator> matrix_;
};

}  // namespace

Component<Ensemble> sparse_ensemble() {
  return {{"sparse",
           "The same number of nonzeros in every column, at uniformly random rows.",
           {Key::integer("degree", "min(8, m)", {1, 1000}, "Nonzeros in a column."),
            Key::choice("values", "ones", {"ones", "signs", "gaussian"},
                        "The nonzeros, before division by sqrt(degree); ones give an expander.")}},
          construct<SparseEnsemble>};
}

}  // namespace phaseline
