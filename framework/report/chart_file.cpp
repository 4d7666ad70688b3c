#include "report/chart_file.hpp"

#include <fmt/format.h>

#include "report/svg_chart.hpp"
#include "report/svg_renderer.hpp"
#include "support/output.hpp"

namespace netkiln {
namespace {

/// The file's bytes, with the output signature as a comment.
std::string signed_image(const SvgImage& image, const std::string& ending) {
  using namespace std::string_view_literals;
  if (ending == ".png") {
    constexpr std::size_t end_of_header = 33;
    // A whole chunk: its length, type, keyword, text and CRC.
    constexpr std::string_view comment =
        "\0\0\0\x1a"
        "tEXtComment\0Written by netkiln"
        "\xc4\x14\x5f\x4c"sv;
    static_assert(comment.find(output_signature) != std::string_view::npos);
    return render_png(image).insert(end_of_header, comment);
  }
  if (ending == ".pdf") {
    std::string pdf = render_pdf(image);
    // No object follows this keyword, so the file's offsets stay right.
    return pdf.insert(pdf.rfind("startxref"), fmt::format("% {}\n", output_signature));
  }
  return image.text + fmt::format("<!-- {} -->\n", output_signature);
}

}  // namespace

void save_chart(const Chart& chart, const std::filesystem::path& file) {
  save_output(file, signed_image(draw_svg(chart), require_ending(file, chart_endings())));
}

void save_chart(const BarChart& chart, const std::filesystem::path& file) {
  save_output(file, signed_image(draw_svg(chart), require_ending(file, chart_endings())));
}

}  // namespace netkiln
