#include "report/gnuplot.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "formats/spelling.hpp"
#include "report/axis.hpp"
#include "report/escape.hpp"
#include "support/output.hpp"
#include "support/process.hpp"

namespace netkiln {
namespace {

constexpr std::string_view gnuplot_style = R"(set encoding utf8
set border 3 linewidth 1 linecolor rgb '#444444'
set tics nomirror out scale 0.6 textcolor rgb '#222222'
set grid xtics ytics linetype 1 linewidth 0.6 linecolor rgb '#e2e2e2'
set style fill transparent solid 0.2 noborder
)";

/// The same figure, 6 inches wide and `height` high, on each of gnuplot's terminals.
std::string gnuplot_terminal(const std::string& ending, double height) {
  if (ending == ".svg") {
    return fmt::format(
        "svg rounded size 720,{:.0f} dynamic font 'Helvetica,11' fontscale 1.25 background 'white'",
        120 * height);
  }
  if (ending == ".png") {
    return fmt::format(
        "pngcairo rounded size 1800,{:.0f} font 'Helvetica,11' fontscale 2.4 linewidth 2.5",
        300 * height);
  }
  return fmt::format(
      "pdfcairo rounded size 6in,{:.2f}in font 'Helvetica,11' fontscale 0.58 linewidth 1.3",
      height);
}

/// A legend below the plot, where it hides no curve.
struct LegendLayout {
  std::size_t columns;
  std::size_t rows;
  double font_size;

