#include "report/svg_renderer.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <memory>
#include <netkiln/error.hpp>
#include <stdexcept>

#include "support/installation.hpp"

namespace netkiln {
namespace {

void* open_rsvg() {
  constexpr const char* name = "librsvg-2.so.2";
  const std::filesystem::path bundled = bundled_file(name);
  void* const library = dlopen(bundled.empty() ? name : bundled.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library != nullptr && !bundled.empty()) {
    // The machine may have no fonts, and no settings for them.
    void* const fonts = reinterpret_cast<void* (*)()>(dlsym(library, "FcConfigCreate"))();
    reinterpret_cast<int (*)(void*, const char*, int)>(dlsym(library, "FcConfigParseAndLoad"))(
        fonts, bundled_file("fonts.conf").c_str(), 1);
    reinterpret_cast<int (*)(void*)>(dlsym(library, "FcConfigSetCurrent"))(fonts);
  }
  return library;
}

/// Calls a function of librsvg, or of a library that it links. They are loaded on first use, since
/// there are some forty of them, which would slow the start of every command.
template <class Result = void*, class... Arguments>
Result call_rsvg(const char* name, Arguments... arguments) {
  static void* const library = open_rsvg();
  void* const function = library != nullptr ? dlsym(library, name) : nullptr;
  if (function == nullptr) {
    throw InputError("a chart in a PNG or PDF file needs librsvg 2.46 or later",
                     "install it (Debian: librsvg2-2), or give --out an .svg file");
  }
  return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
}

struct RsvgRelease {
  const char* function;

  void operator()(void* object) const { call_rsvg<void>(function, object); }
};
using RsvgObject = std::unique_ptr<void, RsvgRelease>;

int append_cairo_bytes(void* text, const char* bytes, unsigned count) {
  static_cast<std::string*>(text)->append(bytes, count);
  return 0;
}

/// Paints one of Cairo's surfaces, which has `scale` of its units for one of the image's.
void paint_svg(const SvgImage& image, void* surface, double scale) {
  const RsvgObject document(
      call_rsvg("rsvg_handle_new_from_data", image.text.data(), image.text.size(), nullptr),
      {"g_object_unref"});
  const RsvgObject context(call_rsvg("cairo_create", surface), {"cairo_destroy"});
  const std::array viewport{0.0, 0.0, scale * SvgImage::width, scale * image.height};
  if (!document || call_rsvg<int>("rsvg_handle_render_document", document.get(), context.get(),
                                  viewport.data(), nullptr) == 0) {
    throw std::runtime_error("librsvg cannot draw the chart; give --out an .svg file");
  }
}

void require_cairo_success(int status) {
  if (status != 0) {
    throw std::runtime_error(std::string("cannot draw the chart: ") +
                             call_rsvg<const char*>("cairo_status_to_string", status));
  }
}

}  // namespace

std::string render_png(const SvgImage& image) {
  constexpr double dots_an_inch = 300;
  constexpr double most_rows = 32000;
  constexpr int rgb_format = 1;
  const double scale = std::min(dots_an_inch / SvgImage::units_an_inch, most_rows / image.height);
  const RsvgObject surface(
      call_rsvg("cairo_image_surface_create", rgb_format, static_cast<int>(scale * SvgImage::width),
                static_cast<int>(scale * image.height)),
      {"cairo_surface_destroy"});
  paint_svg(image, surface.get(), scale);
  std::string png;
  require_cairo_success(
      call_rsvg<int>("cairo_surface_write_to_png_stream", surface.get(), append_cairo_bytes, &png));
  return png;
}

std::string render_pdf(const SvgImage& image) {
  constexpr double scale = 72 / SvgImage::units_an_inch;
  std::string pdf;
  const RsvgObject surface(call_rsvg("cairo_pdf_surface_create_for_stream", append_cairo_bytes,
                                     &pdf, scale * SvgImage::width, scale * image.height),
                           {"cairo_surface_destroy"});
  paint_svg(image, surface.get(), scale);
  call_rsvg<void>("cairo_surface_finish", surface.get());
  require_cairo_success(call_rsvg<int>("cairo_surface_status", surface.get()));
  return pdf;
}

}  // namespace netkiln
