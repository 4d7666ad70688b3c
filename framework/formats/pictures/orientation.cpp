#include <libexif/exif-data.h>

#include <algorithm>
#include <memory>

#include "formats/pictures/decoders.hpp"

namespace netkiln {
namespace {

/// 0 if there is none.
int exif_orientation(std::string_view bytes) {
  const std::string header("Exif\0\0", 6);
  const std::string block = (bytes.starts_with(header) ? "" : header) + std::string(bytes);
  const std::unique_ptr<ExifData, void (*)(ExifData*)> exif(
      exif_data_new_from_data(reinterpret_cast<const unsigned char*>(block.data()), block.size()),
      exif_data_unref);
  const ExifEntry* entry =
      exif ? exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : nullptr;
  if (entry == nullptr || entry->size < 2) {
    return 0;
  }
  const ExifByteOrder order = exif_data_get_byte_order(exif.get());
  return entry->format == EXIF_FORMAT_LONG ? static_cast<int>(exif_get_long(entry->data, order))
                                           : exif_get_short(entry->data, order);
}

template <class Sample>
std::vector<Sample> turned(const Picture& stored, const std::vector<Sample>& samples,
                           int orientation) {
  const bool transposed = orientation > 4;
  const bool right_to_left = orientation == 2 || orientation == 3 || orientation >= 7;
  const bool bottom_up =
      orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  std::vector<Sample> result(samples.size());
  Sample* next = result.data();
  for (Index y = 0; !samples.empty() && y < (transposed ? stored.width : stored.height); ++y) {
    for (Index x = 0; x < (transposed ? stored.height : stored.width); ++x) {
      Index row = transposed ? x : y;
      Index column = transposed ? y : x;
      row = bottom_up ? stored.height - 1 - row : row;
      column = right_to_left ? stored.width - 1 - column : column;
      next = std::copy_n(&samples[(row * stored.width + column) * stored.channels], stored.channels,
                         next);
    }
  }
  return result;
}

}  // namespace

int orientation_in(std::string_view exif, std::string_view xmp) {
  if (const int orientation = exif.empty() ? 0 : exif_orientation(exif); orientation != 0) {
    return orientation;
  }
  for (const std::string_view key : {"tiff:Orientation=\"", "tiff:Orientation>"}) {
    if (const auto at = xmp.find(key); at != std::string::npos && at + key.size() < xmp.size()) {
      return xmp[at + key.size()] - '0';
    }
  }
  return 1;
}

Picture upright(Picture stored, int orientation) {
  if (orientation >= 2 && orientation <= 8) {
    stored.pixels = turned(stored, stored.pixels, orientation);
    stored.counts = turned(stored, stored.counts, orientation);
    if (orientation > 4) {
      std::swap(stored.height, stored.width);
    }
  }
  return stored;
}

}  // namespace netkiln
