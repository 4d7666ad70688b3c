#include "archive/pack.hpp"

#include "archive/checkpoint.hpp"
#include "archive/find_data.hpp"
#include "archive/layout.hpp"
#include "archive/tarball.hpp"
#include "archive/verify.hpp"
#include "support/files.hpp"
#include "support/hash.hpp"

namespace netkiln {
namespace {

namespace fs = std::filesystem;

void require_packable(const Run& run) {
  if (run.info().status == RunStatus::running) {
    throw InputError("the run '" + run.path().string() + "' is still training",
                     "wait for it to end, or stop it");
  }
  const std::vector<std::string> faults = file_faults(run.folder(), run.info());
  if (!faults.empty()) {
    throw InputError("in '" + run.path().string() + "', " + faults.front(),
                     "put the original back; 'netkiln verify' lists all that differs");
  }
}

std::map<std::string, fs::path> files_to_pack(const Run& run, const PackOptions& options) {
  const fs::path top = folder_name_for(run.info().name);
  std::map<std::string, fs::path> files;
  const auto add = [&](const fs::path& name) { files[top / name] = run.folder() / name; };
  add(run_file::info);
  add(run_file::metrics);
  for (const auto& [name, hash] : run.info().files) {
    add(name);
  }
  for (const fs::path& checkpoint : list_checkpoints(run.folder())) {
    add(run_file::checkpoints / checkpoint.filename());
  }
  const Provenance& provenance = run.info().provenance;
  for (std::size_t i = 0; options.with_data && i < provenance.data.size(); ++i) {
    const fs::path source = find_data(run, i, options.data_folder).require();
    const fs::path name = top / packed_data_path(provenance, i);
    if (!fs::is_directory(source)) {
      files[name] = source;
      continue;
    }
    for (const fs::path& below : visible_files(source)) {
      files[name / below] = source / below;
    }
  }
  return files;
}

}  // namespace

void pack_run(const Run& run, const fs::path& out, const PackOptions& options) {
  require_packable(run);
  if (fs::is_directory(out) || !fs::is_directory(fs::absolute(out).parent_path())) {
    throw InputError("--out must name a file in a folder that exists, and is '" + out.string() +
                     "'");
  }
  const auto files = files_to_pack(run, options);
  if (!fs::is_regular_file(out) || fs::is_empty(out)) {
    write_tarball(out, files);
    return;
  }
  const TemporaryFolder scratch;
  write_tarball(scratch.path() / "again", files);
  if (sha256_of_path(scratch.path() / "again") != sha256_of_path(out)) {
    throw InputError("'" + out.string() + "' exists and holds something else",
                     "remove it, or choose another --out");
  }
}

}  // namespace netkiln
