#include "report/gnuplot.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "report/escape.hpp"
#include "report/output.hpp"
#include "support/process.hpp"

namespace netkiln {
namespace {

constexpr std::string_view gnuplot_style = R"(set encoding utf8
set border 3 linewidth 1 linecolor rgb '#444444'
set tics nomirror out scale 0.6 textcolor rgb '#222222'
set grid xtics ytics linetype 1 linewidth 0.6 linecolor rgb '#e2e2e2'
set style fill transparent solid 0.2 noborder
set format y '%g'
set autoscale xfix
set offsets graph 0.01, graph 0.01, 0, 0
)";

/// The same figure, 6 by 3.75 inches and taller by its legend, on each of gnuplot's terminals.
std::string gnuplot_terminal(const std::string& ending, double legend_inches) {
  const double height = 3.75 + legend_inches;
  if (ending == ".svg") {
    return fmt::format("svg size 720,{:.0f} dynamic font 'Helvetica,14' background 'white'",
                       120 * height);
  }
  if (ending == ".png") {
    return fmt::format("pngcairo size 1800,{:.0f} font 'Helvetica,11' fontscale 2.4 linewidth 2.5",
                       300 * height);
  }
  return fmt::format("pdfcairo size 6in,{:.2f}in font 'Helvetica,12' fontscale 0.6", height);
}

/// How many entries fit side by side in a legend below the plot, where it hides no curve.
std::size_t legend_columns(const Chart& chart) {
  constexpr std::size_t characters = 78;
  constexpr std::size_t sample = 9;
  std::size_t longest = 0;
  for (const Curve& curve : chart.curves) {
    longest = std::max(longest, curve.label.size());
  }
  return std::clamp<std::size_t>(characters / (longest + sample), 1, chart.curves.size());
}

std::string gnuplot_data(const Chart& chart, std::size_t index) {
  std::string text = fmt::format("$curve{} << END\n", index);
  bool any = false;
  for (const CurvePoint& point : chart.curves[index].points) {
    if (chart.can_show(point.y)) {
      const double low = point.y - point.spread;
      text += fmt::format("{} {} {} {}\n", point.x, point.y, chart.can_show(low) ? low : point.y,
                          point.y + point.spread);
      any = true;
    }
  }
  return text + (any ? "" : "NaN NaN NaN NaN\n") + "END\n";
}

std::string gnuplot_plot(const Chart& chart) {
  std::string bands;
  std::string lines;
  for (std::size_t index = 0; index < chart.curves.size(); ++index) {
    const Curve& curve = chart.curves[index];
    const unsigned colour = chart_palette[curve.colour % chart_palette.size()];
    if (std::ranges::any_of(curve.points, [](auto& point) { return point.spread > 0; })) {
      bands += fmt::format("$curve{} using 1:3:4 with filledcurves linecolor rgb '#{:06x}' notitle, ",
                           index, colour);
    }
    lines += fmt::format(
        "{}$curve{} using 1:2 with {} linewidth 2 linecolor rgb '#{:06x}' dashtype {} title {}",
        lines.empty() ? "" : ", ", index,
        curve.points.size() == 1 ? "linespoints pointtype 7" : "lines", colour,
        1 + curve.colour / chart_palette.size() % 5, gnuplot_string(curve.label));
  }
  return "plot " + bands + lines + '\n';
}

std::string gnuplot_script(const Chart& chart, const std::string& ending) {
  constexpr double inches_a_row = 0.2;
  const std::size_t columns = legend_columns(chart);
  const std::size_t rows = (chart.curves.size() + columns - 1) / columns;
  std::string script = fmt::format(
      "{}set terminal {} noenhanced\nset title {}\nset xlabel {}\nset ylabel {}\n"
      "set key below horizontal maxcolumns {} Left reverse samplen 2\n",
      gnuplot_style, gnuplot_terminal(ending, inches_a_row * static_cast<double>(rows - 1)),
      gnuplot_string(chart.title), gnuplot_string(chart.x_label), gnuplot_string(chart.y_label),
      columns);
  script += chart.logarithmic ? "set logscale y\n" : "";
  for (std::size_t index = 0; index < chart.curves.size(); ++index) {
    script += gnuplot_data(chart, index);
  }
  return script + gnuplot_plot(chart);
}

}  // namespace

void save_chart(const Chart& chart, const std::filesystem::path& file) {
  const std::string ending = require_ending(file, {".svg", ".png", ".pdf"});
  const ProcessResult drawn =
      run_process({"gnuplot", "--default-settings"}, gnuplot_script(chart, ending));
  if (drawn.status == not_found_status) {
    throw InputError(drawn.err, "install gnuplot (Debian: gnuplot-nox), or leave out --out");
  }
  if (drawn.status != 0 || drawn.out.empty()) {
    throw std::runtime_error("gnuplot failed: " + drawn.err);
  }
  save_output(file, drawn.out);
}

}  // namespace netkiln
