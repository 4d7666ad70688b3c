#include "engine/activity.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <stdexcept>

#include "support/text.hpp"

namespace netkiln {
namespace {

double seconds_in(const Activity& activity) {
  double seconds = 0;
  for (const Activity::Tally& tally : activity.tallies) {
    seconds += tally.seconds;
  }
  return seconds;
}

std::string kernels_in(const Activity& activity) {
  std::set<std::string> names;
  for (const Activity::Tally& tally : activity.tallies) {
    names.insert(tally.kernels.begin(), tally.kernels.end());
  }
  std::string text;
  for (const std::string& name : names) {
    text += text.empty() ? "" : ", ";
    text += name;
  }
  return text;
}

}  // namespace

void Activity::fail(const std::string& cause) const {
  kernels::record(nullptr);
  throw std::runtime_error(fmt::format("{} failed ({}): {}", subject, phase, cause));
}

Activity& Profile::activity(const std::string& subject, const std::string& phase,
                            double flops_per_row) {
  Activity*& known = by_name_[{subject, phase}];
  if (known == nullptr) {
    known = &activities_.emplace_back(Activity{subject, phase, 0});
  }
  known->flops_per_row += flops_per_row;
  return *known;
}

void Profile::start(int workers) {
  for (Activity& activity : activities_) {
    activity.tallies.assign(workers, {});
  }
}

std::string Profile::report(Index steps, Index rows) const {
  const auto microseconds_a_step = [steps](double seconds) {
    return fmt::format("{:.1f}", 1e6 * seconds / static_cast<double>(std::max<Index>(steps, 1)));
  };
  double total = 0;
  for (const Activity& activity : activities_) {
    total += seconds_in(activity);
  }
  std::vector<std::vector<std::string>> table{
      {"part", "phase", "µs a step", "share", "GFLOP/s a core", "kernels"}};
  for (const Activity& activity : activities_) {
    if (const double seconds = seconds_in(activity); seconds > 0) {
      const double rate = activity.flops_per_row * static_cast<double>(rows) / seconds / 1e9;
      table.push_back({activity.subject, activity.phase, microseconds_a_step(seconds),
                       fmt::format("{:.1f}%", 100 * seconds / total),
                       rate > 0 ? fmt::format("{:.1f}", rate) : "", kernels_in(activity)});
    }
  }
  table.push_back({"all threads together", "", microseconds_a_step(total), "", "", ""});
  return format_table(table, "llrrrl") + fmt::format("steps profiled: {}\n", with_commas(steps));
}

}  // namespace netkiln
