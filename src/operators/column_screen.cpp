#include "operators/column_screen.hpp"

#ifdef __AVX2__
#include <immintrin.h>
#endif

#include <bit>

namespace phaseline {
namespace {

/// Every vector is scaled to this length, so entries fit 16 bits, and their products' sums 32.
constexpr double rounded_length = 32000;
constexpr Index lanes = 16;
constexpr Index together = 4;

Index round_up(Index count, Index multiple) { return (count + multiple - 1) / multiple * multiple; }

/// Up to this height, the sums of bytes times words fit too.
constexpr Index tallest_in_bytes = 250'000;

template <class Integer>
void round_in_units(std::span<const double> vector, double unit, Integer* out) {
  const double factor = unit > 0 ? 1 / unit : 0;
  const double* entries = vector.data();
#pragma omp simd
  for (std::size_t i = 0; i < vector.size(); ++i) {
    // The offset makes truncation round to the nearest.
    out[i] = static_cast<Integer>(static_cast<std::int32_t>(entries[i] * factor + 32768.5) - 32768);
  }
}

using Sums = std::int32_t __attribute__((vector_size(32)));

#ifdef __AVX2__
__m256i load_words(const std::int16_t* words) {
  __m256i loaded = _mm256_load_si256(reinterpret_cast<const __m256i*>(words));
  asm("" : "+x"(loaded));  // or GCC loads it again for each use, and waits on that
  return loaded;
}

__m256i load_words(const std::int8_t* bytes) {
  return _mm256_cvtepi8_epi16(_mm_load_si128(reinterpret_cast<const __m128i*>(bytes)));
}

Sums add_pairs_of_products(__m256i a, __m256i b) {
  return std::bit_cast<Sums>(_mm256_madd_epi16(a, b));
}
#else
auto load_words(const auto* words) { return words; }

Sums add_pairs_of_products(const auto* a, const std::int16_t* b) {
  Sums sums;
  for (Index i = 0; i < lanes / 2; ++i) sums[i] = a[i] * b[i] + a[i + lanes / 2] * b[i + lanes / 2];
  return sums;
}
#endif

/// Entry 4 j + i is column i times vector j.
template <std::size_t Vectors>
auto word_products(auto columns, std::array<std::int16_t*, Vectors> vectors, Index height) {
  std::array<Sums, together * Vectors> parts{};
  for (Index row = 0; row < height; row += lanes) {
    const auto first = load_words(vectors.front() + row);
    const auto last = load_words(vectors.back() + row);
#pragma GCC unroll 4
    for (Index i = 0; i < together; ++i) {
      const auto column = load_words(columns[i] + row);
      parts[i] += add_pairs_of_products(column, first);
      if constexpr (Vectors == 2) parts[together + i] += add_pairs_of_products(column, last);
    }
  }
  std::array<std::int32_t, together * Vectors> sums;
#pragma GCC unroll 8
  for (std::size_t pair = 0; pair < sums.size(); ++pair) {
    const Sums halves =
        parts[pair] + __builtin_shufflevector(parts[pair], parts[pair], 4, 5, 6, 7, 0, 1, 2, 3);
    sums[pair] = (halves[0] + halves[1]) + (halves[2] + halves[3]);
  }
  return sums;
}

/// `at` of first, first + 1, ..., where the last before `end` stands in for those past it.
template <std::size_t Count>
auto run_of(Index first, Index end, auto at) {
  std::array<decltype(at(0)), Count> run;
  for (auto& words : run) words = at(std::min(first++, end - 1));
  return run;
}

/// The starts of the groups of four, in the other direction than last time: what was read last is
/// still in the cache.
std::vector<Index> back_and_forth(Index count, bool& backwards) {
  std::vector<Index> starts(round_up(count, together) / together);
  for (Index i = 0; i < std::ssize(starts); ++i)
    starts[i] = together * (backwards ? std::ssize(starts) - 1 - i : i);
  // A few columns in between leave most of the cache as it was.
  if (count > 16 * together) backwards = !backwards;
  return starts;
}

/// Side by side, since one sum alone waits on its own additions.
std::array<double, together> four_products(const double* a, const double* b, const double* c,
                                           const double* d, std::span<const double> r) {
  double first = 0;
  double second = 0;
  double third = 0;
  double fourth = 0;
#pragma omp simd reduction(+ : first, second, third, fourth)
  for (std::size_t i = 0; i < r.size(); ++i) {
    first += a[i] * r[i];
    second += b[i] * r[i];
    third += c[i] * r[i];
    fourth += d[i] * r[i];
  }
  return {first, second, third, fourth};
}

}  // namespace

ColumnScreen::ColumnScreen(const Operator& A, Rounding rounding)
    : columns_(view(A.plain_columns(), A.range().size)),
      height_(round_up(columns_.rows(), lanes)),
      in_bytes_(rounding == Rounding::bytes && height_ <= tallest_in_bytes),
      rounded_(height_ * columns_.cols() / (in_bytes_ ? 8 : 4)),
      rounded_r_(height_ / 4),
      lengths_(columns_.cols()),
      units_(columns_.cols()),
      estimates_(columns_.cols()) {
  for (Index j = 0; j < columns_.cols(); ++j) {
    const std::span column = A.plain_columns().subspan(j * columns_.rows(), columns_.rows());
    lengths_[j] = view(column).norm();
    units_[j] =
        in_bytes_ ? view(column).lpNorm<Eigen::Infinity>() / 127 : lengths_[j] / rounded_length;
    in_bytes_ ? round_in_units(column, units_[j], rounded<std::int8_t>(j))
              : round_in_units(column, units_[j], rounded<std::int16_t>(j));
  }
  // Rounding moves a vector by at most this many of its units.
  const double moved = 0.501 * std::sqrt(columns_.rows());
  errors_ = moved * units_ + (lengths_ + moved * units_) * (moved / rounded_length);
}

void ColumnScreen::scale_columns(std::span<const double> factors) {
  factors_ = factors;
  for (Eigen::ArrayXd* values : {&lengths_, &units_, &errors_}) *values *= view(factors).array();
}

void ColumnScreen::correlate(std::span<const Index> places, std::span<const double> r,
                             std::span<double> out, std::span<double> image) const {
  for (const Index first : back_and_forth(std::ssize(places), correlates_backwards_)) {
    const Index count = std::min(together, std::ssize(places) - first);
    const auto column = [&](Index i) {
      return &columns_.coeffRef(0, places[first + std::min(i, count - 1)]);
    };
    const double* a = column(0);
    const double* b = column(1);
    const double* c = column(2);
    const double* d = column(3);
    std::array sums = four_products(a, b, c, d, r);
    for (Index i = 0; i < count; ++i) {
      const double factor = factors_.empty() ? 1 : factors_[places[first + i]];
      sums[i] = factor * (out[places[first + i]] = factor * sums[i]);
    }
    std::fill(sums.begin() + count, sums.end(), 0);
#pragma omp simd
    for (std::size_t i = 0; i < image.size(); ++i)
      image[i] += (sums[0] * a[i] + sums[1] * b[i]) + (sums[2] * c[i] + sums[3] * d[i]);
  }
}

void ColumnScreen::extend_cosines(std::span<const Index> places, Index first_new,
                                  Eigen::MatrixXf& cosines) const {
  const auto at = [&](Index i) { return rounded<std::int16_t>(places[i]); };
  const Index count = std::ssize(places);
  // A band of new columns stays in the second cache while all others pass by.
  const Index band = 2 * std::max<Index>(1, (1 << 16) / height_);
  for (Index start = first_new; start < count; start += band) {
    const Index end = std::min(start + band, count);
    for (Index i = 0; i < end; i += together) {
      for (Index j = std::max(start, i); j < end; j += 2) {
        const auto sums =
            word_products(run_of<together>(i, count, at), run_of<2>(j, count, at), height_);
        for (Index pair = 0; pair < std::ssize(sums); ++pair) {
          const Index row = std::min(i + pair % together, count - 1);
          const Index column = std::min(j + pair / together, count - 1);
          cosines(row, column) = cosines(column, row) =
              static_cast<float>(sums[pair] * (1 / (rounded_length * rounded_length)));
        }
      }
    }
  }
}

template <class Integer>
void ColumnScreen::multiply_rounded() {
  const Index N = columns_.cols();
  const std::array r{as_entries<std::int16_t>(rounded_r_.span()).data()};
  for (const Index first : back_and_forth(N, backwards_)) {
    const auto products = word_products(
        run_of<together>(first, N, [this](Index j) { return rounded<Integer>(j); }), r, height_);
    for (Index i = 0; i < together && first + i < N; ++i) estimates_[first + i] = products[i];
  }
}

void ColumnScreen::pass(std::span<const double> r) {
  r_length_ = view(r).norm();
  round_in_units(r, r_length_ / rounded_length, as_entries<std::int16_t>(rounded_r_.span()).data());
  in_bytes_ ? multiply_rounded<std::int8_t>() : multiply_rounded<std::int16_t>();
  estimates_ *= units_ * (r_length_ / rounded_length);
}

}  // namespace phaseline
