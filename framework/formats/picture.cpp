#include "formats/picture.hpp"

#include <fmt/format.h>
#include <libexif/exif-data.h>
#include <png.h>
#include <turbojpeg.h>

#include <memory>

#include "formats/messages.hpp"
#include "support/files.hpp"

namespace netkiln {
namespace {

constexpr Index most_pixels = 150'000'000;

InputError bad_picture(const std::string& path, const std::string& cause) {
  return file_error(path, 0, "the picture is cut short or corrupt: " + shown(cause),
                    "replace or remove the file");
}

Picture blank_picture(const std::string& path, Index height, Index width, Index channels) {
  if (height * width > most_pixels || height * width == 0) {
    throw file_error(
        path, 0,
        fmt::format("the picture has {}×{} pixels, and the limit is 150 million", height, width),
        "scale it down");
  }
  return {height, width, channels, std::vector<std::uint8_t>(height * width * channels)};
}

/// Mixes each pixel with `backdrop` by its last channel, and drops that channel.
void blend_last_channel(Picture& picture, int backdrop) {
  const Index colours = --picture.channels;
  for (Index pixel = 0; pixel < picture.height * picture.width; ++pixel) {
    const std::uint8_t* from = &picture.pixels[pixel * (colours + 1)];
    const int share = from[colours];
    for (Index i = 0; i < colours; ++i) {
      picture.pixels[pixel * colours + i] =
          (from[i] * share + backdrop * (255 - share) + 127) / 255;
    }
  }
  picture.pixels.resize(picture.height * picture.width * colours);
}

Picture decode_png(const std::string& bytes, const std::string& path) {
  png_image image{.version = PNG_IMAGE_VERSION};
  const std::unique_ptr<png_image, void (*)(png_image*)> owner(&image, png_image_free);
  if (png_image_begin_read_from_memory(&image, bytes.data(), bytes.size()) == 0) {
    throw bad_picture(path, image.message);
  }
  // Without this flag libpng takes 16-bit samples for linear light, and brightens them.
  image.flags |= PNG_IMAGE_FLAG_16BIT_sRGB;
  image.format &= PNG_FORMAT_FLAG_COLOR | PNG_FORMAT_FLAG_ALPHA;
  Picture picture =
      blank_picture(path, image.height, image.width, PNG_IMAGE_PIXEL_CHANNELS(image.format));
  if (png_image_finish_read(&image, nullptr, picture.pixels.data(), 0, nullptr) == 0) {
    throw bad_picture(path, image.message);
  }
  if (picture.channels % 2 == 0) {
    blend_last_channel(picture, 255);
  }
  return picture;
}

/// EXIF's orientation, from 1 (upright) to 8.
int jpeg_orientation(const unsigned char* bytes, std::size_t size) {
  const std::unique_ptr<ExifData, void (*)(ExifData*)> exif(exif_data_new_from_data(bytes, size),
                                                            exif_data_unref);
  const ExifEntry* entry =
      exif ? exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : nullptr;
  return entry != nullptr && entry->size >= 2
             ? exif_get_short(entry->data, exif_data_get_byte_order(exif.get()))
             : 1;
}

Picture upright(Picture stored, int orientation) {
  if (orientation < 2 || orientation > 8) {
    return stored;
  }
  const bool transposed = orientation > 4;
  const bool right_to_left = orientation == 2 || orientation == 3 || orientation >= 7;
  const bool bottom_up =
      orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  Picture picture{transposed ? stored.width : stored.height,
                  transposed ? stored.height : stored.width, stored.channels};
  picture.pixels.reserve(stored.pixels.size());
  for (Index y = 0; y < picture.height; ++y) {
    for (Index x = 0; x < picture.width; ++x) {
      Index row = transposed ? x : y;
      Index column = transposed ? y : x;
      row = bottom_up ? stored.height - 1 - row : row;
      column = right_to_left ? stored.width - 1 - column : column;
      const std::uint8_t* pixel = &stored.pixels[(row * stored.width + column) * stored.channels];
      picture.pixels.insert(picture.pixels.end(), pixel, pixel + stored.channels);
    }
  }
  return picture;
}

Picture decode_jpeg(const std::string& text, const std::string& path) {
  const auto* bytes = reinterpret_cast<const unsigned char*>(text.data());
  const std::unique_ptr<void, int (*)(tjhandle)> decoder(tjInitDecompress(), tjDestroy);
  const auto require = [&](int status) {
    // Cameras leave harmless oddities, which are warnings. So is missing data, which is not
    // harmless.
    const std::string cause = status == 0 ? "" : tjGetErrorStr2(decoder.get());
    const bool loses_data =
        cause.starts_with("Premature") ||
        (cause.starts_with("Corrupt") && cause.find("extraneous") == std::string::npos);
    if (status != 0 && (tjGetErrorCode(decoder.get()) == TJERR_FATAL || loses_data)) {
      throw bad_picture(path, cause);
    }
  };
  int width = 0;
  int height = 0;
  int sampling = 0;
  int space = 0;
  require(
      tjDecompressHeader3(decoder.get(), bytes, text.size(), &width, &height, &sampling, &space));
  const bool is_print = space == TJCS_CMYK || space == TJCS_YCCK;
  const int format = is_print ? TJPF_CMYK : (space == TJCS_GRAY ? TJPF_GRAY : TJPF_RGB);
  Picture picture = blank_picture(path, height, width, tjPixelSize[format]);
  require(tjDecompress2(decoder.get(), bytes, text.size(), picture.pixels.data(), width, 0, height,
                        format, TJFLAG_LIMITSCANS));
  if (is_print) {
    blend_last_channel(picture, 0);  // JPEG stores the inks inverted.
  }
  return upright(std::move(picture), jpeg_orientation(bytes, text.size()));
}

}  // namespace

bool starts_like_picture(std::string_view bytes) {
  return bytes.starts_with("\x89PNG") || bytes.starts_with("\xFF\xD8\xFF");
}

Picture read_picture(const std::string& path) {
  const std::string bytes = read_file(path);
  if (!starts_like_picture(bytes)) {
    throw file_error(path, 0, "this is not a PNG or JPEG picture", "convert or remove the file");
  }
  return bytes[1] == 'P' ? decode_png(bytes, path) : decode_jpeg(bytes, path);
}

}  // namespace netkiln
