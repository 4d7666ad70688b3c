#include "kernels/arithmetic.hpp"

#include <cmath>
#include <netkiln/vectorize.hpp>

namespace netkiln::kernels {
namespace {

thread_local Arithmetic thread_arithmetic = Arithmetic::portable;

#if defined(__x86_64__)
constexpr std::uint64_t flush_bits = 0x8040;
std::uint64_t read_mode() { return __builtin_ia32_stmxcsr(); }
void write_mode(std::uint64_t bits) { __builtin_ia32_ldmxcsr(bits); }
#elif defined(__aarch64__)
constexpr std::uint64_t flush_bits = 1U << 24U;
std::uint64_t read_mode() {
  std::uint64_t bits = 0;
  asm volatile("mrs %0, fpcr" : "=r"(bits));
  return bits;
}
void write_mode(std::uint64_t bits) { asm volatile("msr fpcr, %0" : : "r"(bits)); }
#else
constexpr std::uint64_t flush_bits = 0;
std::uint64_t read_mode() { return 0; }
void write_mode(std::uint64_t /*bits*/) {}
#endif

}  // namespace

Arithmetic arithmetic() { return thread_arithmetic; }

ArithmeticScope::ArithmeticScope(Arithmetic wanted)
    : arithmetic_before_(thread_arithmetic), mode_before_(read_mode()) {
  thread_arithmetic = wanted;
  write_mode(wanted == Arithmetic::native ? mode_before_ | flush_bits : mode_before_ & ~flush_bits);
}

ArithmeticScope::~ArithmeticScope() {
  thread_arithmetic = arithmetic_before_;
  write_mode(mode_before_);
}

void clear_below(float least, std::span<float> values) {
  for_each_index(std::ssize(values), [least, values](Index i) {
    values[i] = std::abs(values[i]) < least ? 0.0F : values[i];
  });
}

}  // namespace netkiln::kernels
