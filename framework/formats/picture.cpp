#include "formats/picture.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <utility>

#include "formats/file_kind.hpp"
#include "formats/pictures/decoders.hpp"
#include "support/files.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

constexpr double most_pixels = 150'000'000;
constexpr std::uintmax_t largest_file_to_read_unseen = 1U << 26U;

using PictureDecoder = Picture (*)(const PictureFile&);

PictureDecoder decoder_for(const std::string& path, std::string_view start) {
  constexpr std::array<std::pair<std::string_view, PictureDecoder>, 5> decoders{{
      {"PNG", decode_png},
      {"JPEG", decode_jpeg},
      {"TIFF", decode_tiff},
      {"BMP", decode_bmp},
      {"WebP", decode_webp},
  }};
  const FileFormat* format = format_of(start);
  if (format == nullptr) {
    throw PictureFile{path}.damaged(start.empty() ? "the file is empty"
                                                  : "it starts like no known format");
  }
  for (const auto& [name, decoder] : decoders) {
    if (name == format->name) {
      return decoder;
    }
  }
  throw file_error(path, 0,
                   fmt::format("the file's format is {}, not {}", format->name, picture_formats),
                   format->is_picture() ? "convert it to PNG" : "replace or remove the file");
}

template <class Sample>
void drop_opacity(Picture& picture, std::vector<Sample>& samples) {
  const Index colours = picture.colours();
  const Index count = picture.height * picture.width;
  for (Index i = 0; i < count; ++i) {
    for (Index colour = 0; colour < colours; ++colour) {
      samples[i * colours + colour] = samples[i * (colours + 1) + colour];
    }
  }
  samples.resize(count * colours);
  picture.channels = colours;
}

template <class Sample>
void drop_opacity_if_full(Picture& picture, std::vector<Sample>& samples) {
  for (Index at = picture.colours(); at < std::ssize(samples); at += picture.channels) {
    if (samples[at] < picture.full) {
      return;
    }
  }
  drop_opacity(picture, samples);
}

/// NaN becomes 0.
std::uint8_t nearest_byte(float value) {
  return value > 0 ? static_cast<std::uint8_t>(std::min(value + 0.5F, 255.0F)) : 0;
}

}  // namespace

InputError PictureFile::damaged(std::string_view cause) const {
  return file_error(path, 0, "the image is damaged: " + shown(cause), "replace or remove the file");
}

InputError PictureFile::unsupported(const std::string& kind) const {
  return file_error(path, 0, "this is " + kind + ", which netkiln does not read",
                    "convert it to PNG");
}

Picture PictureFile::blank(Index height, Index width, Index channels, float full) const {
  if (height <= 0 || width <= 0) {
    throw damaged("it has no pixels");
  }
  if (static_cast<double>(height) * static_cast<double>(width) > most_pixels) {
    throw file_error(
        path, 0,
        fmt::format("the image has {}×{} pixels, and the limit is 150 million", height, width),
        "scale it down");
  }
  Picture picture{.height = height, .width = width, .channels = channels, .full = full};
  if (full == 255) {
    picture.pixels.resize(height * width * channels);
  } else {
    picture.counts.resize(height * width * channels);
  }
  return picture;
}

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

Picture read_picture(const std::string& path) {
  std::error_code unknown;
  if (const auto size = std::filesystem::file_size(path, unknown);
      !unknown && size > largest_file_to_read_unseen) {
    decoder_for(path, file_start(path));
    require_memory(static_cast<double>(size), path);
  }
  const PictureFile file{path, read_file(path)};
  Picture picture = decoder_for(path, file.bytes)(file);
  if (picture.is_transparent() && picture.counts.empty()) {
    drop_opacity_if_full(picture, picture.pixels);
  } else if (picture.is_transparent()) {
    drop_opacity_if_full(picture, picture.counts);
  }
  return picture;
}

Picture flattened(Picture picture, const PictureLevels& levels) {
  if (!picture.counts.empty()) {
    const float black = levels.range.empty() ? 0 : levels.range[0];
    const float gain = 255 / ((levels.range.empty() ? picture.full : levels.range[1]) - black);
    const std::vector<float> counts = std::exchange(picture.counts, {});
    picture.pixels.resize(counts.size());
    std::ranges::transform(counts, picture.pixels.begin(),
                           [=](float count) { return nearest_byte((count - black) * gain); });
    for (Index i = picture.colours(); picture.is_transparent() && i < std::ssize(counts);
         i += picture.channels) {
      picture.pixels[i] = nearest_byte(counts[i] / picture.full * 255);
    }
    picture.full = 255;
  }
  if (picture.is_transparent() && levels.background == PictureLevels::own_colours) {
    drop_opacity(picture, picture.pixels);
  } else if (picture.is_transparent()) {
    blend_last_channel(picture, static_cast<int>(levels.background));
  }
  return picture;
}

}  // namespace netkiln
