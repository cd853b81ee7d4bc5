#pragma once

#include <cstring>

#include "core/vector.hpp"

// Four doubles in a register, for shuffles that compilers do not find by themselves.
namespace phaseline {

using Quad = double __attribute__((vector_size(32)));

inline Quad load(const double* from) {
  Quad quad;
  std::memcpy(&quad, from, sizeof quad);
  return quad;
}

inline void store(Quad quad, double* to) { std::memcpy(to, &quad, sizeof quad); }

inline Quad reversed(Quad a) { return __builtin_shufflevector(a, a, 3, 2, 1, 0); }

inline void transpose(Quad& a, Quad& b, Quad& c, Quad& d) {
  const Quad even_ab = __builtin_shufflevector(a, b, 0, 4, 2, 6);
  const Quad odd_ab = __builtin_shufflevector(a, b, 1, 5, 3, 7);
  const Quad even_cd = __builtin_shufflevector(c, d, 0, 4, 2, 6);
  const Quad odd_cd = __builtin_shufflevector(c, d, 1, 5, 3, 7);
  a = __builtin_shufflevector(even_ab, even_cd, 0, 1, 4, 5);
  b = __builtin_shufflevector(odd_ab, odd_cd, 0, 1, 4, 5);
  c = __builtin_shufflevector(even_ab, even_cd, 2, 3, 6, 7);
  d = __builtin_shufflevector(odd_ab, odd_cd, 2, 3, 6, 7);
}

// These see a Quad as two complex numbers.
inline Quad twice(Complex z) { return Quad{z.real(), z.imag(), z.real(), z.imag()}; }
inline Quad conjugate(Quad a) { return a * Quad{1, -1, 1, -1}; }
inline Quad times(Quad a, Quad b) {
  const Quad crossed =
      __builtin_shufflevector(a, a, 1, 0, 3, 2) * __builtin_shufflevector(b, b, 1, 1, 3, 3);
  return a * __builtin_shufflevector(b, b, 0, 0, 2, 2) - conjugate(crossed);
}

/// out = combine(a, b), entry by entry, for `count` complex numbers. `out` can be `a`.
template <class Combine>
void combine_complex(const double* a, const double* b, double* out, Index count, Combine combine) {
  Index i = 0;
  for (; i + 4 <= 2 * count; i += 4) store(combine(load(a + i), load(b + i)), out + i);
  if (i == 2 * count) return;
  const Quad last = combine(Quad{a[i], a[i + 1]}, Quad{b[i], b[i + 1]});
  out[i] = last[0];
  out[i + 1] = last[1];
}

/// out = scale conj(shift in), which is its own adjoint.
inline void reflect(const double* in, const Complex* shifts, double* out, Index count,
                    double scale = 1) {
  const Quad factor{scale, -scale, scale, -scale};
  combine_complex(in, reinterpret_cast<const double*>(shifts), out, count,
                  [factor](Quad z, Quad shift) { return factor * times(z, shift); });
}

/// Makhoul's (1980) order, in which a DCT is a DFT: the even entries, then the odd ones backwards.
/// With `Swapped`, for an even length, the odd entries and then the even ones backwards.
template <bool Swapped = false>
void to_makhoul_order(const double* in, double* out, Index length) {
  Index i = 0;
  for (; 2 * i + 8 <= length; i += 4) {
    const Quad low = load(in + 2 * i);
    const Quad high = load(in + 2 * i + 4);
    const Quad even = __builtin_shufflevector(low, high, 0, 2, 4, 6);
    const Quad odd = __builtin_shufflevector(low, high, 1, 3, 5, 7);
    store(Swapped ? odd : even, out + i);
    store(reversed(Swapped ? even : odd), out + length - 4 - i);
  }
  for (Index j = 2 * i; j < length; ++j)
    out[(j % 2 == 1) == Swapped ? j / 2 : length - 1 - j / 2] = in[j];
}

template <bool Swapped = false>
void from_makhoul_order(const double* in, double* out, Index length) {
  Index i = 0;
  for (; 2 * i + 8 <= length; i += 4) {
    const Quad front = load(in + i);
    const Quad back = reversed(load(in + length - 4 - i));
    const Quad even = Swapped ? back : front;
    const Quad odd = Swapped ? front : back;
    store(__builtin_shufflevector(even, odd, 0, 4, 1, 5), out + 2 * i);
    store(__builtin_shufflevector(even, odd, 2, 6, 3, 7), out + 2 * i + 4);
  }
  for (Index j = 2 * i; j < length; ++j)
    out[j] = in[(j % 2 == 1) == Swapped ? j / 2 : length - 1 - j / 2];
}

}  // namespace phaseline
