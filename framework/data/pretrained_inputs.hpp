#pragma once

#include "config/experiment.hpp"
#include "data/encoding.hpp"
#include "weights/model_files.hpp"

// An input that a pretrained layer reads is encoded as that model's files say. All of these throw
// InputError.

namespace netkiln {

/// For DataRequest::readings.
Entries<Reading> pretrained_readings(const Experiment& experiment);

/// Gives the columns that were read their models' tokenizers, lengths and forms of images.
void adapt_to_pretrained(const Experiment& experiment, RawData& data);

/// The model that a column's tokenizer comes from, if any does.
std::optional<ModelFiles> tokenizer_files(const Tokens& tokens);

/// Opens the stored tokenizers that a plugin or a pretrained model of this experiment gives, and
/// tells the targets of their tokens.
Encoding with_open_tokenizers(const Experiment& experiment, Encoding encoding);

/// For an experiment with no data: the texts and images of its pretrained layers, unless it has
/// `model.inputs`.
Encoding pretrained_encoding(const Experiment& experiment);

}  // namespace netkiln
