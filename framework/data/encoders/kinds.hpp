#pragma once

#include "data/encoders/encoder.hpp"

namespace netkiln {

using EncoderPointer = std::shared_ptr<const Encoder>;

EncoderPointer fit_numbers(const Fitting& fitting);
EncoderPointer load_numbers(const Column& column, const nlohmann::json& json);

EncoderPointer fit_categories(const Fitting& fitting);
EncoderPointer load_categories(const Column& column, const nlohmann::json& json);

EncoderPointer fit_array(const Fitting& fitting);
EncoderPointer load_array(const Column& column, const nlohmann::json& json);

/// The size of the largest value in the first of these rows.
float largest_value(const Column& column, std::span<const Index> rows);

}  // namespace netkiln
