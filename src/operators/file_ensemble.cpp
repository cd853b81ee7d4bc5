#include <cmath>

#include "core/dense.hpp"
#include "io/named_files.hpp"
#include "operators/dense_operator.hpp"
#include "operators/sparse_operator.hpp"

namespace phaseline {
namespace {

Settings matrix_facts(const Settings& files) {
  const StoredArray matrix(files.text("operator.path"), "A");
  double squares = 0;
  const auto add = [&](std::span<const double> values) { squares += view(values).squaredNorm(); };
  Settings facts;
  if (matrix.is_sparse()) {
    constexpr Index band = 1 << 12;
    for (Index first = 0; first < matrix.columns(); first += band) {
      add(matrix.read_sparse({first, std::min(band, matrix.columns() - first)}).values);
    }
    facts.set("operator.nonzeros", matrix.nonzeros());
  } else {
    matrix.scan(add);
  }
  // Pivoting prices columns in single precision.
  if (!(squares > 1e-50 && squares < 1e50))
    throw InputError("its matrix must have a norm between 1e-25 and 1e25");
  facts.set("problem.m", matrix.rows());
  facts.set("problem.N", matrix.columns());
  facts.set("operator.complex", matrix.field() == Field::complex ? "true" : "false");
  // Rounded, since the last bits depend on the processor, and this identifies a point.
  facts.set("operator.column_energy",
            std::stod(fmt::format("{:.6g}", squares / static_cast<double>(matrix.columns()))));
  return facts;
}

/// The file has rows, and the operator columns.
template <class Entry>
void load_columns(const StoredArray& stored, DenseOperator& matrix) {
  using Columns = Eigen::Matrix<Entry, Eigen::Dynamic, Eigen::Dynamic>;
  const Range own = matrix.domain().local;
  Eigen::Map<Columns> target(as_entries<Entry>(matrix.entries()).data(), stored.rows(), own.count);
  constexpr Index band = 16;
  for (Index first = 0; first < stored.rows(); first += band) {
    const Index height = std::min(band, stored.rows() - first);
    const std::vector<double> rows = stored.read({first, height}, own);
    target.middleRows(first, height) =
        Eigen::Map<const Columns>(as_entries<Entry>(std::span(rows)).data(), own.count, height)
            .transpose();
  }
}

class FileEnsemble : public Ensemble {
 public:
  explicit FileEnsemble(const Settings& settings)
      : settings_(settings), field_(field_of(settings, "operator.complex")) {
    static_cast<void>(settings.at("operator.path"));
    if (settings.has("operator.nonzeros")) {
      const Index width = reals_per_entry(field_);
      SparseOperator::check_size(width * width * settings.integer("operator.nonzeros"),
                                 "operator.path");
    }
  }

  OperatorTraits traits() const override {
    const Index m = settings_.integer("problem.m");
    const Index N = settings_.integer("problem.N");
    const auto reals = static_cast<double>(m * N * reals_per_entry(field_));
    OperatorTraits traits{.field = field_,
                          .stores_columns = true,
                          .bytes = sizeof(double) * reals,
                          .product_cost = 0.3 * reals};
    if (settings_.has("operator.nonzeros")) {
      traits = SparseOperator::traits(m, N, settings_.integer("operator.nonzeros"), field_);
    }
    traits.column_energy = settings_.real("operator.column_energy");
    traits.deterministic = true;
    traits.draw_cost = 0;
    return traits;
  }

  const Operator& draw(const Communicator& group, const Stream& /*random*/) override {
    if (matrix_) return *matrix_;
    const StoredArray stored(check_unchanged(settings_, "operator.path"), "A");
    if (stored.is_sparse()) {
      const Space domain = Space::even(group, stored.columns(), field_);
      matrix_ = std::make_unique<SparseOperator>(domain, Space::even(group, stored.rows(), field_),
                                                 stored.read_sparse(domain.local));
    } else {
      auto dense = std::make_unique<DenseOperator>(group, stored.rows(), stored.columns(), field_);
      with_entry_type(field_, [&]<class Entry>(Entry) { load_columns<Entry>(stored, *dense); });
      matrix_ = std::move(dense);
    }
    return *matrix_;
  }

 private:
  Settings settings_;
  Field field_;
  std::unique_ptr<Operator> matrix_;
};

}  // namespace

Component<Ensemble> file_ensemble() {
  return {{.name = "file",
           .summary = "Your own matrix, dense or sparse, real or complex. It sets N and m.",
           .keys = {Key::of(Key::Type::file, "path", "An array file that holds A.")},
           .facts = matrix_facts},
          construct<FileEnsemble>};
}

}  // namespace phaseline
