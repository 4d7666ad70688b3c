#include "archive/verify.hpp"

#include <fmt/format.h>

#include "archive/bases.hpp"
#include "archive/checkpoint.hpp"
#include "archive/find_data.hpp"
#include "archive/layout.hpp"
#include "support/console.hpp"
#include "support/files.hpp"
#include "support/hash.hpp"

namespace netkiln {
namespace {

namespace fs = std::filesystem;

/// A run that did not end in order lists no checkpoints, but each can vouch for itself and the log.
void check_unlisted_checkpoints(const fs::path& folder, const RunInfo& info,
                                std::vector<std::string>& faults) {
  for (const fs::path& path : list_checkpoints(folder)) {
    const std::string name = fs::path(run_file::checkpoints) / path.filename();
    LogMark mark;
    try {
      mark = Checkpoint::read(path, info.fingerprint).notes.log;
    } catch (const InputError&) {
      faults.push_back(name + " is damaged");
      continue;
    }
    if (!fs::exists(folder / run_file::metrics) ||
        !mark.begins(read_file(folder / run_file::metrics))) {
      faults.push_back(fmt::format("{} lacks what was logged up to {}", run_file::metrics, name));
    }
  }
}

}  // namespace

std::optional<std::string> file_fault(const fs::path& path, const std::string& sha256) {
  try {
    return sha256_of_path(path) == sha256 ? std::nullopt : std::optional<std::string>("is changed");
  } catch (const InputError&) {
    std::error_code unreadable;
    return fs::exists(path, unreadable) || unreadable ? "cannot be read" : "is missing";
  }
}

std::vector<std::string> file_faults(const fs::path& folder, const RunInfo& info) {
  std::vector<std::string> faults;
  const auto check = [&](const std::string& name, const std::string& hash) {
    if (const auto fault = file_fault(folder / name, hash)) {
      faults.push_back(name + ' ' + *fault);
    }
  };
  for (const auto& [name, hash] : info.files) {
    check(name, hash);
  }
  for (std::size_t i = 0; i < info.provenance.data.size(); ++i) {
    if (const fs::path name = packed_data_path(info.provenance, i); fs::exists(folder / name)) {
      check(name, info.provenance.data[i].sha256);
    }
  }
  for (const RecordedBase& base : info.provenance.bases) {
    for (const auto& [file, hash] : base.files) {
      if (fs::exists(folder / packed_base_path(base))) {
        check(packed_base_path(base) / file, hash);
      }
    }
  }
  if (!info.files.contains(run_file::metrics) && info.status != RunStatus::running) {
    check_unlisted_checkpoints(folder, info, faults);
  }
  return faults;
}

void verify_data(const Run& run, std::size_t position, const fs::path& data_folder,
                 Verification& result) {
  const Provenance& provenance = run.info().provenance;
  if (fs::exists(run.folder() / packed_data_path(provenance, position))) {
    ++result.files;
    return;
  }
  const FoundData found = find_data(run, position, data_folder);
  const fs::path shared = run.packed_data(position);
  if (run.packed() && !shared.empty() && found.path != fs::absolute(shared)) {
    result.faults.push_back("the packed data " + shared.filename().string() + " is changed");
  } else if (!found.path.empty()) {
    ++result.files;
  } else if (!found.changed.empty()) {
    result.faults.push_back("the data " + found.changed.string() + " is changed");
  } else if (!data_folder.empty()) {
    result.faults.push_back("the data " + found.wanted.path + " is missing");
  } else {
    result.remarks.push_back("the data " + found.wanted.path +
                             " is missing here and was not checked; --data can find it");
  }
}

/// One from the hub is checked when it is used, as finding it may mean a download.
void verify_base(const Run& run, const RecordedBase& base, Verification& result) {
  if (!base.commit.empty()) {
    return;
  }
  try {
    find_base(run, base);
  } catch (const InputError& error) {
    std::error_code unreadable;
    (fs::exists(base.name, unreadable) ? result.faults : result.remarks)
        .push_back(error.diagnostics()[0].message);
  }
}

Verification verify_run(const StoredFolder& stored, const fs::path& data_folder) {
  const Run run(stored, Run::Unchecked());
  Verification result{file_faults(run.folder(), run.info()), {}, run.info().files.size()};
  for (std::size_t i = 0; i < run.info().provenance.data.size(); ++i) {
    verify_data(run, i, data_folder, result);
  }
  for (const RecordedBase& base : run.info().provenance.bases) {
    verify_base(run, base, result);
  }
  if (run.info().status != RunStatus::completed) {
    result.remarks.push_back("the run is not complete: its status is " +
                             status_name(run.info().status));
  }
  return result;
}

std::string Verification::text() const {
  std::string text;
  for (const auto* lines : {&remarks, &faults}) {
    for (const std::string& line : *lines) {
      text += printable(line) + '\n';
    }
  }
  return text + (faults.empty() ? fmt::format("ok: {} files have their recorded SHA-256\n", files)
                                : fmt::format("failed: {} not as recorded\n", faults.size()));
}

}  // namespace netkiln
