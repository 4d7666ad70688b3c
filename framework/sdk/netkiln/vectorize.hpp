#pragma once

#include <exception>
#include <netkiln/shape.hpp>

namespace netkiln {

enum class VectorUnit { baseline, avx2, avx512 };

/// The widest vectors that oneDNN uses here, so ONEDNN_MAX_CPU_ISA limits every loop alike.
VectorUnit vector_unit();

namespace detail {

#if defined(__x86_64__)
template <class Loops>
[[gnu::target("avx512f,avx512vl,avx512bw,avx512dq"), gnu::flatten]] void with_avx512(Loops loops) {
  loops();
}

template <class Loops>
[[gnu::target("avx2"), gnu::flatten]] void with_avx2(Loops loops) {
  loops();
}
#endif

/// An exception that left an `omp simd` loop would end the program, so it is carried out by hand.
/// Where `body` cannot throw, the compiler drops all of that.
template <class Body>
[[gnu::always_inline]] inline void simd_loop(Index count, const Body& body) {
  std::exception_ptr failure;
  const auto guarded = [&body, &failure](Index i) {
    try {
      body(i);
    } catch (...) {
      failure = std::current_exception();
    }
  };
#pragma omp simd
  for (Index i = 0; i < count; ++i) {
    guarded(i);
  }
  if (failure) {
    std::rethrow_exception(failure);
  }
}

}  // namespace detail

/// Runs `loops` as compiled for this CPU's widest vectors. Capture by value.
template <class Loops>
void vectorized(Loops loops) {
#if defined(__x86_64__)
  switch (vector_unit()) {
    case VectorUnit::avx512:
      return detail::with_avx512(loops);
    case VectorUnit::avx2:
      return detail::with_avx2(loops);
    case VectorUnit::baseline:
      break;
  }
#endif
  loops();
}

/// Calls `body(i)` for i in [0, count) in vector lanes: no call may depend on another.
template <class Body>
void for_each_index(Index count, Body body) {
  vectorized([count, body] {
    const Body local = body;
    detail::simd_loop(count, local);
  });
}

}  // namespace netkiln
