#include "archive/pack.hpp"

#include <algorithm>
#include <netkiln/host.hpp>

#include "archive/bases.hpp"
#include "archive/checkpoint.hpp"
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

/// Before format 3, a run recorded none of a table's images if very many lay beside it.
void warn_of_unrecorded_images(const Run& run) {
  const Value config = run.config();
  const Value* dataset = config.find("dataset");
  const Value* images = dataset != nullptr ? dataset->find("images") : nullptr;
  if (images != nullptr && !images->items.empty() &&
      std::ranges::all_of(run.info().provenance.data, [](const RecordedFile& file) {
        return !file.option.empty() && file.bytes > 0;
      })) {
    warn(
        "the run did not record its table's images, so the archive lacks them\n"
        "  record them with 'netkiln reproduce RUN --out NEW', and pack that run");
  }
}

}  // namespace

void Packing::add_run(const Run& run, const fs::path& name) {
  require_packable(run);
  const auto add_file = [&](const fs::path& file) { files_[name / file] = run.folder() / file; };
  add_file(run_file::info);
  add_file(run_file::metrics);
  for (const auto& file : run.info().files) {
    add_file(file.first);
  }
  if (fs::is_regular_file(fs::symlink_status(run.folder() / run_file::importance))) {
    add_file(run_file::importance);
  }
  for (const fs::path& checkpoint : list_checkpoints(run.folder())) {
    add_file(run_file::checkpoints / checkpoint.filename());
  }
}

void Packing::add(const fs::path& source, const fs::path& name) {
  if (!fs::is_directory(source)) {
    files_[name] = source;
    return;
  }
  for (const fs::path& below : visible_files(source)) {
    files_[name / below] = source / below;
  }
}

void Packing::add_data(const FoundData& data, const fs::path& name) {
  const fs::path source = data.require();
  if (data.files.empty()) {
    add(source, name);
  }
  for (const auto& [below, file] : data.files) {
    files_[name / below] = file;
  }
}

void Packing::add_bases(const Run& run, const fs::path& top) {
  for (const RecordedBase& base : run.info().provenance.bases) {
    const ModelFiles found = find_base(run, base);
    for (const auto& file : base.files) {
      files_[top / packed_base_path(base) / file.first] = fs::canonical(found.require(file.first));
    }
  }
}

void Packing::write(const fs::path& out) const {
  if (fs::is_directory(out) || !fs::is_directory(fs::absolute(out).parent_path())) {
    throw InputError("--out must name a file in a folder that exists, and is '" + out.string() +
                     "'");
  }
  if (!fs::is_regular_file(out) || fs::is_empty(out)) {
    write_tarball(out, files_);
    return;
  }
  const TemporaryFolder scratch;
  write_tarball(scratch.path() / "again", files_);
  if (sha256_of_path(scratch.path() / "again") != sha256_of_path(out)) {
    throw InputError("'" + out.string() + "' exists and holds something else",
                     "remove it, or choose another --out");
  }
}

void pack_run(const Run& run, const fs::path& out, const PackOptions& options) {
  const fs::path top = folder_name_for(run.info().name);
  Packing packing;
  packing.add_run(run, top);
  const Provenance& provenance = run.info().provenance;
  for (std::size_t i = 0; options.with_data && i < provenance.data.size(); ++i) {
    packing.add_data(find_data(run, i, options.data_folder), top / packed_data_path(provenance, i));
  }
  if (options.with_data) {
    packing.add_bases(run, top);
    warn_of_unrecorded_images(run);
  }
  packing.write(out);
}

}  // namespace netkiln
