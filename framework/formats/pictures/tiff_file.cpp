#include "formats/pictures/tiff_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdio>

#include "support/element_types.hpp"

namespace netkiln {
namespace {

/// A tile may be larger than its picture, but not larger than both that and this.
constexpr double most_spare_tile_pixels = 4096 * 4096;

std::string tiff_message(const char* format, va_list values) {
  std::array<char, 200> text{};
  std::vsnprintf(text.data(), text.size(), format, values);
  return text.data();
}

/// Samples that do not fill whole bytes follow each other, with the highest bit first.
void unpack_bits(const char* row, Index bits, std::span<float> samples) {
  std::uint64_t held = 0;
  Index held_bits = 0;
  for (float& sample : samples) {
    for (; held_bits < bits; held_bits += 8) {
      held = held << 8U | static_cast<std::uint8_t>(*row++);
    }
    held_bits -= bits;
    sample = static_cast<float>(held >> held_bits & ((1U << bits) - 1));
  }
}

}  // namespace

TiffFile::TiffFile(const PictureFile& file) : file_(file) {
  const auto on_error = [](TIFF*, void* self, const char*, const char* format, va_list values) {
    std::string& failure = static_cast<TiffFile*>(self)->failure_;
    failure = failure.empty() ? tiff_message(format, values) : failure;
    return 1;
  };
  // Most warnings are of private tags. The JPEG and fax codecs also only warn of missing data.
  const auto on_warning = [](TIFF*, void* self, const char*, const char* format, va_list values) {
    auto& tiff = *static_cast<TiffFile*>(self);
    const std::string text = tiff_message(format, values);
    if (text.starts_with("Premature") || text.starts_with("Line length mismatch") ||
        (text.starts_with("Corrupt") && text.find("extraneous") == std::string::npos)) {
      tiff.failure_ = text;
    }
    tiff.has_undeclared_samples_ |= text.find("as ExtraSamples") != std::string::npos;
    return 1;
  };
  const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(TIFFOpenOptionsAlloc(),
                                                                             TIFFOpenOptionsFree);
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), on_error, this);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), on_warning, this);
  tiff_.reset(TIFFOpenExt(file.path.c_str(), "r", options.get()));
  if (tiff_) {
    failure_.clear();  // A tag with a bad value is left out, and the pixels may be whole.
  }
  require(tiff_ != nullptr);
  if (const int codec = field(TIFFTAG_COMPRESSION); TIFFIsCODECConfigured(codec) == 0) {
    throw file.unsupported(fmt::format("a TIFF with compression number {}", codec));
  }
  if (static_cast<double>(field<std::uint32_t>(TIFFTAG_TILEWIDTH)) *
          field<std::uint32_t>(TIFFTAG_TILELENGTH) >
      std::max(most_spare_tile_pixels, 4.0 * height() * width())) {
    throw file.damaged("its tiles are far larger than it is");
  }
}

void TiffFile::require(bool succeeded) const {
  if (!succeeded || !failure_.empty()) {
    const std::string name = file_.path + ": ";
    throw file_.damaged(failure_.empty()
                            ? "its tags disagree"
                            : failure_.substr(failure_.starts_with(name) ? name.size() : 0));
  }
}

int TiffFile::extra_sample() const {
  std::uint16_t count = 0;
  const std::uint16_t* kinds = nullptr;
  TIFFGetField(get(), TIFFTAG_EXTRASAMPLES, &count, &kinds);
  // OpenCV writes opacity without declaring it.
  if (has_undeclared_samples_ && samples() == 4) {
    return EXTRASAMPLE_UNASSALPHA;
  }
  return count > 0 ? kinds[0] : EXTRASAMPLE_UNSPECIFIED;
}

void TiffFile::read_samples(const TakeSamples& take) {
  const int format = field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT);
  const char letter =
      format == SAMPLEFORMAT_IEEEFP ? 'F' : (format == SAMPLEFORMAT_INT ? 'I' : 'U');
  const Index depth = bits();
  const ElementType* type = find_element_type(letter + std::to_string(depth));
  if (format > SAMPLEFORMAT_VOID || (type == nullptr && (letter != 'U' || depth > 16))) {
    throw file_.unsupported(fmt::format("a TIFF of complex or {}-bit samples", depth));
  }
  const bool is_tiled = TIFFIsTiled(get()) != 0;
  const Index block_width = is_tiled ? field<std::uint32_t>(TIFFTAG_TILEWIDTH) : width();
  const Index block_height =
      field<std::uint32_t>(is_tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, height());
  const Index planes = has_planes() ? samples() : 1;
  const Index row_bytes = (block_width * (samples() / planes) * depth + 7) / 8;
  require(block_width > 0 && block_height > 0);
  std::string block(std::min(block_height, height()) * row_bytes, '\0');
  std::vector<float> values;
  for (Index plane = 0; plane < planes; ++plane) {
    for (Index top = 0; top < height(); top += block_height) {
      for (Index left = 0; left < width(); left += block_width) {
        const Index rows = std::min(block_height, height() - top);
        const Index size = rows * row_bytes;
        require(size ==
                (is_tiled ? TIFFReadEncodedTile(get(), TIFFComputeTile(get(), left, top, 0, plane),
                                                block.data(), size)
                          : TIFFReadEncodedStrip(get(), TIFFComputeStrip(get(), top, plane),
                                                 block.data(), size)));
        values.resize(std::min(block_width, width() - left) * (samples() / planes));
        for (Index y = 0; y < rows; ++y) {
          if (type != nullptr) {
            type->widen(&block[y * row_bytes], values);
          } else {
            unpack_bits(&block[y * row_bytes], depth, values);
          }
          take((top + y) * width() + left, plane, values);
        }
      }
    }
  }
}

Picture TiffFile::read_as_rgb() {
  if (std::array<char, 1024> cause{}; TIFFRGBAImageOK(get(), cause.data()) == 0) {
    throw file_.unsupported(fmt::format("a TIFF of {} bits in colour space number {}", bits(),
                                        field(TIFFTAG_PHOTOMETRIC)));
  }
  Picture picture = file_.blank(height(), width(), 3);
  std::vector<std::uint32_t> words(height() * width());
  // Asked for the file's own orientation, libtiff turns nothing.
  const int orientation = field<std::uint16_t>(TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT);
  require(TIFFReadRGBAImageOriented(get(), width(), height(), words.data(), orientation, 1) != 0);
  for (std::size_t i = 0; i < picture.pixels.size(); ++i) {
    picture.pixels[i] = words[i / 3] >> (8 * (i % 3));
  }
  return picture;
}

}  // namespace netkiln
