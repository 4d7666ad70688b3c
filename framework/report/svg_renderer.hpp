#pragma once

#include <string>

#include "report/svg_chart.hpp"

namespace netkiln {

// Both return a file's bytes, and throw InputError if librsvg is missing.

std::string render_png(const SvgImage& image);
std::string render_pdf(const SvgImage& image);

}  // namespace netkiln
