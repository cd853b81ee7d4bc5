#include "io/hdf5.hpp"

#include <hdf5.h>

#include <cstring>
#include <list>

#include "core/errors.hpp"

namespace phaseline::hdf5 {
namespace {

std::recursive_mutex library_mutex;

/// HDF5 1.10 cannot pass 2 GiB to one MPI-IO call.
constexpr Index max_values_per_write = Index{1} << 27;

/// Throws the innermost cause on HDF5's error stack, as a SystemError if that is a system call.
[[noreturn]] void throw_library_error() {
  std::string reason;
  H5Ewalk2(
      H5E_DEFAULT, H5E_WALK_UPWARD,
      [](unsigned depth, const H5E_error2_t* error, void* out) -> herr_t {
        if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(out) = error->desc;
        return 0;
      },
      &reason);
  const std::string marker = "errno = ";
  if (const std::size_t at = reason.rfind(marker); at != std::string::npos)
    throw SystemError(std::stoi(reason.substr(at + marker.size())));
  throw Error("{}", reason);
}

template <class Code>
Code check(Code code) {
  if (code < 0) throw_library_error();
  return code;
}

Handle access_list() {
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  Handle list(H5Pcreate(H5P_FILE_ACCESS));
  // Files are never changed in place, and many cluster file systems have no locks.
  check(H5Pset_file_locking(list.id(), false, true));
  // The sieve buffer would put writes off until a close that hides their failure.
  check(H5Pset_sieve_buf_size(list.id(), 0));
  return list;
}

Handle text_type() {
  Handle type(H5Tcopy(H5T_C_S1));
  check(H5Tset_size(type.id(), H5T_VARIABLE));
  check(H5Tset_cset(type.id(), H5T_CSET_UTF8));
  return type;
}

using MemberNames = std::array<std::string, 2>;

/// The default names are h5py's. HDF5 matches the members of compounds by name.
Handle complex_type(const MemberNames& names = {"r", "i"}) {
  Handle type(H5Tcreate(H5T_COMPOUND, 2 * sizeof(double)));
  check(H5Tinsert(type.id(), names[0].c_str(), 0, H5T_NATIVE_DOUBLE));
  check(H5Tinsert(type.id(), names[1].c_str(), sizeof(double), H5T_NATIVE_DOUBLE));
  return type;
}

Handle dataspace(const std::vector<Index>& shape) {
  const std::vector<hsize_t> sides(shape.begin(), shape.end());
  return Handle(H5Screate_simple(static_cast<int>(sides.size()), sides.data(), nullptr));
}

Handle selection(const Handle& dataset, const std::vector<Range>& box) {
  std::vector<hsize_t> starts;
  std::vector<hsize_t> counts;
  for (const Range& side : box) {
    starts.push_back(side.first);
    counts.push_back(side.count);
  }
  Handle space(H5Dget_space(dataset.id()));
  if (check(H5Sget_simple_extent_ndims(space.id())) != std::ssize(box)) {
    throw Error("a dataset has the wrong number of dimensions");
  }
  check(H5Sselect_hyperslab(space.id(), H5S_SELECT_SET, starts.data(), nullptr, counts.data(),
                            nullptr));
  return space;
}

Index element_count(const Handle& space) { return check(H5Sget_simple_extent_npoints(space.id())); }

Handle link_list() {
  Handle list(H5Pcreate(H5P_LINK_CREATE));
  check(H5Pset_create_intermediate_group(list.id(), 1));
  return list;
}

std::string take_text(char* text) {
  std::string copy = text != nullptr ? text : "";
  H5free_memory(text);
  return copy;
}

/// Returns the names of the real and the imaginary part, or nothing if the dataset is not complex.
std::optional<MemberNames> find_complex_members(const Handle& dataset) {
  const Handle type(H5Dget_type(dataset.id()));
  if (H5Tget_class(type.id()) != H5T_COMPOUND) return std::nullopt;
  const auto find_member = [&](const char* expected) {
    for (int index = 0; index < H5Tget_nmembers(type.id()); ++index) {
      std::string name = take_text(H5Tget_member_name(type.id(), index));
      if (strcasecmp(name.c_str(), expected) == 0) return name;
    }
    return std::string();
  };
  for (const auto& [real, imaginary] : {std::pair("r", "i"), {"re", "im"}, {"real", "imag"}}) {
    MemberNames names{find_member(real), find_member(imaginary)};
    if (!names[0].empty() && !names[1].empty()) return names;
  }
  return std::nullopt;
}

/// Throws InputError if the dataset uses a filter that this library lacks.
void validate_filters(const Handle& dataset) {
  const Handle properties(H5Dget_create_plist(dataset.id()));
  for (int index = 0; index < H5Pget_nfilters(properties.id()); ++index) {
    std::array<char, 64> name{};
    const H5Z_filter_t filter = check(H5Pget_filter2(properties.id(), index, nullptr, nullptr,
                                                     nullptr, name.size(), name.data(), nullptr));
    if (H5Zfilter_avail(filter) > 0) continue;
    throw InputError(
        "it is compressed with the HDF5 filter {} (id {}), which HDF5 {} lacks here; store it with "
        "gzip, or convert it with 'phaseline-analyze import'",
        name.data(), filter, library_version());
  }
}

bool has_filters(const Handle& dataset) {
  return H5Pget_nfilters(Handle(H5Dget_create_plist(dataset.id())).id()) > 0;
}

/// An open dataset shares its chunk cache with every later handle to it.
struct RetainedDataset {
  FileVersion version;
  std::string path;
  Handle handle;
};

/// The oldest comes first. `library_mutex` guards it.
std::list<RetainedDataset> retained_datasets;

void read_attribute(const Handle& file, const std::string& name, hid_t type, void* value) {
  const Handle attribute(H5Aopen(file.id(), name.c_str(), H5P_DEFAULT));
  if (element_count(Handle(H5Aget_space(attribute.id()))) != 1) {
    throw Error("the attribute {} is not a single value", name);
  }
  check(H5Aread(attribute.id(), type, value));
}

}  // namespace

Handle::Handle(std::int64_t id) : id_(check(id)) {}

Handle::~Handle() {
  if (id_ > 0) H5Idec_ref(id_);
}

void Handle::close() { check(H5Idec_ref(std::exchange(id_, 0))); }

Index Dataset::size() const { return element_count(Handle(H5Dget_space(handle_.id()))); }

void Dataset::write(const std::vector<Range>& box, std::span<const double> values) const {
  if (values.empty()) return;
  if (std::ssize(values) > max_values_per_write) {
    // Cutting the first side that is longer than 1 leaves both parts contiguous in `values`.
    std::vector<Range> part = box;
    Range& side = *std::ranges::find_if(part, [](const Range& range) { return range.count > 1; });
    const Range whole = side;
    side.count /= 2;
    const std::size_t head_size = values.size() / whole.count * side.count;
    write(part, values.first(head_size));
    side = {side.end(), whole.count - side.count};
    write(part, values.subspan(head_size));
    return;
  }
  const Handle target = selection(handle_, box);
  const Index count = check(H5Sget_select_npoints(target.id()));
  const Handle type =
      count < std::ssize(values) ? complex_type() : Handle(H5Tcopy(H5T_NATIVE_DOUBLE));
  check(H5Dwrite(handle_.id(), type.id(), dataspace({count}).id(), target.id(), H5P_DEFAULT,
                 values.data()));
}

std::vector<double> Dataset::read(const std::vector<Range>& box) const {
  Index count = is_complex() ? 2 : 1;
  for (const Range& side : box) count *= side.count;
  std::vector<double> values(count);
  read_into(box, values);
  return values;
}

void Dataset::read_into(const std::vector<Range>& box, std::span<double> values) const {
  const std::optional<MemberNames> members = find_complex_members(handle_);
  std::vector<Index> sides;
  Index count = members ? 2 : 1;
  for (const Range& side : box) count *= sides.emplace_back(side.count);
  if (count != std::ssize(values))
    throw Error("a dataset has {} values in the requested range, expected {}", count,
                values.size());
  if (values.empty()) return;
  const Handle type = members ? complex_type(*members) : Handle(H5Tcopy(H5T_NATIVE_DOUBLE));
  // These outlive the check, since closing a handle clears HDF5's error stack.
  const Handle memory_space = dataspace(sides);
  const Handle file_space = selection(handle_, box);
  try {
    check(H5Dread(handle_.id(), type.id(), memory_space.id(), file_space.id(), H5P_DEFAULT,
                  values.data()));
  } catch (const Error&) {
    validate_filters(handle_);
    throw;
  }
}

std::vector<Index> Dataset::shape() const {
  const Handle space(H5Dget_space(handle_.id()));
  std::vector<hsize_t> sides(check(H5Sget_simple_extent_ndims(space.id())));
  check(H5Sget_simple_extent_dims(space.id(), sides.data(), nullptr));
  return {sides.begin(), sides.end()};
}

bool Dataset::is_complex() const { return find_complex_members(handle_).has_value(); }

bool Dataset::is_numeric() const {
  const H5T_class_t type_class = H5Tget_class(Handle(H5Dget_type(handle_.id())).id());
  return type_class == H5T_INTEGER || type_class == H5T_FLOAT || type_class == H5T_ENUM ||
         is_complex();
}

bool Dataset::has_attribute(const std::string& name) const {
  return check(H5Aexists(handle_.id(), name.c_str())) > 0;
}

void ColumnWriter::seek(Index row) {
  if (row == first_row_ + std::ssize(buffer_)) return;
  flush();
  first_row_ = row;
}

void ColumnWriter::flush() {
  dataset_.write({{first_row_, std::ssize(buffer_)}}, buffer_);
  first_row_ += std::ssize(buffer_);
  buffer_.clear();
}

File File::create(const std::filesystem::path& path, const std::optional<Communicator>& writers) {
  Lock lock(library_mutex);
  const Handle access = access_list();
  if (writers && writers->size() > 1) {
    check(H5Pset_fapl_mpio(access.id(), writers->handle(), MPI_INFO_NULL));
  }
  const Handle creation(H5Pcreate(H5P_FILE_CREATE));
  check(H5Pset_userblock(creation.id(), checksum_header_bytes));
  Handle file(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, creation.id(), access.id()));
  return {std::move(lock), std::move(file)};
}

