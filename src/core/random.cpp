#include "core/random.hpp"

#ifdef __AVX2__
#include <immintrin.h>
#endif

#include <bit>
#include <cmath>
#include <cstring>
#include <numbers>

#include "core/philox.hpp"

namespace phaseline {
namespace {

using std::uint64_t;

constexpr int chunk_size = 64;
constexpr int chunk_blocks = chunk_size / 4;
constexpr uint64_t low_word = 0xFFFFFFFF;
using Chunk = std::array<uint64_t, chunk_size>;

/// A chunk's blocks side by side, enough to hide the latency of the multiplications.
struct Pack {
  using Register = uint64_t __attribute__((vector_size(32)));
  std::array<Register, chunk_blocks / 4> parts;

  template <class Part>
  static Pack of(Part part) {
    return {{part(0), part(1), part(2), part(3)}};
  }
  static Pack all(uint64_t value) {
    return of([&](int) { return Register{} + value; });
  }
  Pack operator>>(int bits) const {
    return of([&](int i) { return parts[i] >> bits; });
  }
  Pack operator^(const Pack& other) const {
    return of([&](int i) { return parts[i] ^ other.parts[i]; });
  }
  Pack operator^(uint64_t value) const {
    return of([&](int i) { return parts[i] ^ value; });
  }
};

Pack multiply_low_words(const Pack& pack, std::uint32_t factor) {
  return Pack::of([&](int i) {
#ifdef __AVX2__
    // GCC does not find this instruction from the portable form.
    return std::bit_cast<Pack::Register>(
        _mm256_mul_epu32(std::bit_cast<__m256i>(pack.parts[i]), _mm256_set1_epi64x(factor)));
#else
    return (pack.parts[i] & low_word) * factor;
#endif
  });
}

/// Word w of the chunk's block b lands at 16 w + b.
[[gnu::flatten]] void generate(uint64_t key, uint64_t prefix, uint64_t chunk, Chunk& words) {
  const uint64_t first = chunk * chunk_blocks;
  const Pack index =
      Pack::of([&](uint64_t i) { return Pack::Register{0, 1, 2, 3} + (first + 4 * i); });
  const auto out = philox<Pack>(
      {index, Pack::all(first >> 32), Pack::all(prefix), Pack::all(prefix >> 32)}, key);
  for (std::size_t i = 0; i < chunk_blocks; ++i) {
    const Pack::Register four = out[i / 4].parts[i % 4] & low_word;
    std::memcpy(&words[4 * i], &four, sizeof four);
  }
}

/// (word + 1/2) / 2^32, by bit operations that vectorise.
double unit_interval(uint64_t word) {
  return std::bit_cast<double>(std::bit_cast<uint64_t>(1.0) | word << 20 | 1U << 19) - 1;
}

double with_sign_bit(double value, uint64_t bits) {
  return std::bit_cast<double>(std::bit_cast<uint64_t>(value) ^ bits << 63);
}

template <std::size_t Terms>
double polynomial(double x, const std::array<double, Terms>& highest_first) {
  double sum = highest_first[0];
#pragma GCC unroll 16
  for (std::size_t i = 1; i < Terms; ++i) sum = sum * x + highest_first[i];
  return sum;
}

// The C library's log, sin and cos do not vectorise. These series are good to 1e-13.
double logarithm(double x) {
  constexpr uint64_t one = std::bit_cast<uint64_t>(1.0);
  constexpr uint64_t lowest = std::bit_cast<uint64_t>(1 / std::numbers::sqrt2);
  constexpr uint64_t fraction = (uint64_t{1} << 52) - 1;
  const uint64_t shifted = std::bit_cast<uint64_t>(x) + (one - lowest);
  const double exponent =
      std::bit_cast<double>(shifted >> 52 | std::bit_cast<uint64_t>(0x1p52)) - (0x1p52 + 1023);
  const auto mantissa = std::bit_cast<double>((shifted & fraction) + lowest);
  const double f = (mantissa - 1) / (mantissa + 1);
  constexpr std::array series{2. / 15, 2. / 13, 2. / 11, 2. / 9, 2. / 7, 2. / 5, 2. / 3, 2.};
  return exponent * std::numbers::ln2 + f * polynomial(f * f, series);
}

/// Box and Muller (1958). Entries i and i + 32 are a pair.
[[gnu::noinline, gnu::flatten]] void box_muller(const Chunk& words, double deviation,
                                                double* __restrict out) {
  constexpr int pairs = chunk_size / 2;
  constexpr std::array sine_series{1. / 6227020800, -1. / 39916800, 1. / 362880, -1. / 5040,
                                   1. / 120,        -1. / 6,        1.};
  constexpr std::array cosine_series{-1. / 87178291200, 1. / 479001600, -1. / 3628800, 1. / 40320,
                                     -1. / 720,         1. / 24,        -.5,           1.};
  std::array<double, pairs> radius;
  for (int i = 0; i < pairs; ++i) radius[i] = -logarithm(unit_interval(words[i]));
  for (int i = 0; i < pairs; ++i) {
    // Thirty bits give an angle from the diagonal of a quadrant, and two pick the quadrant.
    const uint64_t word = words[pairs + i];
    const double angle =
        (unit_interval((word & ~uint64_t{3}) | 2) - (0.5 + 0x1p-33)) * (std::numbers::pi / 2);
    const double sine = angle * polynomial(angle * angle, sine_series);
    const double cosine = polynomial(angle * angle, cosine_series);
    const double length = deviation * std::sqrt(radius[i]);
    out[i] = with_sign_bit(length * (cosine - sine), word);
    out[pairs + i] = with_sign_bit(length * (cosine + sine), word >> 1);
  }
}

}  // namespace

Stream Stream::fork(Index label) const {
  // A key of its own keeps these blocks apart from the stream's entries.
  const auto bits = static_cast<uint64_t>(label);
  const auto out = philox<uint64_t>({bits, bits >> 32, prefix_, prefix_ >> 32}, ~key_);
  return {out[0] << 32 | (out[1] & low_word), out[2] << 32 | (out[3] & low_word)};
}

Stream Stream::fork(std::string_view label) const {
  uint64_t hash = 0xCBF29CE484222325;  // FNV-1a, since std::hash differs between libraries
  for (const char letter : label) {
    hash = (hash ^ static_cast<unsigned char>(letter)) * 0x100000001B3;
  }
  return fork(static_cast<Index>(hash));
}

template <class T, class Transform>
void Stream::fill(Index first, std::span<T> out, Transform transform) const {
  Chunk words;
  std::array<T, chunk_size> partial;
  while (!out.empty()) {
    const Index skipped = first % chunk_size;
    const Index count = std::min(chunk_size - skipped, std::ssize(out));
    generate(key_, prefix_, first / chunk_size, words);
    transform(words, count == chunk_size ? out.data() : partial.data());
    if (count < chunk_size) std::copy_n(partial.begin() + skipped, count, out.begin());
    first += count;
    out = out.subspan(count);
  }
}

void Stream::words(Index first, std::span<std::uint32_t> out) const {
  fill(first, out, [](const Chunk& words, std::uint32_t* values) {
    for (int i = 0; i < chunk_size; ++i) values[i] = static_cast<std::uint32_t>(words[i]);
  });
}

void Stream::uniform(Index first, std::span<double> out) const {
  fill(first, out, [](const Chunk& words, double* values) {
    for (int i = 0; i < chunk_size; ++i) values[i] = unit_interval(words[i]);
  });
}

void Stream::normal(Index first, std::span<double> out, double deviation) const {
  fill(first, out,
       [deviation](const Chunk& words, double* values) { box_muller(words, deviation, values); });
}

void Stream::signs(Index first, std::span<double> out, double magnitude) const {
  fill(first, out, [magnitude](const Chunk& words, double* values) {
    for (int i = 0; i < chunk_size; ++i) values[i] = with_sign_bit(magnitude, words[i]);
  });
}

void Stream::student_t(Index first, std::span<double> out, double dof, double scale) const {
  // Bailey (1994): a normal pair with its radius remapped, which needs no rejection.
  const Stream partner = fork("partner");
  normal(first, out);
  std::array<double, std::size_t{8} * chunk_size> others;
  for (Index done = 0; done < std::ssize(out); done += std::ssize(others)) {
    const Index count = std::min(std::ssize(others), std::ssize(out) - done);
    partner.normal(first + done, std::span(others).first(count));
    for (Index i = 0; i < count; ++i) {
      double& value = out[done + i];
      const double stretch = std::fma(value, value, others[i] * others[i]) / dof;
      value *= scale * std::sqrt(std::expm1(stretch) / stretch);
    }
  }
}

}  // namespace phaseline
