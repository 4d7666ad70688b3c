#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "archive/metrics_log.hpp"
#include "train/training.hpp"
#include "weights/base_tensor.hpp"

namespace netkiln {

/// What a checkpoint holds beside the training's own state.
struct CheckpointNotes {
  /// RunInfo::fingerprint.
  std::string fingerprint;
  LogMark log;
  double train_seconds = 0;
};

/// A safetensors file that holds its own SHA-256.
struct Checkpoint {
  std::filesystem::path path;
  Index step = 0;
  CheckpointNotes notes;
  std::map<std::string, BaseTensor> tensors;

  /// Throws InputError if the file is damaged or belongs to a run with another fingerprint.
  static Checkpoint read(const std::filesystem::path& path, const std::string& fingerprint);
  /// Throws InputError if it does not fit the training.
  void restore(Training& training) const;
};

/// A run's checkpoints, the latest first.
std::vector<std::filesystem::path> list_checkpoints(const std::filesystem::path& run_folder);

/// Saves the training. Once that is safe, it removes every other checkpoint but `previous`.
std::filesystem::path save_checkpoint(const std::filesystem::path& run_folder, Training& training,
                                      const CheckpointNotes& notes,
                                      const std::filesystem::path& previous);

}  // namespace netkiln