File File::open(const std::filesystem::path& path) {
  // A running job can replace the file between its verification and its opening.
  constexpr int max_attempts = 10;
  for (int attempt = 0; attempt < max_attempts; ++attempt) {
    const VerifiedFile verified = verify_file(path);
    const Lock lock(library_mutex);
    retained_datasets.remove_if([&](const RetainedDataset& retained) {
      return retained.version.is_same_inode(verified.version) &&
             retained.version != verified.version;
    });
    File file = open_unverified(path);
    if (get_file_version(path) != verified.version) continue;
    if (!verified.has_header && file.has_attribute(checksum_attribute)) {
      // A copy of the objects into a new file has the attribute too, but no user block.
      hsize_t user_block_bytes = 0;
      const Handle creation(H5Fget_create_plist(file.handle_.id()));
      check(H5Pget_userblock(creation.id(), &user_block_bytes));
      if (user_block_bytes == checksum_header_bytes) throw make_checksum_error(path);
    }
    file.verified_ = verified;
    return file;
  }
  throw Error("it changed during each of {} attempts to read it", max_attempts);
}

File File::open_unverified(const std::filesystem::path& path, bool writable) {
  Lock lock(library_mutex);
  const Handle access = access_list();
  try {
    Handle file(H5Fopen(path.c_str(), writable ? H5F_ACC_RDWR : H5F_ACC_RDONLY, access.id()));
    return {std::move(lock), std::move(file)};
  } catch (const SystemError&) {
    throw;
  } catch (const Error& error) {
    throw InvalidFileError("it is damaged, or not an HDF5 file ({})", error.what());
  }
}

