#include "formats/pictures/png_bytes.hpp"

#include <png.h>

#include <stdexcept>

namespace netkiln {
namespace {

void append_png_bytes(png_structp png, png_bytep bytes, std::size_t count) {
  static_cast<std::string*>(png_get_io_ptr(png))
      ->append(reinterpret_cast<const char*>(bytes), count);
}

/// libpng leaves by longjmp, so nothing here has a destructor.
bool write_png(png_structp png, png_infop info, Index height, Index width,
               const std::uint8_t* pixels, png_text* text) {
  if (setjmp(png_jmpbuf(png)) != 0) {
    return false;
  }
  png_set_IHDR(png, info, width, height, 8, PNG_COLOR_TYPE_RGB, PNG_INTERLACE_NONE,
               PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  png_set_text(png, info, text, 1);
  png_write_info(png, info);
  for (Index row = 0; row < height; ++row) {
    png_write_row(png, pixels + row * width * 3);
  }
  png_write_end(png, nullptr);
  return true;
}

}  // namespace

std::string png_bytes(Index height, Index width, const std::uint8_t* pixels,
                      std::string_view comment) {
  std::string bytes;
  std::string key = "Comment";
  std::string value(comment);
  png_text text{.compression = PNG_TEXT_COMPRESSION_NONE, .key = key.data(), .text = value.data()};
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
  png_infop info = png_create_info_struct(png);
  png_set_write_fn(png, &bytes, append_png_bytes, [](png_structp /*png*/) {});
  const bool is_written = info != nullptr && write_png(png, info, height, width, pixels, &text);
  png_destroy_write_struct(&png, &info);
  if (!is_written) {
    throw std::runtime_error("libpng cannot write the image");
  }
  return bytes;
}

}  // namespace netkiln