  explicit LegendLayout(const Chart& chart) {
    constexpr std::size_t characters_a_row = 78;
    constexpr std::size_t line_sample = 9;
    std::size_t longest = 0;
    for (const Curve& curve : chart.curves) {
      longest = std::max(longest, curve.label.size() + line_sample);
    }
    columns = std::clamp<std::size_t>(characters_a_row / longest, 1, chart.curves.size());
    rows = (std::ranges::count(chart.curves, false, &Curve::is_band) + columns - 1) / columns;
    font_size = 11 * std::clamp(characters_a_row / static_cast<double>(longest), 0.5, 1.0);
  }
};

/// `floor` ends a band that a log scale cannot hold.
std::string gnuplot_data(const Chart& chart, std::size_t index, double floor) {
  // Across six inches, more would only be drawn over each other.
  constexpr std::size_t most_points = 1000;
  std::vector<CurvePoint> points = chart.curves[index].points;
  std::erase_if(points, [&chart](const CurvePoint& point) { return !chart.can_show(point.y); });
  std::string rows;
  for (const CurvePoint& point : thinned(points, most_points)) {
    rows += fmt::format("{} {} {} {}\n", point.x, point.y, std::max(point.y - point.spread, floor),
                        point.y + point.spread);
  }
  return fmt::format("$curve{} << END\n{}END\n", index, rows.empty() ? "NaN NaN NaN NaN\n" : rows);
}

std::string gnuplot_axis(char name, const std::string& label, double low, double high,
                         const std::vector<Tick>& ticks) {
  std::string list;
  for (const Tick& tick : ticks) {
    list += fmt::format("{}'{}' {:e}", list.empty() ? "" : ", ", tick.label, tick.value);
  }
  return fmt::format("set {0}label {1}\nset {0}range [{2:.17e}:{3:.17e}]\nset {0}tics ({4})\n",
                     name, gnuplot_string(label), low, high, list);
}

/// A tick's label is a format, in which `%` means a number.
std::string gnuplot_tick(std::string text) {
  replace_every(text, "%", "%%");
  return gnuplot_string(text);
}

std::string gnuplot_plot(const Chart& chart) {
  std::string bands;
  std::string lines;
  for (std::size_t index = 0; index < chart.curves.size(); ++index) {
    const Curve& curve = chart.curves[index];
    const unsigned colour = chart_palette[curve.colour % chart_palette.size()];
    if (std::ranges::any_of(curve.points, [](auto& point) { return point.spread > 0; })) {
      bands +=
          fmt::format("$curve{} using 1:3:4 with filledcurves linecolor rgb '#{:06x}' notitle, ",
                      index, colour);
    }
    if (curve.is_band) {
      continue;
    }
    lines += fmt::format(
        "{}$curve{} using 1:2 with {} linewidth 2 linecolor rgb '#{:06x}' dashtype {} title {}",
        lines.empty() ? "" : ", ", index,
        curve.points.size() == 1 ? "linespoints pointtype 7" : "lines", colour,
        curve.dashed ? "(3,3)" : std::to_string(1 + curve.colour / chart_palette.size() % 5),
        gnuplot_string(curve.label));
  }
  return "plot " + bands + lines + '\n';
}

std::string gnuplot_script(const Chart& chart, const std::string& ending) {
  // Each terminal spaces a legend's rows in its own way.
  const double inches_a_row = ending == ".png" ? 0.14 : 0.16;
  constexpr double inches_for_x_axis = 0.68;
  constexpr double air = 0.04;
  const LegendLayout layout(chart);
  const double legend = 0.06 + inches_a_row * static_cast<double>(layout.rows);
  const double height = 3.6 + legend;
  std::string script(gnuplot_style);
  script += fmt::format("set terminal {} noenhanced\nset title {} offset 0,-0.5\n",
                        gnuplot_terminal(ending, height), gnuplot_string(chart.title));
  script += fmt::format("set bmargin at screen {}\nset key at graph 0.5, screen {} center top\n",
                        (legend + inches_for_x_axis) / height, (legend + 0.06) / height);
  script += fmt::format("set key horizontal maxcolumns {} Left reverse samplen 2 font ',{:.1f}'\n",
                        layout.columns, layout.font_size);
  script += chart.logarithmic ? "set logscale y\n" : "";
  script += chart.logarithmic_x ? "set logscale x\n" : "";

  const auto [x, y] = axes_of(chart, true).value();
  const Axis roomy(y.value_at(-air), y.value_at(1 + air), chart.logarithmic);
  std::vector<Tick> ticks =
      x.ticks(chart.x_text ? 80 / static_cast<int>(chart.x_text(0).size() + 2) : 8, true);
  for (Tick& tick : ticks) {
    tick.label = chart.x_text ? chart.x_text(tick.value) : tick.label;
  }
  script += gnuplot_axis('x', chart.x_label, x.value_at(0), x.value_at(chart.x_text ? 1.08 : 1.01),
                         ticks);
  script += gnuplot_axis('y', chart.y_label, roomy.value_at(0), roomy.value_at(1), roomy.ticks(10));
  for (std::size_t index = 0; index < chart.curves.size(); ++index) {
    script += gnuplot_data(chart, index, roomy.value_at(0));
  }
  return script + gnuplot_plot(chart);
}

std::string gnuplot_script(const BarChart& chart, const std::string& ending) {
  constexpr double air = 0.03;
  const auto count = static_cast<double>(chart.bars.size());
  std::string script(gnuplot_style);
  script +=
      fmt::format("set terminal {} noenhanced\n", gnuplot_terminal(ending, 0.8 + 0.24 * count));
  const auto [low, high] = chart.range();
  const Axis x(low - (low < 0 ? air * (high - low) : 0), high + air * (high - low), false);
  script += gnuplot_axis('x', chart.x_label, x.value_at(0), x.value_at(1), x.ticks(6));
  std::string labels;
  std::string rows;
  for (std::size_t row = 0; row < chart.bars.size(); ++row) {
    const Bar& bar = chart.bars[row];
    labels += fmt::format("{}{} {}", row == 0 ? "" : ", ", gnuplot_tick(bar.label), row);
    rows += fmt::format("{} {} {}\n", row, bar.value, bar.spread);
  }
  return script +
         fmt::format(
             "set yrange [{}:-0.6]\nset ytics ({}) scale 0\nset grid noytics\n"
             "set yzeroaxis linetype 1 linecolor rgb '#444444'\n$bars << END\n{}END\n"
             "plot $bars using ($2/2):1:(abs($2)/2):(0.34) with boxxyerror fillstyle solid 1 "
             "noborder linecolor rgb '#{:06x}' notitle, "
             "$bars using 2:1:3 with xerrorbars pointtype -1 linecolor rgb '#222222' notitle\n",
             count - 0.4, labels, rows, chart_palette[5]);
}

/// gnuplot copies these from a text as they are, and writes none of them itself.
std::string well_formed_svg(std::string svg) {
  replace_every(svg, "]]>", "]]&gt;");
  replace_every(svg, "&#x", "&amp;#x");
  replace_every(svg, "\xEF\xBF\xBE", "\xEF\xBF\xBD");
  replace_every(svg, "\xEF\xBF\xBF", "\xEF\xBF\xBD");
  return svg;
}

/// The picture with the output signature as a comment, which gnuplot has no way to write.
std::string signed_picture(std::string picture, const std::string& ending) {
  using namespace std::string_view_literals;
  if (ending == ".png") {
    constexpr std::size_t end_of_header = 33;
    // A whole chunk: its length, type, keyword, text and CRC.
    constexpr std::string_view comment =
        "\0\0\0\x1a"
        "tEXtComment\0Written by netkiln"
        "\xc4\x14\x5f\x4c"sv;
    static_assert(comment.find(output_signature) != std::string_view::npos);
    return picture.insert(end_of_header, comment);
  }
  if (ending == ".pdf") {
    // No object follows this keyword, so the file's offsets stay right.
    return picture.insert(picture.rfind("startxref"), fmt::format("% {}\n", output_signature));
  }
  return well_formed_svg(std::move(picture)) + fmt::format("<!-- {} -->\n", output_signature);
}

template <class AnyChart>
void draw_with_gnuplot(const AnyChart& chart, const std::filesystem::path& file) {
  const std::string ending = require_ending(file, chart_endings());
  const ProcessResult drawn =
      run_process({"gnuplot", "--default-settings"}, gnuplot_script(chart, ending));
  if (drawn.status == not_found_status) {
    throw InputError(drawn.err, "install gnuplot (Debian: gnuplot-nox), or leave out --out");
  }
  if (drawn.status != 0 || drawn.out.empty()) {
    throw std::runtime_error("gnuplot failed: " + drawn.err);
  }
  save_output(file, signed_picture(drawn.out, ending));
}

}  // namespace

void save_chart(const Chart& chart, const std::filesystem::path& file) {
  draw_with_gnuplot(chart, file);
}

void save_chart(const BarChart& chart, const std::filesystem::path& file) {
  draw_with_gnuplot(chart, file);
}

}  // namespace netkiln
