#include "report/chart.hpp"

#include <algorithm>
#include <cmath>

#include "support/console.hpp"
#include "train/layer_log.hpp"

namespace netkiln {

bool Chart::can_show(double y) const { return std::isfinite(y) && (!logarithmic || y > 0); }

std::pair<double, double> BarChart::range() const {
  double low = 0;
  double high = 0;
  for (const Bar& bar : bars) {
    low = std::min(low, bar.value - bar.spread);
    high = std::max(high, bar.value + bar.spread);
  }
  return {low, high > low ? high : 1};
}

bool logged_by_epoch(std::span<const Record> records, Index steps_per_epoch) {
  // A run may end in the middle of an epoch.
  return steps_per_epoch > 1 && std::ranges::all_of(records, [&](const Record& record) {
           return record.step % steps_per_epoch == 0 || record.split == layers_split ||
                  (record.step == records.back().step && record.step > steps_per_epoch);
         });
}

std::vector<CurvePoint> points_of(std::span<const Record> records, const std::string& split,
                                  const std::string& metric, Index steps_per_unit) {
  std::vector<CurvePoint> points;
  for (const Record& record : records) {
    for (const auto& [name, value] : record.values) {
      if (record.split == split && name == metric && std::isfinite(value)) {
        points.push_back(
            {static_cast<double>(record.step) / static_cast<double>(steps_per_unit), value});
      }
    }
  }
  return points;
}

std::vector<CurvePoint> thinned(const std::vector<CurvePoint>& points, std::size_t most) {
  if (points.size() <= most) {
    return points;
  }
  const std::size_t stretches = most / 2 - 1;
  const auto start = [&](std::size_t stretch) {
    return points.data() + 1 + stretch * (points.size() - 2) / stretches;
  };
  std::vector<CurvePoint> kept{points.front()};
  for (std::size_t stretch = 0; stretch < stretches; ++stretch) {
    const auto [low, high] =
        std::ranges::minmax_element(start(stretch), start(stretch + 1), {}, &CurvePoint::y);
    kept.insert(kept.end(), {*std::min(low, high), *std::max(low, high)});
  }
  kept.push_back(points.back());
  return kept;
}

Chart chart_of_records(std::span<const Record> records, Index steps_per_epoch) {
  const bool by_epoch = logged_by_epoch(records, steps_per_epoch);
  Chart chart{.x_label = by_epoch ? "epoch" : "step", .y_label = "loss"};
  for (const char* split : {"train", "validation", "test"}) {
    Curve curve{split, points_of(records, split, "loss", by_epoch ? steps_per_epoch : 1),
                chart.curves.size()};
    if (!curve.points.empty()) {
      chart.curves.push_back(std::move(curve));
    }
  }
  return chart;
}

std::string one_line(std::string_view text) {
  std::string line = printable(text);
  std::ranges::replace_if(
      line, [](char byte) { return byte == '\n' || byte == '\r' || byte == '\t'; }, ' ');
  return line;
}

}  // namespace netkiln
