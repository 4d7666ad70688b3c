#pragma once

#include <cstdint>
#include <span>

namespace netkiln {

enum class Arithmetic {
  /// The fastest kernels of this CPU, which also flushes denormal numbers to zero.
  native,
  /// Only kernels whose bits are the same everywhere. Denormal numbers are kept, since x86 and Arm
  /// disagree on which results to flush.
  portable
};

namespace kernels {

/// What the SDK's kernels obey in this thread. Outside any ArithmeticScope it is portable.
Arithmetic arithmetic();
inline bool is_native() { return arithmetic() == Arithmetic::native; }

/// Sets this thread's arithmetic and floating-point mode while it lives.
class ArithmeticScope {
 public:
  explicit ArithmeticScope(Arithmetic wanted);
  ArithmeticScope(const ArithmeticScope&) = delete;
  ArithmeticScope& operator=(const ArithmeticScope&) = delete;
  ~ArithmeticScope();

 private:
  Arithmetic arithmetic_before_;
  std::uint64_t mode_before_;
};

/// Denormal numbers are very slow, so portable arithmetic clears values that are heading for them.
void clear_below(float least, std::span<float> values);

}  // namespace kernels
}  // namespace netkiln
