#include "report/svg_chart.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "formats/spelling.hpp"
#include "report/axis.hpp"
#include "report/escape.hpp"
#include "train/generation.hpp"

namespace netkiln {
namespace {

constexpr double svg_font_size = 14;
constexpr double svg_margin = 10;
constexpr double svg_usable_width = SvgImage::width - 2 * svg_margin;
/// The height of the ticks, their labels and the name below a plot.
constexpr double svg_x_axis_height = 52;

/// About that of Helvetica. The reader's viewer chooses the font, so no measure could be exact.
double svg_text_width(std::string_view text) {
  double ems = 0;
  for (const unsigned char byte : text) {
    if (std::string_view(" !'(),-./:;[]fijlrt|I").find(byte) != std::string_view::npos) {
      ems += 0.32;
    } else if (byte >= 0xE0 || std::string_view("%@MWmw").find(byte) != std::string_view::npos) {
      ems += 1;
    } else if (byte < 0x80 || byte >= 0xC0) {
      ems += byte >= 'A' && byte <= 'Z' ? 0.72 : 0.58;
    }
  }
  return ems * svg_font_size;
}

template <class Labelled>
double widest_label(const std::vector<Labelled>& items) {
  double widest = 0;
  for (const Labelled& item : items) {
    widest = std::max(widest, svg_text_width(item.label));
  }
  return widest;
}

/// A plot's rectangle, and the elements that have been drawn in and around it.
struct SvgPlot {
  double left;
  double right;
  double top;
  double bottom;
  std::string elements = {};

  double x_at(double fraction) const { return std::lerp(left, right, fraction); }
  double y_at(double fraction) const { return std::lerp(bottom, top, fraction); }

  /// Centred on `y`, and made smaller if it would be wider than `room`.
  void text(std::string_view words, double x, double y, std::string_view anchor,
            double room = svg_usable_width, int degrees = 0) {
    if (words.empty()) {
      return;
    }
    std::string bytes = one_line(words);
    std::string content = escape_html(take_characters(bytes, true));
    // XML forbids stray bytes, U+FFFE and U+FFFF.
    replace_every(content, "\xEF\xBF\xBE", "\xEF\xBF\xBD");
    replace_every(content, "\xEF\xBF\xBF", "\xEF\xBF\xBD");
    const double size = svg_font_size * std::min(1.0, room / svg_text_width(words));
    elements += fmt::format(
        "<text transform='translate({:.1f} {:.1f}) rotate({})' y='{:.1f}' font-size='{:.1f}' "
        "text-anchor='{}'>{}</text>\n",
        x, y, degrees, 0.35 * size, size, anchor, content);
  }

  void path(std::string_view steps, std::string_view style) {
    elements += fmt::format("<path d='{}' fill='none' {}/>\n", steps, style);
  }

  void line(double x1, double y1, double x2, double y2,
            std::string_view style = "stroke='#444444'") {
    path(fmt::format("M{:.1f},{:.1f} L{:.1f},{:.1f}", x1, y1, x2, y2), style);
  }

  void x_axis(const Axis& axis, const std::vector<Tick>& ticks, const std::string& name) {
    for (const Tick& tick : ticks) {
      const double x = x_at(axis.fraction(tick.value));
      line(x, top, x, bottom, "stroke='#e2e2e2'");
      line(x, bottom, x, bottom + 5);
      text(tick.label, x, bottom + 16, "middle");
    }
    line(left, bottom, right, bottom);
    text(name, x_at(0.5), bottom + 38, "middle", right - left);
  }

  void y_axis(const Axis& axis, const std::vector<Tick>& ticks, const std::string& name) {
    for (const Tick& tick : ticks) {
      const double y = y_at(axis.fraction(tick.value));
      line(left, y, right, y, "stroke='#e2e2e2'");
      line(left - 5, y, left, y);
      text(tick.label, left - 9, y, "end");
    }
    line(left, top, left, bottom);
    text(name, svg_margin + svg_font_size / 2, y_at(0.5), "middle", bottom - top, -90);
  }

