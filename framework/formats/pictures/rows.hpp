#pragma once

#include <netkiln/dataset.hpp>
#include <optional>

#include "formats/pictures/levels.hpp"
#include "formats/pictures/listing.hpp"

namespace netkiln {

/// The pictures of a list, decoded to rows of one shape.
class PictureRows {
 public:
  /// With `labelled`, each picture must be in the folder of its class.
  PictureRows(PictureList list, const Shape& shape, const PictureLevels& levels, bool labelled);

  const Shape& shape() const { return examples_.shape; }
  /// One for each picture.
  const std::vector<PictureTones>& tones() const { return tones_; }
  bool hides_transparent_pictures() const;
  /// Decodes again the pictures on which the change has a bearing.
  void change_levels(const PictureLevels& levels);

  /// An error for each picture that could not be read.
  std::vector<Diagnostic> failures() const;
  /// Tells of pictures of which something is lost.
  void add_notes(std::vector<std::string>& notes) const;
  /// The pictures that could be read, each with its path as its id.
  Examples take() &&;

 private:
  struct Outcome {
    std::optional<InputError> failure;
    bool has_more = false;
    bool is_blank = false;
  };

  void decode(const std::vector<Index>& rows);

  PictureList list_;
  PictureLevels levels_;
  bool labelled_;
  Examples examples_;
  std::vector<PictureTones> tones_;
  std::vector<Outcome> outcomes_;
};

}  // namespace netkiln
