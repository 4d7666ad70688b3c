#pragma once

#include <filesystem>
#include <memory>
#include <netkiln/targets.hpp>
#include <netkiln/tensor.hpp>
#include <optional>
#include <string>
#include <vector>

#include "config/experiment.hpp"

namespace netkiln {

/// Rows that are ready for a model.
class Split {
 public:
  virtual ~Split() = default;

  virtual Index rows() const = 0;
  /// Writes the chosen rows, encoded. Many threads call these at once.
  virtual void gather_inputs(std::span<const Index> chosen, Tensor inputs) const = 0;
  virtual void gather_targets(std::span<const Index> chosen, Tensor targets) const = 0;
};

struct InputEncoding;

/// All that was fitted on the training rows. A run stores it, so `predict` needs no data.
struct Encoding {
  Shape input_shape;
  Targets targets;
  /// The model learns (target - offset) / scale. Both are empty if targets are used as they are.
  std::vector<double> target_offset;
  std::vector<double> target_scale;
  std::shared_ptr<const InputEncoding> inputs;

  std::string to_json() const;
  /// `file` is for messages.
  static Encoding from_json(const std::string& json, const std::filesystem::path& file);
};

/// A file or folder that the data came from.
struct DataFile {
  /// The dataset's option that names it; empty for a file that the dataset finds by itself.
  std::string option;
  std::filesystem::path path;
  /// From sha256_of_path.
  std::string sha256;
};

struct PreparedData {
  Encoding encoding;
  /// `validation` and `test` may be null.
  std::shared_ptr<const Split> train;
  std::shared_ptr<const Split> validation;
  std::shared_ptr<const Split> test;
  std::vector<DataFile> files;
  /// Lines that say what was read and what was made of it.
  std::vector<std::string> summary;
  std::vector<Diagnostic> warnings;
};

/// Loads, splits and fits the experiment's dataset, with targets as its loss reads them. A dataset
/// that finds its own files looks in `folders` first.
PreparedData prepare_data(const Experiment& experiment,
                          const std::vector<std::filesystem::path>& folders = {});

}  // namespace netkiln
