#include "data/encoders/cycles.hpp"

#include <algorithm>
#include <bitset>
#include <chrono>
#include <netkiln/portable.hpp>
#include <stdexcept>

#include "data/statistics.hpp"

namespace netkiln {
namespace {

constexpr Cycle day_cycle{"day", "hour", seconds_in_a_day, 3};
/// 1970 began on a Thursday.
constexpr Cycle week_cycle{"week", "weekday", 7 * seconds_in_a_day, 0, 3 * seconds_in_a_day};
/// The mean Gregorian year, which the calendar follows to within two days.
constexpr Cycle year_cycle{"year", "season", 31'556'952, 2};

Index whole_seconds(double days) {
  return static_cast<Index>(std::rint(std::clamp(days, -1e7, 1e7) * seconds_in_a_day));
}

Index seconds_into(const Cycle& cycle, Index seconds) {
  const Index rest = (seconds + cycle.head_start) % cycle.seconds;
  return rest < 0 ? rest + cycle.seconds : rest;
}

}  // namespace

float Cycle::pace(Index wave) const {
  return static_cast<float>(2 * std::numbers::pi * static_cast<double>(wave) /
                            static_cast<double>(seconds));
}

Cycle cycle_named(std::string_view name) {
  for (const Cycle& cycle : {day_cycle, week_cycle, year_cycle}) {
    if (cycle.name == name) {
      return cycle;
    }
  }
  throw std::invalid_argument("there is no cycle '" + std::string(name) + "'");
}

std::vector<Cycle> cycles_of(const Cells& dates, std::span<const Index> rows) {
  std::bitset<24> hours;
  std::bitset<7> weekdays;
  std::bitset<32> days_of_month;
  std::bitset<13> months;
  RunningMoments moments;
  for (const Index row : rows) {
    if (const double days = dates.at(row); !std::isnan(days)) {
      const Index seconds = whole_seconds(days);
      const std::chrono::year_month_day date{std::chrono::floor<std::chrono::days>(
          std::chrono::sys_seconds(std::chrono::seconds(seconds)))};
      hours.set(seconds_into(day_cycle, seconds) / 3600);
      weekdays.set(seconds_into(week_cycle, seconds) / seconds_in_a_day);
      days_of_month.set(static_cast<unsigned>(date.day()));
      months.set(static_cast<unsigned>(date.month()));
      moments.add(days);
    }
  }
  // The ends of months fall on four days of the month, and on any weekday by chance.
  const std::array<std::pair<Cycle, bool>, 3> varies{
      {{day_cycle, hours.count() > 1},
       {week_cycle, weekdays.count() > 1 && days_of_month.count() > 4},
       {year_cycle, months.count() > 1}}};
  const double span = (moments.highest() - moments.lowest()) * seconds_in_a_day;
  std::vector<Cycle> cycles;
  for (const auto& [cycle, does_vary] : varies) {
    if (does_vary && span >= 0.9 * static_cast<double>(cycle.seconds)) {
      cycles.push_back(cycle);
    }
  }
  return cycles;
}

void write_cycles(std::span<const Cycle> cycles, double days, float* out) {
  for (const Cycle& cycle : cycles) {
    std::fill_n(out, cycle.width(), 0.0F);
    if (!std::isnan(days)) {
      const Index seconds = seconds_into(cycle, whole_seconds(days));
      for (Index wave = 0; wave < cycle.waves; ++wave) {
        const float angle = static_cast<float>(seconds) * cycle.pace(wave + 1);
        out[wave] = portable::sin(angle);
        out[cycle.waves + wave] = portable::cos(angle);
      }
      if (cycle.waves == 0) {
        out[seconds / seconds_in_a_day] = 1;
      }
    }
    out += cycle.width();
  }
}

}  // namespace netkiln
