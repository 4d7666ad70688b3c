// BMP has no library of its own, and those that read all its kinds bring a toolkit with them.

#include <algorithm>
#include <array>
#include <bit>

#include "formats/pictures/decoders.hpp"

namespace netkiln {
namespace {

enum BmpCompression : std::uint8_t { bmp_plain, bmp_runs_of_8, bmp_runs_of_4, bmp_bit_fields };

class BmpReader {
 public:
  explicit BmpReader(const PictureFile& file) : file_(file) {}

  Picture read() const {
    if (compression_ > bmp_bit_fields || bits_ > 32) {
      throw file_.unsupported("a BMP of 64 bits or with another format inside");
    }
    const bool has_runs = compression_ == bmp_runs_of_8 || compression_ == bmp_runs_of_4;
    if ((!std::has_single_bit(bits_) && bits_ != 24) || (has_runs && bits_ * compression_ != 8)) {
      throw file_.damaged("its header is corrupt");
    }
    if (bits_ > 8) {
      return read_colours();
    }
    Picture positions = file_.blank(std::abs(height_), width_, 1);
    if (has_runs) {
      read_runs(positions);
    }
    for (Index y = 0; !has_runs && y < positions.height; ++y) {
      for (Index x = 0; x < width_; ++x) {
        positions.pixels[pixel(y, x)] = packed(row_start(y), x);
      }
    }
    return look_up(positions);
  }

 private:
  std::uint32_t number(Index at, Index bytes) const {
    if (at + bytes > std::ssize(file_.bytes)) {
      throw file_.damaged("the file is cut short");
    }
    std::uint32_t value = 0;
    while (bytes-- > 0) {
      value = value << 8U | file_.data()[at + bytes];
    }
    return value;
  }

  /// Value `x` of those of up to 8 bits that start at the byte `at`.
  std::uint8_t packed(Index at, Index x) const {
    return number(at + x * bits_ / 8, 1) >> (8 - bits_ - x * bits_ % 8) & ((1U << bits_) - 1);
  }

  Index row_start(Index y) const { return start_ + y * ((width_ * bits_ + 31) / 32 * 4); }
  /// Rows are stored from the bottom up, unless the height is negative.
  Index pixel(Index y, Index x) const { return (height_ < 0 ? y : height_ - 1 - y) * width_ + x; }

  Picture read_colours() const {
    std::array<std::uint32_t, 4> masks{0xFF0000, 0xFF00, 0xFF, 0};
    if (compression_ == bmp_bit_fields) {
      masks = {number(54, 4), number(58, 4), number(62, 4), header_ >= 56 ? number(66, 4) : 0};
    } else if (bits_ == 16) {
      masks = {0x7C00, 0x3E0, 0x1F, 0};
    }
    Picture picture = file_.blank(std::abs(height_), width_, masks[3] != 0 ? 4 : 3);
    for (Index y = 0; y < picture.height; ++y) {
      for (Index x = 0; x < width_; ++x) {
        const std::uint64_t value = number(row_start(y) + x * (bits_ / 8), bits_ / 8);
        for (Index i = 0; i < picture.channels; ++i) {
          picture.pixels[pixel(y, x) * picture.channels + i] =
              (value & masks[i]) * 255 / std::max(masks[i], 1U);
        }
      }
    }
    return picture;
  }

  void read_runs(Picture& positions) const {
    for (Index at = start_, x = 0, y = 0;
         y < positions.height && (x < width_ || y + 1 < positions.height);) {
      const Index repeats = number(at, 1);
      const Index code = number(at + 1, 1);
      at += 2;
      if (repeats > 0 || code > 2) {
        for (Index i = 0; i < (repeats > 0 ? repeats : code) && x < width_; ++i) {
          positions.pixels[pixel(y, x++)] =
              repeats > 0 ? packed(at - 1, i % (8 / bits_)) : packed(at, i);
        }
        at += repeats > 0 ? 0 : (code * bits_ + 15) / 16 * 2;
      } else if (code == 2) {  // A jump.
        x += number(at, 1);
        y += number(at + 1, 1);
        at += 2;
      } else {  // The end of the row, or of the picture.
        x = 0;
        y = code == 0 ? y + 1 : positions.height;
      }
    }
  }

  /// Grey pictures are stored with a palette too.
  Picture look_up(const Picture& positions) const {
    const Index stated = is_os2_ ? 0 : number(46, 4);
    const Index entry_bytes = is_os2_ ? 3 : 4;
    std::array<std::uint32_t, 256> palette{};
    for (Index i = 0, at = 14 + header_;
         i < (1 << bits_) && (stated == 0 || i < stated) && at < start_; ++i, at += entry_bytes) {
      palette[i] = number(at, 3);
    }
    const bool is_grey = std::ranges::all_of(
        palette, [](std::uint32_t colour) { return colour == (colour & 0xFFU) * 0x010101; });
    Picture picture = file_.blank(positions.height, width_, is_grey ? 1 : 3);
    std::uint8_t* next = picture.pixels.data();
    for (const std::uint8_t position : positions.pixels) {
      for (Index i = 0; i < picture.channels; ++i) {
        *next++ = palette[position] >> (16 - 8 * i);
      }
    }
    return picture;
  }

  const PictureFile& file_;
  Index start_ = number(10, 4);
  Index header_ = number(14, 4);
  bool is_os2_ = header_ == 12;
  Index width_ = static_cast<std::int32_t>(number(18, is_os2_ ? 2 : 4));
  Index height_ = static_cast<std::int32_t>(is_os2_ ? number(20, 2) : number(22, 4));
  std::uint32_t bits_ = number(is_os2_ ? 24 : 28, 2);
  std::uint32_t compression_ = is_os2_ ? 0 : number(30, 4);
};

}  // namespace

Picture decode_bmp(const PictureFile& file) { return BmpReader(file).read(); }

}  // namespace netkiln
