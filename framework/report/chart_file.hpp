#pragma once

#include <filesystem>

#include "report/chart.hpp"

namespace netkiln {

inline std::vector<std::string> chart_endings() { return {".svg", ".png", ".pdf"}; }

/// Draws an SVG, PNG or PDF, as the file's ending says. The chart must have a point to show.
/// Throws InputError for another ending, or if a PNG or PDF is wanted and librsvg is missing.
void save_chart(const Chart& chart, const std::filesystem::path& file);
void save_chart(const BarChart& chart, const std::filesystem::path& file);

}  // namespace netkiln
