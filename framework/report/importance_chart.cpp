#include "report/importance_chart.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "support/messages.hpp"
#include "support/text.hpp"

namespace netkiln {
namespace {

/// `share` of the whole width, to an eighth of a character.
std::string terminal_bar(double share) {
  constexpr int width = 30;
  constexpr std::array parts{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
  const auto eighths = std::lround(std::clamp(share, 0.0, 1.0) * width * 8);
  std::string bar;
  for (int whole = 0; whole < eighths / 8; ++whole) {
    bar += "█";
  }
  return bar + parts.at(eighths % 8);
}

}  // namespace

BarChart chart_of_importance(const Importance& importance, std::size_t most) {
  const std::size_t count = importance.columns.size();
  BarChart chart{fmt::format("{} in {} {} when shuffled{}",
                             importance.higher_is_better ? "fall" : "rise", importance.split,
                             importance.metric,
                             count > most ? fmt::format(" ({} of {} columns)", most, count) : "")};
  for (const auto& [column, mean, deviation] :
       std::span(importance.columns).first(std::min(count, most))) {
    chart.bars.push_back({shown(column), mean, deviation});
  }
  return chart;
}

std::string importance_caption(const Importance& importance) {
  return fmt::format(
      "how far {} {} from {:.4g} when one column is shuffled among {} {} rows, over {}",
      importance.metric, importance.higher_is_better ? "falls" : "rises", importance.unshuffled,
      with_commas(importance.rows), importance.split, counted(importance.repeats, "shuffle"));
}

std::string bar_figure(const BarChart& chart, double value) {
  const auto [low, high] = chart.range();
  const int decimals =
      static_cast<int>(std::clamp(3 - std::floor(std::log10(high - low)), 0.0, 12.0));
  const std::string text = fmt::format("{:.{}f}", value, decimals);
  const bool is_zero = text.find_first_not_of("-0.") == std::string::npos;
  return text.substr(is_zero && text[0] == '-' ? 1 : 0);
}

std::string importance_text(const Importance& importance) {
  const BarChart chart = chart_of_importance(importance, importance.columns.size());
  const double longest = chart.range().second;
  std::vector<std::vector<std::string>> lines{{"column", "mean", "std"}};
  for (const Bar& bar : chart.bars) {
    lines.push_back({bar.label, bar_figure(chart, bar.value), bar_figure(chart, bar.spread),
                     terminal_bar(longest > 0 ? bar.value / longest : 0)});
  }
  return one_line(importance_caption(importance)) + "\n\n" + format_table(lines, "lrrl");
}

}  // namespace netkiln