  SvgImage image(double height) const {
    return {height, fmt::format("<?xml version='1.0' encoding='utf-8'?>\n"
                                "<svg xmlns='http://www.w3.org/2000/svg' width='{0}' height='{1}' "
                                "viewBox='0 0 {0} {1}' font-family='Helvetica, Arial, sans-serif' "
                                "fill='#222222' stroke-linejoin='round' xml:space='preserve'>\n"
                                "<rect width='{0}' height='{1}' fill='white'/>\n{2}</svg>\n",
                                SvgImage::width, height, elements)};
  }
};

std::string svg_colour(std::size_t position) {
  return fmt::format("#{:06x}", chart_palette[position % chart_palette.size()]);
}

std::string svg_stroke(const Curve& curve) {
  constexpr std::array dashes{"none", "10 5", "2 4", "10 4 2 4", "10 4 2 4 2 4"};
  return fmt::format(
      "stroke='{}' stroke-width='2' stroke-dasharray='{}'", svg_colour(curve.colour),
      curve.dashed ? "5 4" : dashes[curve.colour / chart_palette.size() % dashes.size()]);
}

/// Draws the bands, and then the lines, so that no band dims a line.
void draw_svg_curves(SvgPlot& plot, const Chart& chart, const Axis& x, const Axis& y) {
  // Across six inches, more would only be drawn over each other.
  constexpr std::size_t most_points = 1000;
  // A band that a log scale cannot hold ends at the bottom.
  const auto place = [&](const CurvePoint& point, double offset) {
    return fmt::format("{:.1f},{:.1f}", plot.x_at(x.fraction(point.x)),
                       plot.y_at(y.fraction(std::max(point.y + offset, y.value_at(0)))));
  };
  std::vector<std::pair<std::string, std::string>> lines;
  for (const Curve& curve : chart.curves) {
    std::vector<CurvePoint> points = curve.points;
    std::erase_if(points, [&chart](const CurvePoint& point) { return !chart.can_show(point.y); });
    std::string steps;
    std::string outline;
    bool has_band = false;
    for (const CurvePoint& point : thinned(points, most_points)) {
      const double spread = std::isfinite(point.spread) ? point.spread : 0;
      has_band = has_band || spread > 0;
      steps += (steps.empty() ? "M" : " L") + place(point, 0);
      outline = fmt::format("{} {} {}", place(point, -spread), outline, place(point, spread));
    }
    if (has_band) {
      plot.elements += fmt::format("<polygon points='{}' fill='{}' fill-opacity='0.2'/>\n", outline,
                                   svg_colour(curve.colour));
    }
    if (curve.is_band) {
      continue;
    }
    if (points.size() == 1) {
      lines.emplace_back(steps + " h0.1",
                         fmt::format("stroke='{}' stroke-width='8' stroke-linecap='round'",
                                     svg_colour(curve.colour)));
    } else if (!points.empty()) {
      lines.emplace_back(steps, svg_stroke(curve));
    }
  }
  for (const auto& [steps, style] : lines) {
    plot.path(steps, style);
  }
}

/// Below the plot, where it hides no curve. Returns where it ends.
double draw_svg_legend(SvgPlot& plot, std::vector<Curve> curves) {
  constexpr double sample = 26;
  constexpr double gap = 8;
  constexpr double row_height = 20;
  std::erase_if(curves, [](const Curve& curve) { return curve.is_band; });
  const double width = std::min(widest_label(curves) + sample + 3 * gap, svg_usable_width);
  const std::size_t columns =
      std::min(static_cast<std::size_t>(svg_usable_width / width), curves.size());
  const double left = (SvgImage::width - width * static_cast<double>(columns)) / 2 + gap;
  double y = plot.bottom + svg_x_axis_height - row_height / 2;
  for (std::size_t index = 0; index < curves.size(); ++index) {
    const double x = left + width * static_cast<double>(index % columns);
    y += index % columns == 0 ? row_height : 0;
    plot.line(x, y, x + sample, y, svg_stroke(curves[index]));
    plot.text(curves[index].label, x + sample + gap, y, "start", width - sample - 2 * gap);
  }
  return y + row_height;
}

/// Leaves room for half of the last label.
double svg_plot_end(const std::vector<Tick>& ticks) {
  return SvgImage::width - svg_margin - widest_label(ticks) / 2;
}

}  // namespace

SvgImage draw_svg(const Chart& chart) {
  constexpr double air = 0.04;
  constexpr double bottom = 360;
  const ChartAxes tight = axes_of(chart, true).value();
  const Axis x(tight.x.value_at(0), tight.x.value_at(1.01), chart.logarithmic_x);
  const Axis y(tight.y.value_at(-air), tight.y.value_at(1 + air), chart.logarithmic);
  std::vector<Tick> x_ticks =
      tight.x.ticks(chart.x_text ? 80 / static_cast<int>(chart.x_text(0).size() + 2) : 8, true);
  for (Tick& tick : x_ticks) {
    tick.label = chart.x_text ? chart.x_text(tick.value) : tick.label;
  }
  const std::vector<Tick> y_ticks = y.ticks(10);

  SvgPlot plot{.left = svg_margin + std::max(32 + widest_label(y_ticks), widest_label(x_ticks) / 2),
               .right = svg_plot_end(x_ticks),
               .top = chart.title.empty() ? 16.0 : 36.0,
               .bottom = bottom};
  plot.text(chart.title, SvgImage::width / 2, 18, "middle");
  plot.x_axis(x, x_ticks, chart.x_label);
  plot.y_axis(y, y_ticks, chart.y_label);
  draw_svg_curves(plot, chart, x, y);
  return plot.image(draw_svg_legend(plot, chart.curves));
}

SvgImage draw_svg(const BarChart& chart) {
  constexpr double air = 0.03;
  constexpr double row_height = 28;
  constexpr double thickness = 19;
  const auto [low, high] = chart.range();
  const Axis x(low - (low < 0 ? air * (high - low) : 0), high + air * (high - low), false);
  const std::vector<Tick> ticks = x.ticks(6);
  const double label_room = std::clamp(widest_label(chart.bars), 20.0, svg_usable_width / 2);

  SvgPlot plot{.left = 2 * svg_margin + label_room,
               .right = svg_plot_end(ticks),
               .top = svg_margin,
               .bottom = svg_margin + row_height * static_cast<double>(chart.bars.size())};
  plot.x_axis(x, ticks, chart.x_label);
  const auto place = [&](double value) { return plot.x_at(x.fraction(value)); };
  double y = plot.top + row_height / 2;
  for (const Bar& bar : chart.bars) {
    plot.text(bar.label, plot.left - svg_margin, y, "end", label_room);
    plot.line(place(0), y, place(bar.value), y,
              fmt::format("stroke='{}' stroke-width='{}'", svg_colour(5), thickness));
    plot.path(fmt::format("M{:.1f},{:.1f} v8 m0,-4 H{:.1f} m0,-4 v8", place(bar.value - bar.spread),
                          y - 4, place(bar.value + bar.spread)),
              "stroke='#222222'");
    y += row_height;
  }
  plot.line(place(0), plot.top, place(0), plot.bottom);
  return plot.image(plot.bottom + svg_x_axis_height + svg_margin);
}

}  // namespace netkiln
