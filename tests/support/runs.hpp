#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "support/scratch.hpp"

namespace netkiln::test {

/// Writes table.csv and table.yaml: 3 classes, 48 training rows, 4 epochs of 6 steps.
void write_table_experiment(const Scratch& scratch);

/// Writes images.yaml and its data: dropout, batch normalization, augmentation, Adam, a schedule
/// with state, and labels so noisy that it stops early. An epoch has 5 steps.
void write_image_experiment(const Scratch& scratch);

/// Runs a shell command that must succeed.
Outcome succeed(const Scratch& scratch, const std::string& command);

/// Whether two runs have the same bytes in metrics.jsonl and in model.safetensors.
bool same_results(const Scratch& scratch, const std::string& run, const std::string& other);

/// Changes one bit, `from_end` bytes before the end of a file.
void flip_bit(const Scratch& scratch, const std::string& name, std::size_t from_end = 2);

/// Replaces the first `old_text` in a file, which must have it.
void edit_file(const Scratch& scratch, const std::string& name, const std::string& old_text,
               const std::string& new_text);

}  // namespace netkiln::test
