#pragma once

#include <array>
#include <filesystem>
#include <string>
#include <string_view>

#include "archive/run_info.hpp"

namespace netkiln {

/// The newest format that this version reads, and the one that it writes.
inline constexpr int run_format = 4;

/// The names in a run's folder.
namespace run_file {
inline constexpr const char* info = "run.json";
inline constexpr const char* config = "config.yaml";
inline constexpr const char* encoding = "encoding.json";
inline constexpr const char* schema = "schema.json";
inline constexpr const char* split = "split.json";
inline constexpr const char* metrics = "metrics.jsonl";
inline constexpr const char* model = "model.safetensors";
/// With `training.refit`: the model that was trained again on all rows, which predicts.
inline constexpr const char* refit = "refit.safetensors";
inline constexpr const char* figures = "figures.json";
/// What `explain` measured last. It is no part of the result, so run.json does not list it.
inline constexpr const char* importance = "importance.json";
inline constexpr const char* checkpoints = "checkpoints";
inline constexpr const char* plugins = "plugins";
inline constexpr const char* weights = "weights";
/// Beside starting weights that come from a run.
inline constexpr const char* origin = "origin.json";
inline constexpr const char* data = "data";
inline constexpr const char* lock = ".lock";
}  // namespace run_file

/// The names in a sweep's folder.
namespace sweep_file {
inline constexpr const char* record = "sweep.json";
inline constexpr const char* runs = "runs";
inline constexpr const char* refit = "refit";
}  // namespace sweep_file

/// Whether a sweep has nothing more to do for a run of this status.
bool is_final_status(const std::string& status);

/// Whether training writes this file of a run, and does not only read it.
bool is_run_output(const std::string& name);

/// Where `pack --with-data` puts one of `provenance.data`, relative to the run.
std::filesystem::path packed_data_path(const Provenance& provenance, std::size_t position);

/// The same for a sweep, relative to that. All its runs share one copy, which has the first path
/// unless a file with other contents has taken it.
std::array<std::filesystem::path, 2> shared_data_paths(const Provenance& provenance,
                                                       std::size_t position);

/// Whether a path is relative and has no "..", so that it stays below the folder it is put in.
bool stays_inside(const std::filesystem::path& path);

/// Any text as the name of one visible folder.
std::string folder_name_for(std::string_view text);

}  // namespace netkiln
