#pragma once

#include <netkiln/value.hpp>
#include <string>
#include <vector>

namespace netkiln {

/// The parameter that holds the name of a setting's variant.
inline constexpr const char* variant_key = "variant";

/// `sweep.variants`: named sets of overrides. All of these throw InputError.
class Variants {
 public:
  /// `written` is null if there are none.
  explicit Variants(const Value* written = nullptr);

  /// Takes a parameter `variant` out of the list, and keeps only the variants that it names.
  void choose(std::vector<Value>& parameters);

  /// Every setting with each chosen variant's name before its values.
  std::vector<Value> crossed_with(const std::vector<Value>& settings, Index seeds) const;

  /// What a setting changes: its variant's overrides, and then its own, which win.
  std::vector<Value> overrides_of(const Value& setting) const;

 private:
  const Value& named(const Value& name) const;

  Value all_ = Value::map();
  std::vector<std::string> chosen_;
};

}  // namespace netkiln
