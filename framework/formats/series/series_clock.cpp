#include "formats/series/series_clock.hpp"

#include <cctz/time_zone.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <sstream>

namespace netkiln {
namespace {

constexpr double minutes_in_a_day = 1440;

cctz::time_point<cctz::seconds> instant_of(double days) {
  return cctz::time_point<cctz::seconds>(cctz::seconds(std::llround(days * day_seconds)));
}

/// Those of the system's database. There are none if it has none.
const std::vector<cctz::time_zone>& all_time_zones() {
  static const std::vector<cctz::time_zone> zones = [] {
    std::vector<cctz::time_zone> found;
    std::ifstream list("/usr/share/zoneinfo/zone1970.tab");
    for (std::string line; std::getline(list, line);) {
      std::string name;
      std::istringstream(line) >> name >> name >> name;
      if (cctz::time_zone zone; !line.starts_with('#') && cctz::load_time_zone(name, &zone)) {
        found.push_back(zone);
      }
    }
    return found;
  }();
  return zones;
}

/// A zone that has each of these offsets, in minutes, at its time in UTC. Null if there is none.
const cctz::time_zone* zone_with(const std::vector<std::pair<double, double>>& offsets) {
  const std::vector<cctz::time_zone>& zones = all_time_zones();
  const auto found = std::ranges::find_if(zones, [&offsets](const cctz::time_zone& zone) {
    return std::ranges::all_of(offsets, [&zone](const std::pair<double, double>& seen) {
      return zone.lookup(instant_of(seen.first)).offset == 60 * seen.second;
    });
  });
  return found != zones.end() ? &*found : nullptr;
}

}  // namespace

SeriesClock::SeriesClock(const RawRows& rows)
    : rows_(rows), layout_(SeriesLayout::of(rows)), time_(rows.find(Column::Role::order)) {
  if (const std::vector<const Column*> all = rows.with(Column::Role::order); all.size() > 1) {
    offsets_ = all[1];
  }
}

double SeriesClock::local_time(Index row, Index steps) const {
  return step().after(time_->cells.at(row), steps) +
         (layout_.is_universal && offsets_ != nullptr ? offsets_->cells.at(row) / minutes_in_a_day
                                                      : 0);
}

std::string SeriesClock::text(double time, double offset) const {
  if (layout_.is_serial) {
    return fmt::format("{:.11g}", time - first_serial_day);
  }
  const bool has_zone = offsets_ != nullptr;
  std::string text = step().time_text(time + (layout_.is_universal ? offset / minutes_in_a_day : 0),
                                      has_zone || layout_.has_t);
  std::ranges::replace(text, ' ', layout_.has_t ? 'T' : ' ');
  if (!has_zone || (layout_.has_z && offset == 0)) {
    return has_zone ? text + 'Z' : text;
  }
  const Index minutes = std::llround(std::abs(offset));
  return fmt::format("{}{}{:02}:{:02}", text, offset < 0 ? '-' : '+', minutes / 60, minutes % 60);
}

std::string SeriesClock::text_of(Index row) const {
  return text(time_->cells.at(row), offsets_ != nullptr ? offsets_->cells.at(row) : 0);
}

// A table has offsets, and not the name of its zone. Where its clocks have changed, those changes
// tell the zone, and so when they will change again.
std::vector<std::string> SeriesClock::texts_after(Index row, Index count) const {
  constexpr std::size_t most_compared = 16;
  std::vector<std::pair<double, double>> seen;
  const auto see = [&](Index at) {
    const double offset = offsets_->cells.at(at);
    seen.emplace_back(time_->cells.at(at) - (layout_.is_universal ? 0 : offset / minutes_in_a_day),
                      offset);
  };
  if (offsets_ != nullptr) {
    const Index start = rows_.timeline.starts[series_of_row(rows_, row)];
    const Cells& values = rows_.find(Column::Role::target)->cells;
    see(row);
    // An absent step has no offset of its own.
    for (Index at = row, later = row; at >= start && seen.size() < most_compared; --at) {
      if (!std::isnan(values.at(at))) {
        if (offsets_->cells.at(at) != offsets_->cells.at(later)) {
          see(at);
          see(later);
        }
        later = at;
      }
    }
  }
  const cctz::time_zone* zone = seen.size() > 1 ? zone_with(seen) : nullptr;
  std::vector<std::string> texts;
  for (Index ahead = 1; ahead <= count; ++ahead) {
    if (!has_times()) {
      texts.push_back(std::to_string(ahead));
      continue;
    }
    const double time = step().after(time_->cells.at(row), ahead);
    double offset = seen.empty() ? 0 : seen[0].second;
    if (zone != nullptr) {
      auto instant = instant_of(time);
      if (!layout_.is_universal) {
        instant = cctz::convert(cctz::convert(instant, cctz::utc_time_zone()), *zone);
      }
      offset = zone->lookup(instant).offset / 60.0;
    }
    texts.push_back(text(time, offset));
  }
  return texts;
}

}  // namespace netkiln
