#include "io/stored_array.hpp"

#include <fmt/ranges.h>

#include <cmath>
#include <numeric>

#include "core/errors.hpp"

namespace phaseline {
namespace {

constexpr const char* import_hint = "convert it with 'phaseline-analyze import'";

hdf5::File open_arrays(const std::filesystem::path& path) {
  try {
    return hdf5::File::open(path);
  } catch (const hdf5::InvalidFileError& error) {
    throw InputError("{}; {}", error.what(), import_hint);
  }
}

std::string choose_array(const hdf5::File& file, const std::string& role) {
  if (file.has(role)) return role;
  const std::vector<std::string> names = file.names();
  constexpr std::array roles{"A", "x", "y", "weights", "mask", "kspace"};
  if (names.size() == 1 && std::ranges::count(roles, names.front()) == 0) return names.front();
  throw InputError("it has no array named {}, but [{}]", role, fmt::join(names, ", "));
}

hdf5::Dataset open_values(const hdf5::File& file, const std::string& name,
                          const std::string& role) {
  const bool is_sparse = file.is_group(name);
  if (is_sparse && (role != "A" || !file.has(name + "/column_starts"))) {
    throw InputError("its {} is not an array; {}", name, import_hint);
  }
  hdf5::Dataset values = file.open_for_row_reads(is_sparse ? name + "/values" : name);
  if (values.has_attribute("MATLAB_class")) {
    throw InputError("MATLAB stores arrays transposed; {}", import_hint);
  }
  if (!values.is_numeric()) {
    throw InputError(
        "its {} must hold integers, reals, or a compound of (r, i), (re, im) or (real, imag)",
        name);
  }
  return values;
}

std::vector<Index> whole_numbers(const std::vector<double>& values) {
  if (!std::ranges::all_of(values, [](double value) { return value >= 0 && value < 1e15; })) {
    throw InputError("its sparse matrix has a negative or absurd index");
  }
  return {values.begin(), values.end()};
}

}  // namespace

StoredArray::StoredArray(const std::filesystem::path& path, const std::string& role)
    : file_(open_arrays(path)),
      name_(choose_array(file_, role)),
      sparse_(file_.is_group(name_)),
      values_(open_values(file_, name_, role)),
      shape_(sparse_ ? whole_numbers(file_.read(name_ + "/shape")) : values_.shape()),
      field_(values_.is_complex() ? Field::complex : Field::real) {
  if (shape_.empty() || std::ranges::count(shape_, 0) > 0 || (role == "A" && shape_.size() != 2)) {
    throw InputError("its {} has the shape ({}), and must be {}", name_, fmt::join(shape_, ", "),
                     role == "A" ? "an m by N matrix" : "a vector, or one in each row");
  }
  is_column_ =
      shape_.size() == 2 && shape_[1] == 1 && (role == "x" || role == "y" || role == "weights");
  if (is_column_) shape_.pop_back();
  is_read_by_row_ = role != "A" && rows() > 1;
  if (!sparse_) return;
  row_indices_.emplace(file_.open_for_row_reads(name_ + "/rows"));
  column_starts_.emplace(file_.open_for_row_reads(name_ + "/column_starts"));
  if (column_starts_->size() != columns() + 1) {
    throw InputError("its column_starts must have one entry more than there are columns");
  }
}

Index StoredArray::columns() const {
  return std::accumulate(shape_.begin() + (shape_.size() > 1 ? 1 : 0), shape_.end(), Index{1},
                         std::multiplies());
}

std::vector<double> StoredArray::read(Range rows, Range columns) const {
  if (is_read_by_row_ && rows.count == 1) file_.retain_chunk_cache(name_);
  if (is_column_) return values_.read({columns, {0, 1}});
  if (shape_.size() == 1) return values_.read({columns});
  if (shape_.size() == 2) return values_.read({rows, columns});
  std::vector<Range> box{rows};
  for (const Index side : std::span(shape_).subspan(1)) box.push_back({0, side});
  const std::vector<double> whole = values_.read(box);
  const Index width = reals_per_entry(field_);
  std::vector<double> part;
  for (Index row = 0; row < rows.count; ++row) {
    const auto first = whole.begin() + (row * this->columns() + columns.first) * width;
    part.insert(part.end(), first, first + columns.count * width);
  }
  return part;
}

SparseColumns StoredArray::read_sparse(Range columns) const {
  SparseColumns matrix;
  matrix.starts = whole_numbers(column_starts_->read({{columns.first, columns.count + 1}}));
  const Range entries{matrix.starts.front(), matrix.starts.back() - matrix.starts.front()};
  if (!std::ranges::is_sorted(matrix.starts) || entries.end() > nonzeros()) {
    throw InputError("its column_starts must rise, up to the number of nonzeros");
  }
  for (Index& start : matrix.starts) start -= entries.first;
  matrix.rows = whole_numbers(row_indices_->read({entries}));
  matrix.values = values_.read({entries});
  for (Index j = 0; j < columns.count; ++j) {
    Index previous = -1;
    for (Index entry = matrix.starts[j]; entry < matrix.starts[j + 1]; ++entry) {
      if (matrix.rows[entry] <= std::exchange(previous, matrix.rows[entry]) || previous >= rows()) {
        throw InputError("the rows of its column {} must rise, and stay below {}",
                         columns.first + j, rows());
      }
    }
  }
  if (!std::ranges::all_of(matrix.values, [](double value) { return std::isfinite(value); })) {
    throw InputError("its {} holds NaN or infinity", name_);
  }
  return matrix;
}

void StoredArray::scan(const std::function<void(std::span<const double>)>& visit) const {
  const Index reals = columns() * reals_per_entry(field_);
  const Index block = std::max<Index>(1, (1 << 16) / reals);
  for (Index first = 0; first < rows(); first += block) {
    const std::vector<double> values =
        read({first, std::min(block, rows() - first)}, {0, columns()});
    const auto bad =
        std::ranges::find_if(values, [](double value) { return !std::isfinite(value); });
    if (const Index at = bad - values.begin(); bad != values.end()) {
      throw InputError("its {} holds {} in row {} and column {}, counted from 0", name_, *bad,
                       first + at / reals, at % reals / reals_per_entry(field_));
    }
    for (Index start = 0; start < std::ssize(values); start += reals) {
      visit(std::span(values).subspan(start, reals));
    }
  }
}

}  // namespace phaseline
