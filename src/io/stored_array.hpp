#pragma once

#include "core/vector.hpp"
#include "io/hdf5.hpp"

namespace phaseline {

/// Some columns of a sparse matrix. A complex value takes two reals.
struct SparseColumns {
  std::vector<Index> starts;  // from 0, and one more than there are columns
  std::vector<Index> rows;
  std::vector<double> values;
};

/// A user's array, seen as a matrix; see docs/array-files.md. A vector is one row, and further
/// dimensions are flattened. As x, y or weights, a single column is a vector too. Throws InputError
/// for a file that holds no such array.
class StoredArray {
 public:
  /// The array of this name, or else the only one, unless that has another role's name.
  StoredArray(const std::filesystem::path& path, const std::string& role);

  Index rows() const { return shape_.size() == 1 ? 1 : shape_.front(); }
  Index columns() const;
  const std::vector<Index>& shape() const { return shape_; }
  Field field() const { return field_; }
  bool is_sparse() const { return sparse_; }
  Index nonzeros() const { return row_indices_->size(); }

  /// Row-major.
  std::vector<double> read(Range rows, Range columns) const;
  std::vector<double> read_all() const { return read({0, rows()}, {0, columns()}); }
  SparseColumns read_sparse(Range columns) const;
  /// Shows `visit` each row of a dense array. Throws InputError for a value that is not finite.
  void scan(const std::function<void(std::span<const double>)>& visit) const;

 private:
  hdf5::File file_;
  std::string name_;
  bool sparse_;
  // These stay open, so that their chunk caches serve all reads.
  hdf5::Dataset values_;
  std::optional<hdf5::Dataset> row_indices_;
  std::optional<hdf5::Dataset> column_starts_;
  bool is_column_ = false;
  /// True for signals and data, whose callers open the file again for each row.
  bool is_read_by_row_ = false;
  std::vector<Index> shape_;
  Field field_;
};

}  // namespace phaseline
