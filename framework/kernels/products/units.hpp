#pragma once

#include <immintrin.h>

#include <netkiln/shape.hpp>

// What the kernels need of an instruction set. A kernel is written once, as a lambda that `run`
// compiles for that set. Vectors pass by reference, since the lambda itself has no set.
// `multiply_add` is assembly because the compiler, left to order it, runs out of registers.

namespace netkiln::products {

struct Avx2 {
  using Lanes = __m256;
  static constexpr Index lanes = 8;
  /// Blocks of the product that fill the sixteen registers.
  static constexpr int panel_vectors = 2;
  static constexpr Index panel_depth = 512;
  static constexpr int dot_rows = 3;

  template <class Kernel>
  [[gnu::target("avx2,fma"), gnu::flatten, gnu::noinline]] static void run(const Kernel& kernel) {
    kernel();
  }
  [[gnu::target("avx2")]] static void load(Lanes& to, const float* from) {
    to = _mm256_loadu_ps(from);
  }
  /// The lanes from `count` on become zero.
  [[gnu::target("avx2")]] static void load(Lanes& to, const float* from, Index count) {
    to = _mm256_maskload_ps(from, _mm256_cmpgt_epi32(_mm256_set1_epi32(static_cast<int>(count)),
                                                     _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7)));
  }
  [[gnu::target("avx2")]] static void broadcast(Lanes& to, const float* from) {
    to = _mm256_set1_ps(*from);
  }
  [[gnu::target("avx2")]] static void store(const Lanes& from, float* to) {
    _mm256_storeu_ps(to, from);
  }
  /// A masked store would be slower than this on AMD's cores.
  [[gnu::target("avx2")]] static void store(const Lanes& from, float* to, Index count) {
    const Lanes values = from;
    for (Index lane = 0; lane < count; ++lane) {
      to[lane] = values[lane];
    }
  }
  [[gnu::target("avx2,fma")]] static void multiply_add(Lanes& sum, const Lanes& left,
                                                       const Lanes& right) {
    asm volatile("vfmadd231ps %2, %1, %0" : "+x"(sum) : "x"(left), "x"(right));
  }
  /// Each vector's sum over its lanes.
  [[gnu::target("avx2")]] static __m128 totals(const Lanes& a, const Lanes& b, const Lanes& c,
                                               const Lanes& d) {
    const Lanes ab = _mm256_unpacklo_ps(a, b) + _mm256_unpackhi_ps(a, b);
    const Lanes cd = _mm256_unpacklo_ps(c, d) + _mm256_unpackhi_ps(c, d);
    const Lanes halves = _mm256_shuffle_ps(ab, cd, 0x44) + _mm256_shuffle_ps(ab, cd, 0xEE);
    return _mm256_castps256_ps128(halves) + _mm256_extractf128_ps(halves, 1);
  }
};

struct Avx512 {
  using Lanes = __m512;
  static constexpr Index lanes = 16;
  static constexpr int panel_vectors = 4;
  static constexpr Index panel_depth = 256;
  static constexpr int dot_rows = 5;

  template <class Kernel>
  [[gnu::target("avx512f,avx512vl,avx512dq"), gnu::flatten, gnu::noinline]] static void run(
      const Kernel& kernel) {
    kernel();
  }
  static __mmask16 first_lanes(Index count) { return static_cast<__mmask16>((1U << count) - 1); }
  [[gnu::target("avx512f")]] static void load(Lanes& to, const float* from) {
    to = _mm512_loadu_ps(from);
  }
  [[gnu::target("avx512f")]] static void load(Lanes& to, const float* from, Index count) {
    to = _mm512_maskz_loadu_ps(first_lanes(count), from);
  }
  [[gnu::target("avx512f")]] static void broadcast(Lanes& to, const float* from) {
    to = _mm512_set1_ps(*from);
  }
  [[gnu::target("avx512f")]] static void store(const Lanes& from, float* to) {
    _mm512_storeu_ps(to, from);
  }
  [[gnu::target("avx512f")]] static void store(const Lanes& from, float* to, Index count) {
    _mm512_mask_storeu_ps(to, first_lanes(count), from);
  }
  [[gnu::target("avx512f")]] static void multiply_add(Lanes& sum, const Lanes& left,
                                                      const Lanes& right) {
    asm volatile("vfmadd231ps %2, %1, %0" : "+v"(sum) : "v"(left), "v"(right));
  }
  [[gnu::target("avx512f,avx512dq")]] static __m128 totals(const Lanes& a, const Lanes& b,
                                                           const Lanes& c, const Lanes& d) {
    return Avx2::totals(folded(a), folded(b), folded(c), folded(d));
  }

 private:
  [[gnu::target("avx512f,avx512dq")]] static __m256 folded(const Lanes& values) {
    return _mm512_extractf32x8_ps(values, 0) + _mm512_extractf32x8_ps(values, 1);
  }
};

/// Each lane of a factor holds two bf16 numbers, and both products go into the lane's f32 sum.
struct Avx512Bf16 : Avx512 {
  template <class Kernel>
  [[gnu::target("avx512f,avx512vl,avx512dq,avx512bf16"), gnu::flatten, gnu::noinline]] static void
  run(const Kernel& kernel) {
    kernel();
  }
  [[gnu::target("avx512f,avx512bf16")]] static void multiply_add(Lanes& sum, const Lanes& left,
                                                                 const Lanes& right) {
    asm volatile("vdpbf16ps %2, %1, %0" : "+v"(sum) : "v"(left), "v"(right));
  }
};

/// Calls `work.operator()<count>()`, for a `count` from 1 to `most` that is known only at run time.
template <int most, class Work>
void with_constant(Index count, const Work& work) {
  if constexpr (most > 1) {
    if (count < most) {
      with_constant<most - 1>(count, work);
      return;
    }
  }
  work.template operator()<most>();
}

}  // namespace netkiln::products