void File::flush() const { check(H5Fflush(handle_.id(), H5F_SCOPE_LOCAL)); }

void File::close() {
  flush();
  handle_.close();
}

void File::close_mpi_file() const {
  void* mpi_file = nullptr;
  check(H5Fget_vfd_handle(handle_.id(), H5P_DEFAULT, &mpi_file));
  MPI_File_close(static_cast<MPI_File*>(mpi_file));  // the caller reports the earlier error
}

bool File::has_attribute(const std::string& name) const {
  return check(H5Aexists(handle_.id(), name.c_str())) > 0;
}

void File::set_attribute(const std::string& name, const Value& value) const {
  const auto store = [&](hid_t type, const void* data) {
    const Handle scalar(H5Screate(H5S_SCALAR));
    const Handle attribute(
        H5Acreate2(handle_.id(), name.c_str(), type, scalar.id(), H5P_DEFAULT, H5P_DEFAULT));
    check(H5Awrite(attribute.id(), type, data));
  };
  if (const auto* text = std::get_if<std::string>(&value)) {
    const char* letters = text->c_str();
    store(text_type().id(), static_cast<const void*>(&letters));
  } else if (const auto* whole = std::get_if<Index>(&value)) {
    store(H5T_NATIVE_INT64, whole);
  } else {
    store(H5T_NATIVE_DOUBLE, &std::get<double>(value));
  }
}

