#include "report/chart.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace netkiln {

bool Chart::can_show(double y) const { return std::isfinite(y) && (!logarithmic || y > 0); }

bool logged_by_epoch(std::span<const Record> records) {
  std::map<std::string, Index> last_epoch;
  for (const Record& record : records) {
    const auto [entry, first] = last_epoch.try_emplace(record.split, record.epoch);
    if (!first && entry->second == record.epoch) {
      return false;
    }
    entry->second = record.epoch;
  }
  return true;
}

std::vector<CurvePoint> points_of(std::span<const Record> records, const std::string& split,
                                  const std::string& metric, bool by_epoch) {
  std::vector<CurvePoint> points;
  for (const Record& record : records) {
    for (const auto& [name, value] : record.values) {
      if (record.split == split && name == metric && std::isfinite(value)) {
        points.push_back({static_cast<double>(by_epoch ? record.epoch : record.step), value});
      }
    }
  }
  return points;
}

Chart chart_of_records(std::span<const Record> records, const std::string& metric) {
  const bool by_epoch = logged_by_epoch(records);
  Chart chart{.x_label = by_epoch ? "epoch" : "step", .y_label = metric};
  for (const char* split : {"train", "validation", "test"}) {
    Curve curve{split, points_of(records, split, metric, by_epoch), chart.curves.size()};
    if (!curve.points.empty()) {
      chart.curves.push_back(std::move(curve));
    }
  }
  return chart;
}

std::string printable(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char byte) { return byte < ' ' || byte == 0x7F; }, ' ');
  return text;
}

}  // namespace netkiln
