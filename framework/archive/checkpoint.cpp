#include "archive/checkpoint.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "archive/layout.hpp"
#include "support/descriptor.hpp"
#include "support/digest.hpp"
#include "support/safetensors_layout.hpp"

namespace netkiln {
namespace {

constexpr std::string_view checksum_key = R"("checksum":")";
constexpr std::size_t checksum_digits = 64;
constexpr std::size_t most_bytes_before_checksum = 10'000'000;
constexpr std::string_view counter_prefix = "counter:";

/// Puts `digits` in the place of the checksum in a checkpoint's bytes, and returns what was there.
/// The checksum is that of the file with zeros in this place.
std::string swap_checksum(std::string& bytes, const std::string& digits) {
  const std::size_t key = bytes.find(checksum_key);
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
  Sha256Digest digest;
  std::string head;
  std::optional<std::string> recorded;
  read_pieces(path, [&](std::string_view piece) {
    if (recorded) {
      digest.add(piece);
      return;
    }
    if (head.size() > most_bytes_before_checksum) {
      return;
    }
    head += piece;
    // The whole checksum has come once its closing quote has.
    if (const std::size_t key = head.find(checksum_key);
        key != std::string::npos && key + checksum_key.size() + checksum_digits < head.size()) {
      recorded = swap_checksum(head, blank_checksum());
      digest.add(head);
    }
  });
  if (recorded != digest.text()) {
    throw InputError("the checkpoint '" + path.string() + "' is damaged: its checksum is wrong");
  }
  MappedTensors file(path);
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
    if (stored == tensors.end() || stored->second.shape() != tensor.shape) {
      throw InputError(fmt::format("the checkpoint '{}' has no tensor '{}' of shape {}",
                                   path.string(), tensor.name, tensor.shape.text()),
                       "resume with the version of netkiln that wrote it");
    }
    stored->second.copy_to(tensor.values);
  }
  Counters counters{step, {}};
  for (const auto& [name, stored] : tensors) {
    if (name.starts_with(counter_prefix)) {
      std::vector<double>& list = counters.lists[name.substr(counter_prefix.size())];
      list.resize(stored.stored.bytes.size() / sizeof(double));
      stored.stored.bytes.copy(reinterpret_cast<char*>(list.data()), list.size() * sizeof(double));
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
  SafetensorsLayout file(training.tensors(),
                         {{"checksum", blank_checksum()},
                          {"fingerprint", notes.fingerprint},
                          {"step", std::to_string(counters.step)},
                          {"log_bytes", std::to_string(notes.log.bytes)},
                          {"log_sha256", notes.log.sha256},
                          {"train_seconds", fmt::format("{}", notes.train_seconds)}},
                         lists);
  swap_checksum(file.header, file.sha256());

  std::filesystem::path path =
      run_folder / run_file::checkpoints / fmt::format("step-{:012}.safetensors", counters.step);
  std::filesystem::create_directories(path.parent_path());
  file.write(path);
  for (const std::filesystem::path& other : list_checkpoints(run_folder)) {
    if (other != path && other != previous) {
      std::filesystem::remove(other);
    }
  }
  return path;
}

}  // namespace netkiln
