#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "data/encoders/kinds.hpp"
#include "formats/pictures/crop.hpp"

namespace netkiln {
namespace {

/// An image becomes what a pretrained model was trained on. The reader of files has cropped theirs,
/// and arrays are cropped as they are gathered, so that small ones take little memory.
class ImageEncoder : public Encoder {
 public:
  ImageEncoder(EncoderPointer array, ImageForm form)
      : Encoder(array->column()), array_(std::move(array)), form_(std::move(form)) {
    nlohmann::json stored;
    array_->save(stored);
    has_fractions_ = stored.at("largest") > 0 && stored.at("largest") <= 1;
    for (Index channel = 0; channel < 3; ++channel) {
      for (int byte = 0; byte < 256; ++byte) {
        values_[channel][byte] =
            (static_cast<float>(byte) / 255 - form_.means[channel]) / form_.deviations[channel];
      }
    }
  }

  void save(nlohmann::json& json) const override { array_->save(json); }
  Shape shape() const override { return form_.shape(); }
  std::string describe() const override {
    return shape().text() + ", cropped and normalized as the pretrained model's files say";
  }
  Adjustment adjustment() const override { return {1.0F / 255}; }

  ColumnGather bind(const Column& cells) const override {
    const bool is_cropped =
        cells.shape == shape() && (is_from_files(cells) || is_from_files(column_));
    return [this, is_cropped, cells = Column{.shape = cells.shape, .cells = cells.cells}](
               std::span<const Index> rows, float* out, Index stride) {
      std::vector<std::uint8_t> bytes;
      for (const Index row : rows) {
        if (Picture picture = picture_of(cells, row); is_cropped) {
          bytes = std::move(picture.pixels);
        } else {
          bytes.resize(shape().size());
          crop_picture(std::move(picture), form_, bytes.data());
        }
        for (std::size_t at = 0; at < bytes.size(); at += 3) {
          for (std::size_t channel = 0; channel < 3; ++channel) {
            out[at + channel] = values_[channel][bytes[at + channel]];
          }
        }
        out += stride;
      }
    };
  }

  void review(const Column& cells, Index count, Index first_row, Surprises& found) const override {
    if (!holds_pixels(cells, count)) {
      throw InputError("the images have values outside 0 to 255",
                       "give their pixels as they are: the model normalizes them itself");
    }
    if (cells.cells.type != Cells::Type::u8) {
      array_->review(cells, count, first_row, found);
    }
  }
  std::string explain(const Surprises& found) const override { return array_->explain(found); }

 private:
  static bool is_from_files(const Column& column) { return column.reading.contains("background"); }

  Picture picture_of(const Column& column, Index row) const {
    const Shape& shape = column.shape;
    Picture picture{shape[0], shape[1], shape.rank() == 3 ? shape[2] : 1};
    picture.pixels.resize(shape.size());
    column.cells.visit([&]<class T>(const T* values) {
      values += row * column.cells.stride;
      if constexpr (std::is_integral_v<T>) {
        std::copy_n(values, shape.size(), picture.pixels.begin());
      } else {
        std::transform(values, values + shape.size(), picture.pixels.begin(), [this](double value) {
          return static_cast<std::uint8_t>(
              std::clamp(value * (has_fractions_ ? 255 : 1) + 0.5, 0.0, 255.0));
        });
      }
    });
    return flattened(std::move(picture), {PictureLevels::own_colours});
  }

  /// Stores the column, and notices new rows in other units.
  EncoderPointer array_;
  ImageForm form_;
  /// Its floats went from 0 to 1 in training.
  bool has_fractions_ = false;
  /// What each byte becomes in each channel.
  std::array<std::array<float, 256>, 3> values_{};
};

}  // namespace

bool holds_pixels(const Column& column, Index rows) {
  const Index width = column.shape.size();
  return column.cells.type == Cells::Type::u8 || column.cells.visit([&](const auto* values) {
    for (Index row = 0; row < rows; ++row) {
      const auto* first = values + row * column.cells.stride;
      if (!std::all_of(first, first + width,
                       [](double value) { return value >= 0 && value <= 255; })) {
        return false;
      }
    }
    return true;
  });
}

EncoderPointer with_image_form(EncoderPointer array) {
  std::optional<ImageForm> form = ImageForm::in(array->column().reading);
  if (!form) {
    return array;
  }
  return std::make_shared<ImageEncoder>(std::move(array), std::move(*form));
}

}  // namespace netkiln
