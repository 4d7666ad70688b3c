#pragma once

#include <algorithm>

#include "formats/series/calendar.hpp"
#include "support/json.hpp"

namespace netkiln {

NLOHMANN_JSON_SERIALIZE_ENUM(TimeStep::Unit, {{TimeStep::Unit::numbers, "numbers"},
                                              {TimeStep::Unit::seconds, "seconds"},
                                              {TimeStep::Unit::weekdays, "weekdays"},
                                              {TimeStep::Unit::months, "months"},
                                              {TimeStep::Unit::month_ends, "month_ends"}})

inline void to_json(nlohmann::json& json, const TimeStep& step) {
  json = {{"unit", step.unit}, {"size", step.size}};
  if (!step.open.empty()) {
    json["open"] = step.open;
    json["phase"] = step.phase;
  }
}

inline void from_json(const nlohmann::json& json, TimeStep& step) {
  step = {json.at("unit"), json.at("size"), json.value("open", step.open),
          json.value("phase", 0.0)};
  const bool has_week = step.size > 0 && step.steps_in_week() > 0;
  if (!(step.size > 0) ||
      (!step.open.empty() && (!has_week || !std::ranges::is_sorted(step.open) || step.open[0] < 0 ||
                              step.open.back() >= step.steps_in_week()))) {
    throw std::invalid_argument("its step holds nothing");
  }
}

}  // namespace netkiln
