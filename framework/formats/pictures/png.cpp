#include <png.h>

#include <charconv>
#include <cstring>
#include <span>

#include "formats/pictures/decoders.hpp"

namespace netkiln {
namespace {

/// libpng's simplified interface applies gamma and misreads interlaced 16-bit files.
struct PngReader {
  std::string_view unread;
  std::string failure = {};
  std::jmp_buf exit = {};
  png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, this, fail,
                                           [](png_structp, png_const_charp) {});
  png_infop info = png_create_info_struct(png);

  ~PngReader() { png_destroy_read_struct(&png, &info, nullptr); }

  static void fail(png_structp png, png_const_charp message) {
    auto& reader = *static_cast<PngReader*>(png_get_error_ptr(png));
    reader.failure = message;
    std::longjmp(reader.exit, 1);
  }

  static void read(png_structp png, png_bytep bytes, std::size_t count) {
    std::string_view& unread = static_cast<PngReader*>(png_get_io_ptr(png))->unread;
    if (count > unread.size()) {
      png_error(png, "the file is cut short");
    }
    std::memcpy(bytes, unread.data(), count);
    unread.remove_prefix(count);
  }
};

/// ImageMagick stores EXIF as text: an empty line, a name, a length, and lines of hexadecimal.
std::string raw_profile(std::string_view text) {
  for (int line = 0; line < 3; ++line) {
    text.remove_prefix(text.find('\n') + 1);
  }
  std::string digits(text);
  std::erase(digits, '\n');
  std::string bytes(digits.size() / 2, '\0');
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    std::from_chars(&digits[2 * i], &digits[2 * i + 2], reinterpret_cast<unsigned char&>(bytes[i]),
                    16);
  }
  return bytes;
}

int png_orientation(const PngReader& reader) {
  png_uint_32 size = 0;
  png_bytep chunk = nullptr;
  png_get_eXIf_1(reader.png, reader.info, &size, &chunk);
  std::string exif(chunk, chunk + size);
  std::string_view xmp;
  png_textp texts = nullptr;
  const int count = png_get_text(reader.png, reader.info, &texts, nullptr);
  for (const png_text& text : std::span(texts, count)) {
    if (exif.empty() && std::strcmp(text.key, "Raw profile type exif") == 0) {
      exif = raw_profile(text.text);
    } else if (std::strcmp(text.key, "XML:com.adobe.xmp") == 0) {
      xmp = text.text;
    }
  }
  return orientation_in(exif, xmp);
}

}  // namespace

Picture decode_png(const PictureFile& file) {
  PngReader reader{file.bytes};
  png_structp png = reader.png;
  png_infop info = reader.info;
  Picture picture;
  std::vector<std::uint8_t> pairs;
  const bool is_whole = returns(reader.exit, [&] {
    png_set_read_fn(png, &reader, PngReader::read);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_read_info(png, info);
    const int type = png_get_color_type(png, info);
    const bool has_opacity =
        (type & PNG_COLOR_MASK_ALPHA) != 0 || png_get_valid(png, info, PNG_INFO_tRNS) != 0;
    picture = file.blank(png_get_image_height(png, info), png_get_image_width(png, info),
                         ((type & PNG_COLOR_MASK_COLOR) != 0 ? 3 : 1) + (has_opacity ? 1 : 0),
                         png_get_bit_depth(png, info) == 16 ? 65535 : 255);
    png_set_expand(png);
    const int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    pairs.resize(2 * picture.counts.size());
    std::vector<std::uint8_t>& bytes = pairs.empty() ? picture.pixels : pairs;
    const std::size_t row_bytes = png_get_rowbytes(png, info);
    if (row_bytes * picture.height != bytes.size()) {
      png_error(png, "its chunks disagree about its channels");
    }
    for (Index row = 0; row < passes * picture.height; ++row) {
      png_read_row(png, &bytes[row % picture.height * row_bytes], nullptr);
    }
  });
  if (!is_whole) {
    throw file.damaged(reader.failure);
  }
  // The orientation may follow the pixels. No pixel is lost if this part is damaged.
  returns(reader.exit, [&] { png_read_end(png, info); });
  for (std::size_t i = 0; i < picture.counts.size(); ++i) {
    picture.counts[i] = static_cast<float>(256 * pairs[2 * i] + pairs[2 * i + 1]);
  }
  const std::string_view header(file.bytes.data(), file.bytes.find("IDAT"));
  picture.has_more = header.find(std::string_view("\0\0\0\10acTL", 8)) != std::string::npos;
  return upright(std::move(picture), png_orientation(reader));
}

}  // namespace netkiln
