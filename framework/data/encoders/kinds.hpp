#pragma once

#include "data/encoders/encoder.hpp"
#include "data/tokens/vocabulary.hpp"

namespace netkiln {

using EncoderPointer = std::shared_ptr<const Encoder>;

EncoderPointer fit_numbers(const Fitting& fitting);
EncoderPointer load_numbers(const Column& column, const nlohmann::json& json);

EncoderPointer fit_categories(const Fitting& fitting);
EncoderPointer load_categories(const Column& column, const nlohmann::json& json);

EncoderPointer fit_array(const Fitting& fitting);
EncoderPointer load_array(const Column& column, const nlohmann::json& json);
/// The same encoder, unless its column's reading is that of a pretrained model's images.
EncoderPointer with_image_form(EncoderPointer array);
/// Whether all values are from 0 to 255, and so not normalized.
bool holds_pixels(const Column& column, Index rows);

/// For a column whose rows have steps, of which so many count as its shape says.
class StepEncoder : public Encoder {
 public:
  using Encoder::Encoder;

  Shape shape() const override { return column_.shape; }
  LengthGather bind_lengths(const Column& cells) const override;
  void review(const Column& cells, Index count, Index first_row, Surprises& found) const override;
  std::string explain(const Surprises& found) const override;
};

EncoderPointer token_encoder(const Column& column, Vocabulary vocabulary);
EncoderPointer fit_tokens(const Fitting& fitting);
EncoderPointer load_tokens(const Column& column, const nlohmann::json& json);

EncoderPointer fit_sequence(const Fitting& fitting);
EncoderPointer load_sequence(const Column& column, const nlohmann::json& json);

/// The size of the largest value in the first of these rows.
float largest_value(const Column& column, std::span<const Index> rows);

}  // namespace netkiln