Index File::integer_attribute(const std::string& name) const {
  Index value = 0;
  read_attribute(handle_, name, H5T_NATIVE_INT64, &value);
  return value;
}

std::string File::text_attribute(const std::string& name) const {
  char* text = nullptr;
  read_attribute(handle_, name, text_type().id(), static_cast<void*>(&text));
  return take_text(text);
}

bool File::has(const std::string& path) const {
  return H5Lexists(handle_.id(), path.c_str(), H5P_DEFAULT) > 0;
}

bool File::is_group(const std::string& path) const {
  return H5Iget_type(Handle(H5Oopen(handle_.id(), path.c_str(), H5P_DEFAULT)).id()) == H5I_GROUP;
}

std::vector<std::string> File::names() const {
  std::vector<std::string> all;
  check(H5Literate(
      handle_.id(), H5_INDEX_NAME, H5_ITER_INC, nullptr,
      [](hid_t, const char* name, const H5L_info_t*, void* out) -> herr_t {
        static_cast<std::vector<std::string>*>(out)->emplace_back(name);
        return 0;
      },
      &all));
  return all;
}

Handle File::create(const std::string& path, hid_t type, const std::vector<Index>& shape) const {
  const Handle properties(H5Pcreate(H5P_DATASET_CREATE));
  check(H5Pset_obj_track_times(properties.id(), false));
  return Handle(H5Dcreate2(handle_.id(), path.c_str(), type, dataspace(shape).id(),
                           link_list().id(), properties.id(), H5P_DEFAULT));
}

Dataset File::create_dataset(const std::string& path, Element element,
                             const std::vector<Index>& shape) const {
  if (element == Element::complex) return Dataset(create(path, complex_type().id(), shape));
  const std::array types{H5T_IEEE_F64LE, H5T_STD_I64LE, H5T_STD_I8LE, H5T_IEEE_F32LE};
  return Dataset(create(path, types[static_cast<std::size_t>(element)], shape));
}

Dataset File::dataset(const std::string& path) const {
  return Dataset(Handle(H5Dopen2(handle_.id(), path.c_str(), H5P_DEFAULT)));
}

Dataset File::open_for_row_reads(const std::string& path) const {
  // The minimum also serves reads of rows in random order, if the dataset is small.
  constexpr Index min_cache_bytes = Index{32} << 20;
  Index chunk_bytes = 0;
  Index chunks_per_row = 1;
  {
    Dataset opened = dataset(path);
    if (!has_filters(opened.handle_)) return opened;
    const std::vector<Index> sides = opened.shape();
    std::vector<hsize_t> chunk(sides.size());
    const Handle creation(H5Dget_create_plist(opened.handle_.id()));
    check(H5Pget_chunk(creation.id(), static_cast<int>(chunk.size()), chunk.data()));
    chunk_bytes = static_cast<Index>(H5Tget_size(Handle(H5Dget_type(opened.handle_.id())).id()));
    for (std::size_t axis = 0; axis < sides.size(); ++axis) {
      const auto length = static_cast<Index>(chunk[axis]);
      chunk_bytes *= length;
      if (axis > 0) chunks_per_row *= (sides[axis] + length - 1) / length;
    }
  }  // A cache size takes effect only if the dataset is not open already.
  const Index cache_bytes = std::max(min_cache_bytes, chunks_per_row * chunk_bytes);
  // A chunk evicts any other in its hash slot, and HDF5 rounds each side up to a power of two.
  const Index slot_count = std::min<Index>(8 * (cache_bytes / chunk_bytes), 1 << 20) + 1;
  const Handle access(H5Pcreate(H5P_DATASET_ACCESS));
  check(H5Pset_chunk_cache(access.id(), slot_count, cache_bytes, H5D_CHUNK_CACHE_W0_DEFAULT));
  return Dataset(Handle(H5Dopen2(handle_.id(), path.c_str(), access.id())));
}

