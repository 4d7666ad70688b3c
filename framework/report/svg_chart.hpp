#pragma once

#include <string>

#include "report/chart.hpp"

namespace netkiln {

/// An SVG document, and its size in its own units.
struct SvgImage {
  static constexpr double units_an_inch = 120;
  static constexpr double width = 6 * units_an_inch;

  double height = 0;
  std::string text;
};

/// The chart must have a point to show.
SvgImage draw_svg(const Chart& chart);
SvgImage draw_svg(const BarChart& chart);

}  // namespace netkiln
