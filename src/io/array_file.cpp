#include "io/array_file.hpp"

namespace phaseline {

using hdf5::Element;

namespace {

Element element_of(Field field) {
  return field == Field::complex ? Element::complex : Element::real;
}

}  // namespace

void ArrayFile::put(const std::string& name, const Vector& vector) {
  const Space& space = vector.space();
  write(file_.create_dataset(name, element_of(space.field), {space.size}), {space.local},
        vector.local());
}

void ArrayFile::put_order(const std::string& name, const Space& space,
                          std::span<const std::uint32_t> position) {
  const hdf5::Dataset order = file_.create_dataset(name, Element::integer, {space.size});
  for (int owner = 0; owner < group_.size(); ++owner) {
    const Range share = even_share(space.size, owner, group_.size());
    std::vector<double> indices(share.count);
    for (Index i = 0; i < space.local.count; ++i) {
      const Index place = position[i] - share.first;
      if (place >= 0 && place < share.count) {
        indices[place] = static_cast<double>(space.local.first + i);
      }
    }
    group_.sum_on(owner, indices);
    if (owner == group_.rank()) write(order, {share}, indices);
  }
}

void ArrayFile::put_shared(const std::string& name, std::span<const double> values) {
  const hdf5::Dataset dataset = file_.create_dataset(name, Element::real, {std::ssize(values)});
  if (group_.is_root()) write(dataset, {{0, std::ssize(values)}}, values);
}

void ArrayFile::put_indices(const std::string& name, const Space& space,
                            std::span<const Index> local) {
  write(file_.create_dataset(name, Element::integer, {space.size}), {space.local},
        std::vector<double>(local.begin(), local.end()));
}

void ArrayFile::put_matrix(const std::string& name, const Space& range, const Space& domain,
                           std::span<const double> local) {
  const hdf5::Dataset matrix =
      file_.create_dataset(name, element_of(range.field), {range.size, domain.size});
  constexpr Index band = 8;
  const Index columns = domain.local.count;
  const Index width = reals_per_entry(range.field);
  for (Index first = 0; first < range.size; first += band) {
    const Index height = std::min(band, range.size - first);
    std::vector<double> by_rows(height * columns * width);
    for (Index j = 0; j < columns; ++j) {
      for (Index i = 0; i < height; ++i) {
        std::copy_n(&local[(j * range.size + first + i) * width], width,
                    &by_rows[(i * columns + j) * width]);
      }
    }
    write(matrix, {{first, height}, domain.local}, by_rows);
  }
}

void ArrayFile::note(const std::string& name, Index value) { file_.set_attribute(name, value); }

void ArrayFile::write(const hdf5::Dataset& dataset, const std::vector<Range>& box,
                      std::span<const double> values) {
  try {
    if (!write_error_) dataset.write(box, values);
  } catch (const Error&) {
    write_error_ = std::current_exception();
  }
}

void ArrayFile::finish_writes() const {
  group_.barrier();
  if (write_error_) std::rethrow_exception(write_error_);
}

}  // namespace phaseline
