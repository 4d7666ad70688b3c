#include "report/terminal_chart.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <optional>

#include "report/axis.hpp"
#include "support/console.hpp"

namespace netkiln {
namespace {

/// A grid of characters, each of which is a braille pattern of 2 by 4 dots.
class DotCanvas {
 public:
  struct Cell {
    unsigned dots = 0;
    std::size_t curve = 0;
  };

  DotCanvas(int columns, int rows) : columns_(columns), rows_(rows), cells_(columns * rows) {}

  /// Positions are fractions of the axes.
  int column_of(double x) const { return dot_x(x) / 2; }
  int row_of(double y) const { return dot_y(y) / 4; }
  const Cell& at(int column, int row) const { return cells_[row * columns_ + column]; }

  void draw_line(const CurvePoint& from, const CurvePoint& to, std::size_t curve) {
    static constexpr unsigned bits[4][2] = {{1, 8}, {2, 16}, {4, 32}, {64, 128}};
    const int steps =
        std::max({std::abs(dot_x(to.x) - dot_x(from.x)), std::abs(dot_y(to.y) - dot_y(from.y)), 1});
    for (int step = 0; step <= steps; ++step) {
      const double share = static_cast<double>(step) / steps;
      const int x = dot_x(std::lerp(from.x, to.x, share));
      const int y = dot_y(std::lerp(from.y, to.y, share));
      Cell& cell = cells_[y / 4 * columns_ + x / 2];
      cell = {cell.dots | bits[y % 4][x % 2], curve};
    }
  }

 private:
  static int dot(double fraction, int dots) {
    return static_cast<int>(std::lround(std::clamp(fraction, 0.0, 1.0) * (dots - 1)));
  }
  int dot_x(double x) const { return dot(x, 2 * columns_); }
  int dot_y(double y) const { return dot(1 - y, 4 * rows_); }

  int columns_;
  int rows_;
  std::vector<Cell> cells_;
};

void draw_curves(const Chart& chart, const ChartAxes& axes, DotCanvas& canvas) {
  for (std::size_t index = 0; index < chart.curves.size(); ++index) {
    std::optional<CurvePoint> last;
    for (const CurvePoint& point : chart.curves[index].points) {
      if (chart.can_show(point.y)) {
        const CurvePoint here{axes.x.fraction(point.x), axes.y.fraction(point.y)};
        canvas.draw_line(last.value_or(here), here, index);
        last = here;
      }
    }
  }
}

/// Curves are told apart by colour. Those that would have none, or share one, get a symbol.
std::string cell_text(const DotCanvas::Cell& cell, bool colour) {
  static constexpr std::string_view symbols = "+ox*#%@=~^&$abcdefghijklmnpqrstuvwyz";
  if (cell.dots == 0) {
    return " ";
  }
  const std::size_t dotted = colour ? chart_palette.size() : 1;
  std::string text = cell.curve < dotted
                         ? std::string{'\xE2', static_cast<char>(0xA0 | cell.dots >> 6),
                                       static_cast<char>(0x80 | (cell.dots & 0x3F))}
                         : std::string(symbols.substr((cell.curve - dotted) % symbols.size(), 1));
  if (!colour) {
    return text;
  }
  // The nearest of a terminal's 6 x 6 x 6 colours; not every terminal has more.
  const unsigned rgb = chart_palette[cell.curve % chart_palette.size()];
  const auto level = [rgb](int shift) { return (std::max(rgb >> shift & 0xFF, 35U) - 35) / 40; };
  return fmt::format("\x1B[38;5;{}m{}\x1B[0m", 16 + 36 * level(16) + 6 * level(8) + level(0), text);
}

std::string trimmed_line(const std::string& line) {
  return line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
}

std::string x_axis_lines(const Axis& axis, const DotCanvas& canvas, int margin, int columns) {
  std::vector<bool> marked(columns);
  std::string labels;
  for (const Tick& tick : axis.ticks(columns / 10, true)) {
    const int column = canvas.column_of(axis.fraction(tick.value));
    const std::string& label = tick.label;
    const int length = static_cast<int>(label.size());
    const int start = margin + 2 + std::min(column - length / 2, columns - length);
    if (start > static_cast<int>(labels.size())) {
      labels.resize(start, ' ');
      labels += label;
      marked[column] = true;
    }
  }
  std::string rule = std::string(margin, ' ') + " └";
  for (const bool mark : marked) {
    rule += mark ? "┬" : "─";
  }
  return rule + '\n' + labels + '\n';
}

}  // namespace

TerminalStyle TerminalStyle::of_standard_output() {
  TerminalStyle style;
  if (const int width = terminal_columns(STDOUT_FILENO); width > 0) {
    style.columns = std::min(width, 110);
    style.colour = std::getenv("NO_COLOR") == nullptr;
  }
  return style;
}

std::string terminal_chart(const Chart& chart, const TerminalStyle& style) {
  const std::optional<ChartAxes> axes = axes_of(chart, false);
  if (!axes) {
    return {};
  }
  const std::vector<Tick> ticks = axes->y.ticks(std::max(style.rows / 2, 3));
  int margin = 0;
  for (const Tick& tick : ticks) {
    margin = std::max(margin, static_cast<int>(tick.label.size()));
  }
  const int columns = std::max(style.columns - margin - 3, 20);
  DotCanvas canvas(columns, style.rows);
  draw_curves(chart, *axes, canvas);
  std::vector<std::string> labels(style.rows);
  for (const Tick& tick : ticks) {
    labels[canvas.row_of(axes->y.fraction(tick.value))] = tick.label;
  }

  const auto centred = [&](const std::string& text) {
    return trimmed_line(fmt::format("{:{}}{:^{}}", "", margin + 2, one_line(text), columns));
  };
  std::string text = chart.title.empty() ? "" : centred(chart.title);
  text += one_line(chart.y_label) + (chart.logarithmic ? " (log scale)\n" : "\n");
  for (int row = 0; row < style.rows; ++row) {
    std::string line =
        fmt::format("{:>{}} {}", labels[row], margin, labels[row].empty() ? "│" : "┤");
    for (int column = 0; column < columns; ++column) {
      line += cell_text(canvas.at(column, row), style.colour);
    }
    text += trimmed_line(line);
  }
  text += x_axis_lines(axes->x, canvas, margin, columns) + centred(chart.x_label);
  for (std::size_t index = 0; index < chart.curves.size(); ++index) {
    const std::string sample = cell_text({0x12, index}, style.colour);
    text += fmt::format("{:{}}{}{} {}\n", "", margin + 2, sample, sample,
                        one_line(chart.curves[index].label));
  }
  return text;
}

}  // namespace netkiln
