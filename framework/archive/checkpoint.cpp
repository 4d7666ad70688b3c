#include "archive/checkpoint.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "archive/layout.hpp"
#include "support/files.hpp"
#include "support/hash.hpp"

namespace netkiln {
namespace {

constexpr std::string_view checksum_key = R"("checksum":")";
constexpr std::size_t checksum_digits = 64;
constexpr std::string_view counter_prefix = "counter:";

/// Puts `digits` in the place of the checksum in a checkpoint's bytes, and returns what was there.
/// The checksum is that of the file with zeros in this place.
std::string swap_checksum(std::string& bytes, const std::string& digits) {
  const std::size_t key = bytes.find(checksum_key);
  if (key == std::string::npos) {
    return {};
  }
  std::string old = bytes.substr(key + checksum_key.size(), checksum_digits);
  bytes.replace(key + checksum_key.size(), checksum_digits, digits);
  return old;
}

std::string blank_checksum() {
  std::string zeros(checksum_digits, '0');
  return zeros;
}

}  // namespace

Checkpoint Checkpoint::read(const std::filesystem::path& path, const std::string& fingerprint) {
  std::string bytes = read_file(path);
  const std::string recorded = swap_checksum(bytes, blank_checksum());
  if (recorded != sha256(bytes)) {
    throw InputError("the checkpoint '" + path.string() + "' is damaged: its checksum is wrong");
  }
  TensorFile file = decode_safetensors(bytes, path);
  if (file.metadata["fingerprint"] != fingerprint) {
    throw InputError("the checkpoint '" + path.string() + "' belongs to another run");
  }
  const auto field = [&file](const char* name) { return Value::of_text(file.metadata[name]); };
  return {path,
          field("step").integer(),
          {fingerprint,
           {field("log_bytes").integer(), field("log_sha256").text},
           field("train_seconds").number()},
          std::move(file.tensors)};
}

void Checkpoint::restore(Training& training) const {
  for (const NamedTensor& tensor : training.tensors()) {
    const auto stored = tensors.find(tensor.name);
    if (stored == tensors.end() || stored->second.shape != tensor.shape) {
      throw InputError(fmt::format("the checkpoint '{}' has no tensor '{}' of shape {}",
                                   path.string(), tensor.name, tensor.shape.text()),
                       "resume with the version of netkiln that wrote it");
    }
    std::ranges::copy(stored->second.values, tensor.values.begin());
  }
  Counters counters{step, {}};
  for (const auto& [name, stored] : tensors) {
    if (name.starts_with(counter_prefix)) {
      counters.lists[name.substr(counter_prefix.size())] = stored.exact;
    }
  }
  training.restore(counters);
}

std::vector<std::filesystem::path> list_checkpoints(const std::filesystem::path& run_folder) {
  std::vector<std::filesystem::path> paths;
  std::error_code absent;
  for (const auto& entry :
       std::filesystem::directory_iterator(run_folder / run_file::checkpoints, absent)) {
    if (entry.path().filename().string().starts_with("step-") &&
        entry.path().extension() == ".safetensors") {
      paths.push_back(entry.path());
    }
  }
  std::sort(paths.rbegin(), paths.rend());
  return paths;
}

std::filesystem::path save_checkpoint(const std::filesystem::path& run_folder, Training& training,
                                      const CheckpointNotes& notes,
                                      const std::filesystem::path& previous) {
  Counters counters = training.counters();
  std::map<std::string, std::vector<double>> lists;
  for (auto& [name, list] : counters.lists) {
    lists[std::string(counter_prefix) + name] = std::move(list);
  }
  std::string bytes =
      encode_safetensors(training.tensors(),
                         {{"checksum", blank_checksum()},
                          {"fingerprint", notes.fingerprint},
                          {"step", std::to_string(counters.step)},
                          {"log_bytes", std::to_string(notes.log.bytes)},
                          {"log_sha256", notes.log.sha256},
                          {"train_seconds", fmt::format("{}", notes.train_seconds)}},
                         lists);
  swap_checksum(bytes, sha256(bytes));

  std::filesystem::path path =
      run_folder / run_file::checkpoints / fmt::format("step-{:012}.safetensors", counters.step);
  std::filesystem::create_directories(path.parent_path());
  write_file(path, bytes);
  for (const std::filesystem::path& other : list_checkpoints(run_folder)) {
    if (other != path && other != previous) {
      std::filesystem::remove(other);
    }
  }
  return path;
}

}  // namespace netkiln
