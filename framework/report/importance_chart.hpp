#pragma once

#include "archive/importance.hpp"
#include "report/chart.hpp"

namespace netkiln {

/// Of the `most` columns that matter most.
BarChart chart_of_importance(const Importance& importance, std::size_t most = 30);

/// What the figures are, as a sentence without its capital and its full stop.
std::string importance_caption(const Importance& importance);

/// A mean or a spread of the chart, with the same decimals as all the others.
std::string bar_figure(const BarChart& chart, double value);

/// For a terminal: the caption, and a table with a bar for each column.
std::string importance_text(const Importance& importance);

}  // namespace netkiln
