// Prints the best f32 multiply-add rate, in GFLOP/s, that THREADS busy threads reach together.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <thread>
#include <vector>

namespace {

using Floats4 [[gnu::vector_size(16)]] = float;
using Floats8 [[gnu::vector_size(32)]] = float;
using Floats16 [[gnu::vector_size(64)]] = float;

constexpr long iterations = 20'000'000;
constexpr int trials = 15;

/// Runs enough independent chains to hide the instruction's latency, and returns the FLOPs done.
template <class Floats, int chains>
[[gnu::always_inline]] inline double multiply_add() {
  // Volatile, so that the compiler can neither foresee the result nor drop it.
  volatile float opaque = 0.5F;
  const Floats factor = Floats{} + opaque;
  Floats sums[chains];
#pragma GCC unroll 32
  for (int chain = 0; chain < chains; ++chain) {
    sums[chain] = Floats{} + opaque;
  }
  for (long i = 0; i < iterations; ++i) {
#pragma GCC unroll 32
    for (int chain = 0; chain < chains; ++chain) {
      sums[chain] = sums[chain] * factor + factor;
    }
  }
  constexpr int lanes = sizeof(Floats) / sizeof(float);
  Floats total{};
#pragma GCC unroll 32
  for (int chain = 0; chain < chains; ++chain) {
    total += sums[chain];
  }
  for (int lane = 0; lane < lanes; ++lane) {
    opaque = total[lane];
  }
  return 2.0 * lanes * chains * iterations;
}

#if defined(__x86_64__)
double portable() { return multiply_add<Floats4, 14>(); }
[[gnu::target("avx2,fma")]] double avx2() { return multiply_add<Floats8, 12>(); }
[[gnu::target("avx512f")]] double avx512() { return multiply_add<Floats16, 16>(); }
#else
double portable() { return multiply_add<Floats4, 24>(); }
#endif

struct Kernel {
  const char* name;
  double (*run)();
};

Kernel widest_kernel([[maybe_unused]] bool hold_to_avx2) {
#if defined(__x86_64__)
  if (!hold_to_avx2 && __builtin_cpu_supports("avx512f")) {
    return {"AVX-512", avx512};
  }
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    return {"AVX2", avx2};
  }
#endif
  return {"portable", portable};
}

double flops_per_second(const Kernel& kernel, int thread_count) {
  std::vector<double> flops(thread_count);
  std::vector<std::thread> threads;
  threads.reserve(thread_count);
  const auto start = std::chrono::steady_clock::now();
  for (double& done : flops) {
    threads.emplace_back([&done, &kernel] { done = kernel.run(); });
  }
  for (std::thread& thread : threads) {
    thread.join();
  }
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  return flops[0] * thread_count / elapsed.count();
}

}  // namespace

int main(int argc, char** argv) {
  const int threads = argc > 1 ? std::atoi(argv[1]) : 0;
  const bool hold_to_avx2 = argc == 3 && std::string_view(argv[2]) == "--avx2";
  if (threads < 1 || argc != (hold_to_avx2 ? 3 : 2)) {
    std::fputs("usage: fma_peak THREADS [--avx2]\n", stderr);
    return 2;
  }
  const Kernel kernel = widest_kernel(hold_to_avx2);
  double best = 0;
  for (int trial = 0; trial < trials; ++trial) {
    best = std::max(best, flops_per_second(kernel, threads));
  }
  std::printf("{\"vectors\": \"%s\", \"gflops\": %.1f}\n", kernel.name, best / 1e9);
}
