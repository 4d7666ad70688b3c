#pragma once

#include <filesystem>

#include "engine/model.hpp"
#include "weights/base_tensor.hpp"

namespace netkiln {

/// How an axis of a tensor differs from the stored one's.
struct AxisChange {
  /// In place of a source: the values stay as they were initialized, or become 0.
  static constexpr Index fresh = -1;
  static constexpr Index zero = -2;

  Index stored = 0;
  /// For each position along the axis, the stored position that it takes.
  std::vector<Index> sources = {};
};

/// Moves tensors from a safetensors file into a model, and gathers the mistakes.
class WeightFile {
 public:
  /// What the file has takes the place of a tensor's base, and what it lacks keeps that.
  WeightFile(const std::filesystem::path& file, Model& model);

  /// Whether the node is the first to use some parameter that has no base.
  bool owns_parameters(const Node& node) const { return !own_slots(node).empty(); }
  bool has_layer(const Node& node) const;
  /// An axis that has another extent in the file takes the one of `changes` that fits.
  void load_layer(const Node& node, const std::vector<AxisChange>& changes = {});
  /// The same for a layer whose outputs have changed too. What is not laid out by outputs stays as
  /// it is, and the result is then false.
  bool load_outputs(const Node& node, const AxisChange& outputs,
                    const std::vector<AxisChange>& changes);

  void reject(const Node& node, const std::string& problem, std::string hint);
  std::vector<std::string> unread() const;
  void throw_mistakes() const;
  const std::map<std::string, std::string>& metadata() const { return metadata_; }

 private:
  std::vector<std::size_t> own_slots(const Node& node) const;
  void load_tensor(const Node& node, const ParameterSpec& parameter, std::span<float> values,
                   const std::vector<AxisChange>& changes);

  std::string file_;
  const Model& model_;
  std::map<std::string, BaseTensor> unread_;
  std::map<std::string, std::string> metadata_;
  std::vector<Diagnostic> errors_;
};

}  // namespace netkiln
