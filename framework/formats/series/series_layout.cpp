#include "formats/series/series_layout.hpp"

#include <algorithm>

#include "formats/series/calendar_json.hpp"

namespace netkiln {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SeriesLayout, step, is_grid, is_wide, ids, known, constant,
                                   is_universal, has_t, has_z, is_serial, scales_windows, pads,
                                   keeps_sign, origins)

std::string SeriesLayout::to_json() const {
  return nlohmann::json(*this).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

SeriesLayout SeriesLayout::from_json(const std::string& json) {
  return parse_json<nlohmann::json>(json).get<SeriesLayout>();
}

SeriesLayout SeriesLayout::of(const RawRows& rows) {
  if (!rows.timeline.layout.empty()) {
    return from_json(rows.timeline.layout);
  }
  const Column* time = rows.find(Column::Role::order);
  SeriesLayout layout{time != nullptr ? TimeStep::of(*time, rows) : TimeStep()};
  for (const Column* id : rows.with(Column::Role::id)) {
    layout.ids.push_back(id->name);
  }
  return layout;
}

std::string series_name(const RawRows& rows, Index row) {
  std::string name;
  for (const Column* id : rows.with(Column::Role::id)) {
    name += (name.empty() ? "" : ", ") + id->texts.at(static_cast<Index>(id->cells.at(row)));
  }
  return name;
}

Index end_of_series(const RawRows& rows, std::size_t series) {
  const Timeline& timeline = rows.timeline;
  if (!timeline.ends.empty()) {
    return timeline.ends[series];
  }
  return series + 1 < timeline.starts.size() ? timeline.starts[series + 1] : rows.count;
}

std::size_t series_of_row(const RawRows& rows, Index row) {
  const std::vector<Index>& starts = rows.timeline.starts;
  return std::ranges::upper_bound(starts, row) - starts.begin() - 1;
}

}  // namespace netkiln
