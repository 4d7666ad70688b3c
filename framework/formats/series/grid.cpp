#include "formats/series/grid.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <netkiln/portable.hpp>
#include <numeric>
#include <unordered_map>
#include <unordered_set>

namespace netkiln {
namespace {

using GridUnit = TimeStep::Unit;

/// The mean of the shortest distances that are not rare. Longer ones are gaps.
double shortest_usual_distance(const ObservedTimes& times) {
  Index all = 0;
  for (const auto& entry : times.distances) {
    all += entry.second;
  }
  auto first = times.distances.begin();
  for (Index shorter = first->second; 10 * shorter <= all; shorter += first->second) {
    ++first;
  }
  double sum = 0;
  double count = 0;
  for (const auto& [distance, rows] : times.distances) {
    if (distance > first->first / 1.3 && distance < first->first * 1.3) {
      sum += distance * static_cast<double>(rows);
      count += static_cast<double>(rows);
    }
  }
  return sum / count;
}

/// The first or the last working day of each month moves by a few days.
std::optional<TimeStep> monthly_grid(const ObservedTimes& times, double distance) {
  const double months = std::round(distance / days_in_a_month);
  if (months < 1 || std::abs(distance - months * days_in_a_month) > 3) {
    return std::nullopt;
  }
  std::vector<double> days;
  std::vector<double> days_from_turn;
  for (const double time : times.different) {
    const auto [day, length] = day_of_month(time);
    days.push_back(day);
    days_from_turn.push_back(2 * day < length ? day : day - length);
  }
  const auto range = [](const std::vector<double>& values) {
    return std::ranges::max(values) - std::ranges::min(values);
  };
  const double drift = std::min(range(days), range(days_from_turn));
  const bool are_weeks = times.share_on({GridUnit::seconds, 7 * day_seconds}, 0.01) == 1 &&
                         times.distances.size() == 1 && drift > 0;
  if (are_weeks) {
    return std::nullopt;
  }
  // Series may each have a day of their own.
  if (drift > 7 && times.share_on({GridUnit::seconds, distance * day_seconds}, 0.002) > 0.9) {
    return std::nullopt;
  }
  const bool are_ends =
      std::ranges::all_of(days_from_turn, [](double day) { return day <= 0 && day > -4; }) &&
      std::ranges::count(days_from_turn, 0) > 0 && (range(days) > 0 || range(days_from_turn) == 0);
  return TimeStep{are_ends ? GridUnit::month_ends : GridUnit::months, months};
}

/// The roundest count of seconds that is about this one.
double round_seconds(double seconds) {
  for (const double unit : {7 * day_seconds, day_seconds, 3600.0, 300.0, 60.0, 1.0}) {
    if (const double whole = std::round(seconds / unit) * unit;
        std::abs(whole - seconds) <=
        (unit >= day_seconds ? 0.05 : 0.02) * std::min(seconds, 5 * unit)) {
      return whole;
    }
  }
  return std::max(std::round(seconds * 1000), 1.0) / 1000;
}

/// For each step of a day or a week: whether the rows avoid it by more than chance. A step that has
/// a row in few turns is closed, unless it has had one in the last three.
std::vector<bool> closed_steps(const std::vector<Index>& steps, Index cycle, double least_turns) {
  std::vector<Index> counts(cycle);
  std::vector<Index> recent(cycle);
  for (const Index step : steps) {
    ++counts[step % cycle];
    recent[step % cycle] += step > steps.back() - 3 * cycle ? 1 : 0;
  }
  const Index most = std::ranges::max(counts);
  std::vector<bool> closed(cycle);
  for (Index step = 0; step < cycle; ++step) {
    closed[step] = 10 * counts[step] <= most && recent[step] < 3;
  }
  const auto open = static_cast<double>(std::ranges::count(closed, false));
  const double turns =
      static_cast<double>(steps.back() - steps.front() + 1) / static_cast<double>(cycle);
  const double absent = std::max(1 - static_cast<double>(steps.size()) / (turns * open), 1e-3);
  const bool is_clear =
      turns >= least_turns && portable::pow(absent, turns) * static_cast<double>(cycle) < 0.02;
  return is_clear ? closed : std::vector<bool>(cycle);
}

void find_open_steps(const ObservedTimes& times, TimeStep& step) {
  const Index week = step.steps_in_week();
  if (week % 7 != 0 || week == 0 || step.size < 60) {
    return;
  }
  const Index day = week / 7;
  const double last = times.different.back();
  step.phase = std::fmod(std::round((last - std::floor(last)) * day_seconds), step.size);
  std::vector<Index> steps;
  for (const double time : times.different) {
    steps.push_back(step.count_at(time));
  }
  steps.erase(std::unique(steps.begin(), steps.end()), steps.end());
  const std::vector<bool> hours = closed_steps(steps, day, 2);
  const std::vector<bool> of_week = closed_steps(steps, week, 3);
  const auto is_weekend = [&](Index at) { return at % week >= 5 * day; };
  const bool skips_weekends = std::ranges::none_of(steps, is_weekend) &&
                              steps.back() / week > steps.front() / week &&
                              static_cast<double>(steps.size()) >=
                                  0.4 *
                                      static_cast<double>((steps.back() - steps.front()) *
                                                          std::ranges::count(hours, false)) /
                                      static_cast<double>(day);
  for (Index at = 0; at < week; ++at) {
    if (!hours[at % day] && !of_week[at] && !(skips_weekends && is_weekend(at))) {
      step.open.push_back(at);
    }
  }
  if (std::ssize(step.open) == week || step.open.empty()) {
    step = {step.unit, step.size};
  }
}

/// The share of the steps between the rows that have one.
double share_filled(const ObservedTimes& times, const TimeStep& step) {
  const std::vector<double>& all = times.different;
  return static_cast<double>(all.size()) / (step.steps_between(all.front(), all.back()) + 1);
}

}  // namespace

ObservedTimes::ObservedTimes(std::span<const double> times, std::span<const Index> starts,
                             bool dates)
    : are_dates(dates) {
  std::unordered_set<double> seen;
  std::unordered_map<double, Index> counts;
  for (std::size_t series = 0; series < starts.size(); ++series) {
    const Index end = series + 1 < starts.size() ? starts[series + 1] : std::ssize(times);
    double before = NAN;
    for (const double time : times.subspan(starts[series], end - starts[series])) {
      if (!std::isnan(time)) {
        seen.insert(time);
        if (time > before) {
          ++counts[time - before];
        }
        before = time;
      }
    }
  }
  different.assign(seen.begin(), seen.end());
  distances.assign(counts.begin(), counts.end());
  std::ranges::sort(different);
  std::ranges::sort(distances);
}

double ObservedTimes::share_on(const TimeStep& step, double tolerance) const {
  Index on = 0;
  Index all = 0;
  for (const auto& [distance, rows] : distances) {
    const double steps = distance / step.length();
    on += steps > 0.5 && std::abs(steps - std::round(steps)) <= tolerance ? rows : 0;
    all += rows;
  }
  return static_cast<double>(on) / static_cast<double>(std::max<Index>(all, 1));
}

std::optional<TimeStep> find_grid(const ObservedTimes& times) {
  constexpr double most_off_grid = 0.05;
  if (times.distances.empty()) {
    return times.are_dates ? TimeStep{GridUnit::seconds, day_seconds} : TimeStep();
  }
  const double distance = shortest_usual_distance(times);
  if (const auto months = times.are_dates ? monthly_grid(times, distance) : std::nullopt) {
    return times.share_on(*months, 0.3) >= 1 - most_off_grid ? months : std::nullopt;
  }
  TimeStep step{GridUnit::seconds, round_seconds(distance * day_seconds)};
  if (!times.are_dates) {
    const bool is_whole = std::abs(distance - std::round(distance)) < 0.02 * distance;
    step = {GridUnit::numbers,
            is_whole ? std::round(distance) : std::stod(fmt::format("{:.9g}", distance))};
  }
  if (times.share_on(step, 0.25) >= 1 - most_off_grid) {
    find_open_steps(times, step);
    return step;
  }
  // Mondays, Wednesdays and Fridays are days, and 9:00, 10:00 and 11:30 are half hours.
  for (const double seconds : {day_seconds, 3600.0, 1800.0, 900.0, 300.0}) {
    step = times.are_dates ? TimeStep{GridUnit::seconds, seconds} : TimeStep();
    if (step.length() < distance && times.share_on(step, 0.05) == 1) {
      find_open_steps(times, step);
      return share_filled(times, step) > 0.25 ? std::optional(step) : std::nullopt;
    }
  }
  return std::nullopt;
}

std::optional<double> find_stray_time(const ObservedTimes& times) {
  const std::vector<double>& all = times.different;
  const Index count = std::ssize(all);
  if (count < 8 || times.distances.empty()) {
    return std::nullopt;
  }
  const double step = shortest_usual_distance(times);
  const Index most_strays = std::clamp<Index>(count / 20, 1, 5);
  const double span = all[count - 1 - most_strays] - all[most_strays];
  const double far =
      std::max(30 * step, times.are_dates ? std::min(span, std::max(366.0, 100 * step)) : span);
  // It must lie as far from the rows of its own series.
  const auto is_far = [&](double gap) { return gap > far && gap <= times.distances.back().first; };
  for (Index strays = most_strays; strays > 0; --strays) {
    if (is_far(all[strays] - all[strays - 1])) {
      return all[strays - 1];
    }
    if (is_far(all[count - strays] - all[count - strays - 1])) {
      return all[count - strays];
    }
  }
  // A mistyped last time moves the forecast, so it need only lie further out than any gap explains.
  const double gap = all[count - 1] - all[count - 2];
  const auto is_like_gap = [gap](const auto& distance) { return 3 * distance.first > gap; };
  if (gap > 30 * step && times.distances.back() == std::pair<double, Index>(gap, 1) &&
      std::ranges::count_if(times.distances, is_like_gap) == 1) {
    return all[count - 1];
  }
  return std::nullopt;
}

}  // namespace netkiln
