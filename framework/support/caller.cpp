#include "support/caller.hpp"

#include <utility>

namespace netkiln {
namespace {

thread_local Caller* thread_caller = nullptr;

locale_t plain_locale() {
  static auto* const plain = newlocale(LC_ALL_MASK, "C", nullptr);
  return plain;
}

}  // namespace

Caller* current_caller() { return thread_caller; }

CallerScope::CallerScope(Caller* caller)
    : caller_before_(std::exchange(thread_caller, caller)),
      locale_before_(uselocale(plain_locale())) {}

CallerScope::~CallerScope() {
  uselocale(locale_before_);
  thread_caller = caller_before_;
}

}  // namespace netkiln
