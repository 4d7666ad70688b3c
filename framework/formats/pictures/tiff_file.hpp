#pragma once

#include <tiffio.h>

#include <functional>
#include <memory>
#include <span>

#include "formats/pictures/decoders.hpp"

namespace netkiln {

/// The first page of a TIFF file. What libtiff complains of becomes an InputError.
class TiffFile {
 public:
  /// Takes the samples of a stretch of pixels, or those of one plane.
  using TakeSamples = std::function<void(Index first_pixel, Index plane, std::span<const float>)>;

  explicit TiffFile(const PictureFile& file);

  TIFF* get() const { return tiff_.get(); }

  template <class T = std::uint16_t>
  T field(std::uint32_t tag, T absent = 0) const {
    TIFFGetField(get(), tag, &absent);
    return absent;
  }

  Index height() const { return field<std::uint32_t>(TIFFTAG_IMAGELENGTH); }
  Index width() const { return field<std::uint32_t>(TIFFTAG_IMAGEWIDTH); }
  Index bits() const { return field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE, 1); }
  Index samples() const { return field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL, 1); }
  bool has_planes() const { return field(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE; }
  /// What the first sample after the colours is, as an EXTRASAMPLE_ value.
  int extra_sample() const;

  /// The numbers as they are stored, whether in strips or tiles.
  void read_samples(const TakeSamples& take);
  /// libtiff's own conversion, for colour spaces such as YCbCr and Lab.
  Picture read_as_rgb();

 private:
  void require(bool succeeded) const;

  const PictureFile& file_;
  std::string failure_;
  bool has_undeclared_samples_ = false;
  std::unique_ptr<TIFF, void (*)(TIFF*)> tiff_{nullptr, TIFFClose};
};

}  // namespace netkiln
