#pragma once

#include <filesystem>

#include "engine/model.hpp"

namespace netkiln {

/// Moves tensors from a safetensors file into a model, and gathers the mistakes.
class WeightFile {
 public:
  WeightFile(const std::filesystem::path& file, const Model& model);

  /// Whether the node is the first to use some parameter.
  bool owns_parameters(const Node& node) const { return !own_slots(node).empty(); }
  bool has_layer(const Node& node) const;
  void load_layer(const Node& node);
  /// Gives each output of the layer the weights of the stored output at `rows`, or with -1 keeps
  /// its own. What is not laid out by outputs keeps its own too, and the result is then false.
  bool load_rows(const Node& node, const std::vector<Index>& rows, Index stored_rows);

  void reject(const Node& node, const std::string& problem, std::string hint);
  std::vector<std::string> unread() const;
  void throw_mistakes() const;
  const std::map<std::string, std::string>& metadata() const { return metadata_; }

 private:
  std::vector<std::size_t> own_slots(const Node& node) const;
  void load_tensor(const Node& node, const ParameterSpec& parameter, std::span<float> values);

  std::string file_;
  const Model& model_;
  std::map<std::string, StoredTensor> unread_;
  std::map<std::string, std::string> metadata_;
  std::vector<Diagnostic> errors_;
};

}  // namespace netkiln
