#pragma once

#include "config/pretrained/family.hpp"
#include "weights/base_tensor.hpp"
#include "weights/model_files.hpp"

namespace netkiln {

/// A pretrained model's files, as its family reads them.
struct PublishedModel {
  /// Refuses, by its name, whatever the files ask for and the family lacks. Throws InputError.
  PublishedModel(ModelFiles model_files, const std::filesystem::path& family_file);

  ModelFiles files;
  Family family;
  /// The first of config.json's `architectures`, or empty.
  std::string architecture;
  /// The family's `config` with the values of config.json. Expressions are not computed yet.
  Value config = Value::map();
  /// By Family::plain_name.
  std::map<std::string, BaseTensor> tensors;

  /// Whether sentence-transformers' files say how it is pooled.
  bool is_sentence_model() const { return files.has("modules.json"); }
  bool uses_pooler() const;
  /// The layers that give `pooled`, `sequence` or `logits`. Throws InputError.
  std::vector<Value> layers(const std::string& output) const;
};

}  // namespace netkiln
