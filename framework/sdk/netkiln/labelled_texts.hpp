#pragma once

#include <netkiln/formats.hpp>

// Readers of texts that have a class each, outside a table. The text is the input `text`, and its
// class the target `label`. They throw InputError.

namespace netkiln {

struct LabelledTextOptions : TokenOptions {
  Path path;
  Path validation_path;
  Path test_path;
  std::string encoding;

  template <class T>
  static void describe_texts(Spec<T>& spec, std::string_view path_help) {
    spec.option("path", &T::path, path_help).required();
    spec.option("validation_path", &T::validation_path, "A validation set, laid out the same.");
    spec.option("test_path", &T::test_path, "A test set, laid out the same.");
    describe_tokens(spec,
                    "The most tokens of a text that count: by default 256, or a pretrained "
                    "model's length.");
    spec.option("encoding", &T::encoding, encoding_help);
  }
};

/// A file for each text, in a folder for each class.
RawData read_text_folders(const LabelledTextOptions& options, const DataRequest& request);
/// Whether a folder seems to hold texts, and no pictures, in folders of its own.
bool holds_folders_of_texts(const std::string& path);

inline constexpr std::string_view fasttext_prefix = "__label__";

/// A line for each text, in which the words with that prefix are its labels. Several labels become
/// one cell, with `|` between them.
RawData read_fasttext(const LabelledTextOptions& options, const DataRequest& request);

}  // namespace netkiln
