#include "problems/problem.hpp"
#include "core/dense.hpp"
#include "formulas/levels.hpp"
#include "networks/generator.hpp"
#include "problems/row_file.hpp"

namespace phaseline {
namespace {

constexpr double largest = 2147483647;  // PETSc's 32-bit indices

}  // namespace

double Instance::error(const Vector& estimate) const {
  return distance(estimate, truth) / norm_or_one(truth);
}

void Instance::align(Vector& estimate) const {
  if (loss == Link::Loss::nothing) return;
  if (loss == Link::Loss::length) {
    if (const double length = norm(estimate); length > 0) scale(norm(truth) / length, estimate);
    return;
  }
  with_entry_type(truth.space().field, [&]<class Entry>(Entry) {
    auto entries = view(as_entries<Entry>(estimate.local()));
    Entry overlap = entries.dot(view(as_entries<Entry>(truth.local())));
    truth.space().group.sum(
        std::span(reinterpret_cast<double*>(&overlap), reals_per_entry(truth.space().field)));
    if (std::isnormal(std::abs(overlap))) entries *= overlap / std::abs(overlap);
  });
}

Vector support_of(const Vector& x) {
  Vector mask = x.clone();
  with_entry_type(mask.space().field, [&]<class Entry>(Entry) {
    for (Entry& entry : as_entries<Entry>(mask.local())) {
      std::fill_n(reinterpret_cast<double*>(&entry), reals_per_entry(mask.space().field),
                  entry != 0.0 ? 1 : 0);
    }
  });
  return mask;
}

void Instance::save(ArraySink& sink) const {
  sink.put("x", truth);
  sink.put("y", y);
  if (origin.generator != nullptr) {
    sink.put_shared("true_latent", origin.latent);
    origin.generator->save(sink);
  }
  if (const auto rows = A.chosen_rows()) sink.put_indices("rows", A.range(), *rows);
  constexpr Index most_reals = Index{1} << 27;
  if (has_columns && A.range().reals() * A.domain().size <= most_reals) {
    Buffer scratch;
    sink.put_matrix("A", A.range(), A.domain(), A.columns(scratch));
  }
}

const Declaration& Problem::declaration() {
  static const Declaration sizes = [] {
    Declaration all{
        "problem",
        "The sizes. Give N or shape, m or delta, and k or rho; an override of one replaces the "
        "other.",
        {Key::integer("N", "", {1, 1e15}, "Unknowns; at most 2^31 - 1 wherever vectors are drawn."),
         Key::of(Key::Type::shape, "shape",
                 "Sets N, and makes transforms two- or three-dimensional. Row-major."),
         Key::integer("m", "", {1, largest}, "Measurements."),
         Key::real("delta", "", {.low = 0, .excludes_low = true}, "Sets m to delta N, rounded."),
         Key::integer("k", "", {0, largest}, "Nonzero entries, at most N."),
         Key::real("rho", "", {.low = 0}, "Sets k to rho m, rounded."),
         Key::real("peak", "", {0, 1e100, true},
                   "The range of values for PSNR and SSIM; by default that of each true image.")}};
    std::ranges::copy(Levels::keys(), std::back_inserter(all.keys));
    return all;
  }();
  return sizes;
}

Problem::Problem(const Settings& settings)
    : operators_(settings),
      N_(settings.integer("problem.N")),
      m_(settings.integer("problem.m")),
      field_(field_of(settings, "signal.complex")),
      signal_(signals().make(settings)),
      link_(links().make(settings)),
      noise_(noises().make(settings)),
      noise_comes_first_(settings.is_on("link.after_noise")) {}

const Instance& Problem::draw(const Communicator& group, const TrialKey& trial) {
  if (instance_ && trial == drawn_ && !operator_traits().adapts) return *instance_;
  const Operator& A = draw_operator(group, trial);
  drawn_ = trial;
  return instance_.emplace(measure(A, trial));
}

const Operator& Problem::draw_operator(const Communicator& group, const TrialKey& trial) {
  instance_.reset();
  return operators_.draw(group, trial);
}

Instance Problem::measure(const Operator& A, const TrialKey& trial) const {
  Instance instance{A,
                    signal_->draw(A.domain(), signal_stream(trial), trial.number),
                    Vector(A.range().over(data_field())),
                    !operator_traits().limited,
                    link_->loses(),
                    signal_->origin(),
                    trial.stream().fork("solver")};
  std::optional<Vector> product;
  Vector& u = is_linear() ? instance.y : product.emplace(A.range());
  A.apply(instance.truth, u);
  observe(u.local(), A.range(), {0, 1}, trial.stream().fork("noise").fork(m_), instance.y.local());
  return instance;
}

void Problem::observe(std::span<double> u, const Space& range, Range members, const Stream& random,
                      std::span<double> y) const {
  if (noise_comes_first_) noise_->add_to(u, range, members, random);
  link_->apply(u, range.field, y);
  if (!noise_comes_first_)
    noise_->add_to(y, range.over(link_->output(range.field)), members, random);
}

NestedSupport Problem::draw_support(const Space& space, const TrialKey& trial) const {
  return nested_signal()->support(space, signal_stream(trial));
}

void Problem::sample(const Operator& A, const Stream& random, Range members, std::span<double> x,
                     std::span<double> y) const {
  signal_->sample(random.fork("signal"), members, x);
  std::vector<double> products(is_linear() ? 0 : members.count * A.range().reals());
  const std::span<double> u = is_linear() ? y : products;
  A.multiply_each(x, u, members.count);
  observe(u, A.range(), members, random.fork("noise"), y);
}

std::vector<Index> Problem::find_independent_members(const Stream& random, Index end,
                                                     Index max_count) const {
  struct DataSet {
    const RowFile* file;
    Stream random;
    std::vector<bool> is_used;
    std::vector<std::uint32_t> chosen_rows = {};
  };
  std::vector<DataSet> data_sets;
  for (const auto& [file, name] :
       {std::pair(signal_->get_row_file(), "signal"), std::pair(noise_->get_row_file(), "noise")}) {
    if (file == nullptr) continue;
    data_sets.push_back({file, random.fork(name), std::vector<bool>(file->count())});
    max_count = std::min(max_count, file->count());
  }
  constexpr Index block_size = 4096;
  std::vector<Index> members;
  for (Index member = 0; member < end && std::ssize(members) < max_count; ++member) {
    const Index offset = member % block_size;
    bool is_repeat = false;
    for (DataSet& data : data_sets) {
      if (offset == 0) data.chosen_rows = data.file->choose(data.random, {member, block_size});
      is_repeat = is_repeat || data.is_used[data.chosen_rows[offset]];
    }
    if (is_repeat) continue;
    for (DataSet& data : data_sets) data.is_used[data.chosen_rows[offset]] = true;
    members.push_back(member);
  }
  return members;
}

}  // namespace phaseline
