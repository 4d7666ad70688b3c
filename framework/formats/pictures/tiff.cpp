// libtiff's conversion to RGB cuts samples to 8 bits and multiplies them by their opacity, so it
// serves only for the colour spaces that are not known here.

#include <algorithm>
#include <array>
#include <cmath>

#include "formats/pictures/tiff_file.hpp"

namespace netkiln {
namespace {

/// Makes colours and then opacity, from 0 to `full`, of the samples of one pixel.
class TiffColours {
 public:
  TiffColours(const TiffFile& tiff, int space, const PictureFile& file) : space_(space) {
    const int format = tiff.field(TIFFTAG_SAMPLEFORMAT);
    const bool is_grey = space == PHOTOMETRIC_MINISBLACK || space == PHOTOMETRIC_MINISWHITE;
    stored_ = space == PHOTOMETRIC_SEPARATED ? 4 : (space == PHOTOMETRIC_RGB ? 3 : 1);
    const int extra = tiff.samples() > stored_ ? tiff.extra_sample() : EXTRASAMPLE_UNSPECIFIED;
    colours_ = is_grey ? 1 : 3;
    has_opacity_ = extra != EXTRASAMPLE_UNSPECIFIED;
    is_premultiplied_ = extra == EXTRASAMPLE_ASSOCALPHA;
    if (tiff.samples() < stored_ || tiff.samples() > stored_ + (has_opacity_ ? 1 : 0)) {
      throw file.unsupported("a TIFF of " + std::to_string(tiff.samples()) + " bands");
    }
    const int value_bits = std::min<int>(tiff.bits(), 64) - (format == SAMPLEFORMAT_INT ? 1 : 0);
    largest_ = format == SAMPLEFORMAT_IEEEFP ? 1 : std::ldexp(1.0F, value_bits) - 1;
    is_deep_ = space != PHOTOMETRIC_PALETTE &&
               (tiff.bits() > 8 || format == SAMPLEFORMAT_INT || format == SAMPLEFORMAT_IEEEFP);
    if (space == PHOTOMETRIC_PALETTE &&
        (tiff.bits() > 16 || format > SAMPLEFORMAT_UINT ||
         TIFFGetField(tiff.get(), TIFFTAG_COLORMAP, &map_[0], &map_[1], &map_[2]) == 0)) {
      throw file.damaged("it has no palette");
    }
  }

  Index channels() const { return colours_ + (has_opacity_ ? 1 : 0); }
  float full() const { return is_deep_ ? largest_ : 255; }

  void write(const float* samples, Index pixel, Picture& picture) const {
    const float opacity = has_opacity_ ? samples[stored_] : largest_;
    for (Index i = 0; i < channels(); ++i) {
      float value = i < colours_ ? colour(samples, i) : opacity;
      if (is_premultiplied_ && i < colours_ && opacity > 0) {
        value *= largest_ / opacity;
      }
      if (is_deep_) {
        picture.counts[pixel * channels() + i] = value;
      } else {
        picture.pixels[pixel * channels() + i] =
            static_cast<std::uint8_t>(std::min(value * (255 / largest_) + 0.5F, 255.0F));
      }
    }
  }

 private:
  float colour(const float* samples, Index i) const {
    switch (space_) {
      case PHOTOMETRIC_MINISWHITE:  // Deep samples are measurements, which Pillow too keeps.
        return is_deep_ ? samples[0] : largest_ - samples[0];
      case PHOTOMETRIC_PALETTE:
        return static_cast<float>(map_[i][static_cast<Index>(samples[0])] >> 8U) * largest_ / 255;
      case PHOTOMETRIC_SEPARATED:
        return (largest_ - samples[i]) * (largest_ - samples[3]) / largest_;
      default:
        return samples[i];
    }
  }

  int space_;
  Index stored_ = 0;
  Index colours_ = 0;
  bool has_opacity_ = false;
  bool is_premultiplied_ = false;
  bool is_deep_ = false;
  float largest_ = 0;
  std::array<const std::uint16_t*, 3> map_ = {};
};

Picture read_tiff_colours(TiffFile& tiff, int space, const PictureFile& file) {
  const TiffColours colours(tiff, space, file);
  Picture picture = file.blank(tiff.height(), tiff.width(), colours.channels(), colours.full());
  const Index samples = tiff.samples();
  const Index pixels = picture.height * picture.width;
  std::vector<float> joined(tiff.has_planes() ? pixels * samples : 0);
  tiff.read_samples([&](Index first, Index plane, std::span<const float> values) {
    for (Index i = 0; joined.empty() && i * samples < std::ssize(values); ++i) {
      colours.write(&values[i * samples], first + i, picture);
    }
    for (Index i = 0; !joined.empty() && i < std::ssize(values); ++i) {
      joined[(first + i) * samples + plane] = values[i];
    }
  });
  for (Index i = 0; !joined.empty() && i < pixels; ++i) {
    colours.write(&joined[i * samples], i, picture);
  }
  return picture;
}

}  // namespace

Picture decode_tiff(const PictureFile& file) {
  TiffFile tiff(file);
  const int space = tiff.field<std::uint16_t>(
      TIFFTAG_PHOTOMETRIC, tiff.samples() >= 3 ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISWHITE);
  const bool is_known = space <= PHOTOMETRIC_PALETTE || space == PHOTOMETRIC_SEPARATED;
  if (!is_known && tiff.samples() > (tiff.extra_sample() == EXTRASAMPLE_UNSPECIFIED ? 3 : 4)) {
    throw file.unsupported("a TIFF of " + std::to_string(tiff.samples()) + " bands");
  }
  Picture picture = is_known ? read_tiff_colours(tiff, space, file) : tiff.read_as_rgb();
  picture.has_more = TIFFLastDirectory(tiff.get()) == 0;
  std::uint32_t size = 0;
  const char* xmp = nullptr;
  TIFFGetField(tiff.get(), TIFFTAG_XMLPACKET, &size, &xmp);
  const int orientation = tiff.field(TIFFTAG_ORIENTATION);
  return upright(std::move(picture),
                 orientation != 0 ? orientation : orientation_in({}, {xmp, size}));
}

}  // namespace netkiln
