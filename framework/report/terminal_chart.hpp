#pragma once

#include <string>

#include "report/chart.hpp"

namespace netkiln {

struct TerminalStyle {
  int columns = 80;
  /// Of the plot itself, without its title, axis and legend.
  int rows = 14;
  bool colour = false;

  /// What suits standard output: its width, and colour if it is a terminal and NO_COLOR is unset.
  static TerminalStyle of_standard_output();
};

/// Lines of text with labelled axes and a legend; empty if the chart has no point to show.
/// For a run's loss: `terminal_chart(chart_of_records(records, steps_per_epoch))`.
std::string terminal_chart(const Chart& chart,
                           const TerminalStyle& style = TerminalStyle::of_standard_output());

}  // namespace netkiln
