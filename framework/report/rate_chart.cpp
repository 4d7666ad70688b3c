#include "report/rate_chart.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "archive/records.hpp"

namespace netkiln {

Chart chart_of_rates(const RateCurve& curve) {
  Chart chart{.x_label = "learning rate", .y_label = "training loss", .logarithmic_x = true};
  // What blows up leaves by the top, so that the fall fills the plot.
  const double start = std::ranges::max(std::span(curve.points).first(curve.lowest + 1), {},
                                        &RateCurve::Point::smoothed)
                           .smoothed;
  const double top =
      start + std::max(start - curve.points[curve.lowest].smoothed, std::abs(start) / 10) / 2;
  Curve line{"loss, smoothed"};
  for (const RateCurve::Point& point : curve.points) {
    line.points.push_back({point.rate, std::min(point.smoothed, top)});
    if (point.smoothed > top) {
      break;
    }
  }
  chart.curves.push_back(line);
  if (const std::optional<double> rate = curve.suggestion) {
    const CurvePoint near = std::ranges::min(line.points, {}, [rate](const CurvePoint& point) {
      return std::abs(std::log(point.x / *rate));
    });
    chart.curves.push_back({fmt::format("suggestion: {:g}", *rate), {near}, 1});
  }
  return chart;
}

std::string rates_text(const RateCurve& curve, double own_rate) {
  const RateCurve::Point& lowest = curve.points[curve.lowest];
  const double last = curve.points.back().rate;
  if (!curve.suggestion) {
    return fmt::format(
        "no rate from {:.2g} to {:.2g} lowered the loss by more than its noise, so there is no "
        "suggestion\n"
        "  try more --steps; 'netkiln run' says if a layer or the data is at fault\n",
        curve.points.front().rate, last);
  }
  return fmt::format(
      "the loss was least, {:.4g}, at a rate of {:.2g}{}\nsuggestion: optimizer.learning_rate={:g} "
      "(now {:g})\n",
      lowest.smoothed, lowest.rate,
      curve.blew_up
          ? fmt::format(", and blew up at {:.2g}", last)
          : (lowest.rate > last / 2 ? ", and was still falling; a higher --to may find a better one"
                                    : ""),
      *curve.suggestion, own_rate);
}

std::string rates_json(const RateCurve& curve) {
  nlohmann::ordered_json json{{"suggestion", nullptr}};
  if (curve.suggestion) {
    json["suggestion"] = *curve.suggestion;
  }
  for (const RateCurve::Point& point : curve.points) {
    json["steps"].push_back({{"learning_rate", stored_figure(point.rate)},
                             {"loss", stored_figure(point.loss)},
                             {"smoothed", stored_figure(point.smoothed)}});
  }
  return json.dump() + '\n';
}

}  // namespace netkiln
