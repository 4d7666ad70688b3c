#pragma once

#include <csetjmp>
#include <netkiln/error.hpp>
#include <string_view>

#include "formats/picture.hpp"

namespace netkiln {

struct PictureFile {
  std::string path;
  std::string bytes;

  const unsigned char* data() const { return reinterpret_cast<const unsigned char*>(bytes.data()); }
  InputError damaged(std::string_view cause) const;
  /// `kind` is such as "a JPEG of 12 bits".
  InputError unsupported(const std::string& kind) const;
  /// Zeros, unless the size is past the limit. `full` is 255 for bytes.
  Picture blank(Index height, Index width, Index channels, float full = 255) const;
};

Picture decode_bmp(const PictureFile& file);
Picture decode_jpeg(const PictureFile& file);
Picture decode_png(const PictureFile& file);
Picture decode_tiff(const PictureFile& file);
Picture decode_webp(const PictureFile& file);

/// EXIF's orientation, where 1 is upright, or else XMP's. Either may be empty.
int orientation_in(std::string_view exif, std::string_view xmp);
Picture upright(Picture stored, int orientation);

/// Mixes each byte with `backdrop` by its pixel's last channel, and drops that channel.
void blend_last_channel(Picture& picture, int backdrop);

/// Whether `calls` returned, where a C library reports failure by a jump to `exit`. The jump runs
/// no destructors, so `calls` must hold nothing that has one while it is in the library.
template <class Calls>
[[gnu::noinline]] bool returns(std::jmp_buf& exit, const Calls& calls) {
  if (setjmp(exit) != 0) {
    return false;
  }
  calls();
  return true;
}

}  // namespace netkiln
