#include <fmt/format.h>

#include "report/importance_chart.hpp"
#include "report/page/html.hpp"
#include "report/page/sections.hpp"

namespace netkiln {
namespace {

std::string bars_table(const BarChart& chart, std::span<const Bar> bars) {
  const std::pair<double, double> range = chart.range();
  const auto stretch = [&range](const char* tag, double from, double to) {
    const double percent = 100 / (range.second - range.first);
    return fmt::format(R"(<{0} style="left:{1:.2f}%;width:{2:.2f}%"></{0}>)", tag,
                       (std::min(from, to) - range.first) * percent, std::abs(to - from) * percent);
  };
  std::string rows;
  for (const Bar& bar : bars) {
    const std::string marks = stretch("b", 0, bar.value) + stretch("span", 0, 0) +
                              stretch("i", bar.value - bar.spread, bar.value + bar.spread);
    rows +=
        wrapped("tr",
                table_row("td",
                          {bar.label, bar_figure(chart, bar.value), bar_figure(chart, bar.spread)},
                          "lrr") +
                    wrapped("td", wrapped("div", marks), "bar")) +
        '\n';
  }
  return html_table(table_row("th", {"column", "mean", "std", ""}, "lrrl"), rows, "importance");
}

}  // namespace

std::string importance_section(const PageSubject& subject) {
  constexpr std::size_t most_in_view = 20;
  if (!subject.importance) {
    return {};
  }
  const Importance& importance = *subject.importance;
  const BarChart chart = chart_of_importance(importance, importance.columns.size());
  const std::size_t in_view = std::min(chart.bars.size(), most_in_view);
  const std::span<const Bar> rest = std::span(chart.bars).subspan(in_view);
  const std::string whose = subject.is_one_run() ? "" : "for " + subject.explained_run + ", ";
  return section(
      "importance", "What the model relies on",
      element("p", sentence(whose + importance_caption(importance))) +
          bars_table(chart, std::span(chart.bars).first(in_view)) +
          (rest.empty()
               ? ""
               : disclosure(fmt::format("{} more", rest.size()), bars_table(chart, rest))) +
          element(
              "p",
              "Whiskers are one standard deviation over the shuffles. Columns that say the same "
              "share their importance, and a column that the model relies on need not be a cause.",
              "note"));
}

}  // namespace netkiln
