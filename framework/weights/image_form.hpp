#pragma once

#include <netkiln/columns.hpp>
#include <optional>

namespace netkiln {

class ModelFiles;

/// How a pretrained model's images are made from files of any size.
struct ImageForm {
  /// What an image is resized to. With a width of 0, the height is that of its shorter side.
  Index resized_height = 0;
  Index resized_width = 0;
  /// Of the part in its centre that is kept.
  Index height = 0;
  Index width = 0;
  /// Pillow's bicubic filter, or else its bilinear one.
  bool is_bicubic = false;
  /// Where a margin is odd, the crop starts at the even pixel, as in timm, and not at the earlier.
  bool rounds_to_even = false;
  /// For each of the three channels, of bytes that are scaled to 0..1.
  std::vector<float> means = {0, 0, 0};
  std::vector<float> deviations = {1, 1, 1};

  Shape shape() const { return {height, width, 3}; }
  /// The same view of an image, with another number of pixels.
  ImageForm at_size(Index new_height, Index new_width) const;
  /// As a column keeps it.
  Reading reading() const;

  /// Nothing if the model's files describe no images. Throws InputError.
  static std::optional<ImageForm> of(const ModelFiles& files);
  /// Nothing for a column that no pretrained model reads. Throws std::exception if it is damaged.
  static std::optional<ImageForm> in(const Reading& reading);

  bool operator==(const ImageForm&) const = default;
};

}  // namespace netkiln
