#pragma once

#include <filesystem>
#include <memory>

#include "config/experiment.hpp"

namespace netkiln {

/// A head that the model's own library has, and to which a run's last layers can be exported.
struct ClassifierSection {
  std::string architecture;
  std::string after;
  std::vector<std::string> layers;
  bool bias = true;
  Value inputs;

  static void describe(Spec<ClassifierSection>& spec);
};

/// What becomes of the keys of a config.json that a family does not read.
struct OtherKeys {
  Entries<Value> required;
  std::vector<std::string> ignored;

  template <class T>
  static void describe_keys(Spec<T>& spec) {
    spec.option("requires", &T::required, "Keys of config.json, each with its only value.");
    spec.option("ignores", &T::ignored, "Keys of config.json that change no output.");
  }
};

/// One architecture of pretrained models: its layers, and the names that its files give them.
struct Family : OtherKeys {
  Entries<Value> config;
  std::vector<Value> body;
  std::vector<Value> pooled;
  std::vector<Value> pooler;
  Entries<std::vector<Value>> heads;
  std::vector<ClassifierSection> classifiers;
  std::string prefix;
  Entries<std::string> names;
  Entries<std::string> old_names;
  Entries<std::string> module_names;
  std::vector<std::string> transposed;
  std::vector<std::string> head_tensors;
  std::vector<std::string> spare_tensors;
  std::vector<std::string> lora_targets;

  /// Keys of config.json that hold further keys.
  std::vector<std::string> sections;
  /// The built-ins and the family's modules.
  std::shared_ptr<const Registry> registry;

  static void describe(Spec<Family>& spec);

  /// What the files call a layer or a tensor, without the prefix.
  std::string stored_name(const std::string& own) const;
  /// What the model's own library, and so PEFT, calls that layer once it is loaded.
  std::string module_name(const std::string& stored) const;
  /// The form of `stored_name` for a name as a file has it.
  std::string plain_name(std::string stored) const;
};

/// The family of this name, from `file` or, if that is empty, from those that come with netkiln.
/// Throws InputError.
Family find_family(const std::string& name, const std::filesystem::path& file);

/// Whether a name fits any of these patterns, in which `*` is any text.
bool fits_any(const std::vector<std::string>& patterns, const std::string& name);

}  // namespace netkiln
