#include "formats/pictures/levels.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace netkiln {
namespace {

/// NaN, infinity and the ends of a float's range all mark a pixel that has no value.
bool is_measured(float sample) { return std::abs(sample) < 1e30F; }

void measure_extremes(const Picture& picture, PictureTones& tones) {
  tones.least = tones.low = std::numeric_limits<float>::infinity();
  tones.most = tones.high = -tones.least;
  const auto add_line = [&tones](const float* middle, Index step) {
    const float before = middle[-step];
    const float after = middle[step];
    if (is_measured(before) && is_measured(after)) {
      tones.low = std::min(tones.low, std::max({before, *middle, after}));
      tones.high = std::max(tones.high, std::min({before, *middle, after}));
    }
  };
  for (Index y = 0; y < picture.height; ++y) {
    for (Index x = 0; x < picture.width; ++x) {
      for (Index colour = 0; colour < picture.colours(); ++colour) {
        const float* sample = &picture.counts[(y * picture.width + x) * picture.channels + colour];
        if (!is_measured(*sample)) {
          continue;
        }
        tones.least = std::min(tones.least, *sample);
        tones.most = std::max(tones.most, *sample);
        if (x > 0 && x + 1 < picture.width) {
          add_line(sample, picture.channels);
        }
        if (y > 0 && y + 1 < picture.height) {
          add_line(sample, picture.width * picture.channels);
        }
      }
    }
  }
  if (tones.low > tones.high) {
    tones.low = tones.least;
    tones.high = tones.most;
  }
}

template <class Sample>
void measure_visible(const Picture& picture, const std::vector<Sample>& samples,
                     PictureTones& tones) {
  double weight = 0;
  double sum = 0;
  double squares = 0;
  for (Index i = 0; i < std::ssize(samples); i += picture.channels) {
    const Sample* pixel = &samples[i];
    const double opacity = pixel[picture.colours()];
    const double grey =
        picture.colours() == 1 ? pixel[0] : 0.299 * pixel[0] + 0.587 * pixel[1] + 0.114 * pixel[2];
    weight += opacity;
    sum += opacity * grey;
    squares += opacity * grey * grey;
  }
  // With nothing to see these are NaN, which is near no background.
  tones.mean = sum / weight;
  tones.variance = squares / weight - tones.mean * tones.mean;
}

}  // namespace

PictureTones tones_of(const Picture& picture) {
  PictureTones tones{!picture.counts.empty(), picture.is_transparent(), picture.full};
  if (tones.is_deep) {
    measure_extremes(picture, tones);
  }
  if (tones.is_transparent && tones.is_deep) {
    measure_visible(picture, picture.counts, tones);
  } else if (tones.is_transparent) {
    measure_visible(picture, picture.pixels, tones);
  }
  return tones;
}

std::vector<float> choose_range(std::span<const PictureTones> pictures) {
  std::vector<PictureTones> deep;
  std::ranges::copy_if(pictures, std::back_inserter(deep), [](const PictureTones& tones) {
    return tones.is_deep && tones.least <= tones.most;
  });
  if (deep.empty()) {
    return {};
  }
  // One picture in fifty at each end may be a stray, such as a frame that was overexposed.
  const std::size_t strays = deep.size() < 10 ? 0 : (deep.size() + 49) / 50;
  std::ranges::sort(deep, std::less(), &PictureTones::low);
  const float usual_low = deep[strays].low;
  std::ranges::sort(deep, std::greater(), &PictureTones::high);
  const float usual_high = deep[strays].high;
  // Where all that there is to see is single dots, they are no strays.
  const float reach =
      usual_high > usual_low ? 2 * (usual_high - usual_low) : std::numeric_limits<float>::max();
  float low = usual_low;
  float high = usual_high;
  for (const PictureTones& tones : deep) {
    for (const float sample : {tones.least, tones.low, tones.high, tones.most}) {
      low = sample >= usual_low - reach ? std::min(low, sample) : low;
      high = sample <= usual_high + reach ? std::max(high, sample) : high;
    }
  }
  // Zero stays black where that costs little.
  low = low > 0 && (4 * low <= high || low == high) ? 0 : low;
  const auto fills_its_type = [&](const PictureTones& tones) {
    return low >= 0 && high <= tones.full && 2 * (high - low) > tones.full;
  };
  return low >= high || std::ranges::all_of(deep, fills_its_type) ? std::vector<float>()
                                                                  : std::vector{low, high};
}

Index choose_background(std::span<const PictureTones> pictures, const std::vector<float>& range) {
  constexpr double least_contrast = 64;
  const auto hidden_by = [&](Index background) {
    return std::ranges::count_if(pictures, [&](const PictureTones& tones) {
      const bool has_range = tones.is_deep && !range.empty();
      const double black = has_range ? range[0] : 0;
      const double gain = 255 / ((has_range ? range[1] : tones.full) - black);
      const double distance = (tones.mean - black) * gain - static_cast<double>(background);
      return tones.is_transparent &&
             distance * distance + tones.variance * gain * gain < least_contrast * least_contrast;
    });
  };
  return std::ranges::min(std::array<Index, 5>{255, 0, 128, 64, 191}, {}, hidden_by);
}

}  // namespace netkiln
