#pragma once

#include <array>
#include <functional>
#include <netkiln/logger.hpp>
#include <span>
#include <string>
#include <vector>

namespace netkiln {

struct CurvePoint {
  double x = 0;
  double y = 0;
  /// Half the height of the band around `y`.
  double spread = 0;
};

struct Curve {
  std::string label;
  std::vector<CurvePoint> points = {};
  /// A position in the palette. Past its end, colours return with dashes.
  std::size_t colour = 0;
  /// Lets a curve that it runs along show through.
  bool dashed = false;
  /// Only its band is drawn.
  bool is_band = false;
};

/// What to draw, whatever it is drawn on.
struct Chart {
  std::string title = {};
  std::string x_label = "epoch";
  std::string y_label = {};
  bool logarithmic = false;
  std::vector<Curve> curves = {};
  /// Otherwise the x axis starts at 0.
  bool logarithmic_x = false;
  /// If it is set, saved charts show this in place of a whole number on the x axis.
  std::function<std::string(double x)> x_text = {};

  /// Whether the axis has a place for this height.
  bool can_show(double y) const;
};

/// A bar from 0 to `value`, with a whisker of `spread` to each side of its end.
struct Bar {
  std::string label;
  double value = 0;
  double spread = 0;
};

/// Bars that lie on their sides, the first on top.
struct BarChart {
  std::string x_label;
  std::vector<Bar> bars = {};

  /// The least and the greatest x that has 0 and every whisker between them. They differ.
  std::pair<double, double> range() const;
};

/// Okabe and Ito's colours, which people with any kind of colour blindness can tell apart.
inline constexpr std::array<unsigned, 8> chart_palette{0x0072B2, 0xD55E00, 0x009E73, 0xCC79A7,
                                                       0xE69F00, 0x56B4E9, 0x555555, 0xB8A900};

/// Whether records fall on the ends of epochs, so that epochs suit the x axis better than steps.
bool logged_by_epoch(std::span<const Record> records, Index steps_per_epoch);

/// One split's finite values of a metric. A unit of x is `steps_per_unit` steps.
std::vector<CurvePoint> points_of(std::span<const Record> records, const std::string& split,
                                  const std::string& metric, Index steps_per_unit);

/// At most `most` points (4 or more): the ends, and the lowest and highest of each stretch between,
/// so that spikes stay.
std::vector<CurvePoint> thinned(const std::vector<CurvePoint>& points, std::size_t most);

/// A run's loss, with one curve for each split.
Chart chart_of_records(std::span<const Record> records, Index steps_per_epoch = 1);

/// Text on one line, without control characters.
std::string one_line(std::string_view text);

}  // namespace netkiln
