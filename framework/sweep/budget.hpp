#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "sweep/sweep_folder.hpp"

namespace netkiln {

/// The time at which a sweep's runs save a checkpoint and stop. It decides nothing else.
class Budget {
 public:
  /// One that is never spent.
  Budget() = default;
  /// From now, for a text such as "10m" or "1h30m". Empty text gives no limit. Throws InputError.
  explicit Budget(const std::string& text);

  bool is_spent() const { return end_ && std::chrono::system_clock::now() >= *end_; }

  /// For a cluster's tasks, which keep to the budget of the last command that submitted any.
  void save(const SweepFolder& folder) const;
  static Budget saved(const SweepFolder& folder);

 private:
  std::optional<std::chrono::system_clock::time_point> end_;
};

}  // namespace netkiln