void File::retain_chunk_cache(const std::string& path) const {
  constexpr std::size_t max_retained = 4;
  const auto is_requested = [&](const RetainedDataset& retained) {
    return retained.version == verified_.version && retained.path == path;
  };
  if (std::ranges::any_of(retained_datasets, is_requested)) return;
  Dataset opened = dataset(path);
  if (!has_filters(opened.handle_)) return;
  if (retained_datasets.size() == max_retained) retained_datasets.pop_front();
  retained_datasets.push_back({verified_.version, path, std::move(opened.handle_)});
}

void File::write(const std::string& path, Element element, std::span<const double> values) const {
  create_dataset(path, element, {std::ssize(values)}).write({{0, std::ssize(values)}}, values);
}

std::vector<double> File::read(const std::string& path) const {
  const Dataset whole = dataset(path);
  return whole.read({{0, whole.size()}});
}

void File::write_categories(const std::string& path, std::span<const std::string_view> names,
                            std::span<const std::int8_t> codes) const {
  const Handle type(H5Tenum_create(H5T_NATIVE_INT8));
  for (std::int8_t code = 0; const std::string_view name : names) {
    check(H5Tenum_insert(type.id(), std::string(name).c_str(), &code));
    ++code;
  }
  const Handle created = create(path, type.id(), {std::ssize(codes)});
  if (codes.empty()) return;
  check(H5Dwrite(created.id(), type.id(), H5S_ALL, H5S_ALL, H5P_DEFAULT, codes.data()));
}

void File::write_texts(const std::string& path, const std::vector<std::string>& texts) const {
  std::vector<const char*> pointers;
  pointers.reserve(texts.size());
  for (const std::string& text : texts) pointers.push_back(text.c_str());
  const Handle type = text_type();
  const Handle created = create(path, type.id(), {std::ssize(texts)});
  if (texts.empty()) return;
  check(H5Dwrite(created.id(), type.id(), H5S_ALL, H5S_ALL, H5P_DEFAULT,
                 static_cast<const void*>(pointers.data())));
}

std::vector<std::string> File::read_texts(const std::string& path) const {
  const Handle opened(H5Dopen2(handle_.id(), path.c_str(), H5P_DEFAULT));
  std::vector<char*> pointers(element_count(Handle(H5Dget_space(opened.id()))));
  if (pointers.empty()) return {};
  check(H5Dread(opened.id(), text_type().id(), H5S_ALL, H5S_ALL, H5P_DEFAULT,
                static_cast<void*>(pointers.data())));
  std::vector<std::string> texts;
  texts.reserve(pointers.size());
  for (char* text : pointers) texts.push_back(take_text(text));
  return texts;
}

void File::create_group(const std::string& path) const {
  const Handle properties(H5Pcreate(H5P_GROUP_CREATE));
  check(H5Pset_link_creation_order(properties.id(), H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED));
  Handle(H5Gcreate2(handle_.id(), path.c_str(), link_list().id(), properties.id(), H5P_DEFAULT))
      .close();
}

void File::write_table(const std::string& path, const Table& table) const {
  using Type = Table::Column::Type;
  create_group(path);
  for (const Table::Column& column : table.columns()) {
    const std::string name = path + "/" + column.name;
    if (column.type == Type::text) {
      write_texts(name, column.texts);
    } else {
      write(name, column.type == Type::integer ? Element::integer : Element::real, column.numbers);
    }
  }
}

void initialize() {
  H5dont_atexit();
  H5open();
}

std::string library_version() {
  return fmt::format("{}.{}.{}", H5_VERS_MAJOR, H5_VERS_MINOR, H5_VERS_RELEASE);
}

}  // namespace phaseline::hdf5
