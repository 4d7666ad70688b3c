#include "archive/bases.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "archive/layout.hpp"
#include "config/pretrained/pinning.hpp"

namespace netkiln {
namespace {

namespace fs = std::filesystem;

RecordedBase record_of(const ModelFiles& model) {
  RecordedBase base{model.name(), model.commit(), {}};
  for (const std::string& file : model.all_files()) {
    base.files[file] = model.sha256(file);
  }
  return base;
}

/// The first file that is not as it was. Empty if there is none.
std::string changed_base_file(const RecordedBase& base, const ModelFiles& model) {
  for (const auto& [file, hash] : base.files) {
    if (!model.has(file) || model.sha256(file) != hash) {
      return file;
    }
  }
  const std::vector<std::string> files = model.all_files();
  const auto added = std::ranges::find_if(
      files, [&base](const std::string& file) { return !base.files.contains(file); });
  // A cache may have come by more of a commit's small files since.
  return added == files.end() || !base.commit.empty() ? "" : *added;
}

bool holds_base(const fs::path& folder, const RecordedBase& base) {
  std::error_code unreadable;
  return (fs::exists(folder / "config.json", unreadable) || is_run_folder(folder)) &&
         changed_base_file(base, ModelFiles::open(folder)).empty();
}

void offer_copy(const Run& run, const RecordedBase& base) {
  const fs::path folder = fs::weakly_canonical(run.folder());
  const fs::path sweep = folder.parent_path().parent_path();
  std::vector places{folder / packed_base_path(base), sweep / packed_base_path(base)};
  if (base.commit.empty()) {
    if (holds_base(base.name, base)) {
      return;
    }
    places.push_back(fs::absolute((fs::path(base.name) / "").parent_path().filename()));
  }
  const auto found = std::ranges::find_if(
      places, [&base](const fs::path& place) { return holds_base(place, base); });
  if (found != places.end()) {
    ModelFiles::substitute(base.name, base.commit, *found);
  }
}

}  // namespace

std::vector<RecordedBase> record_bases(Value tree) {
  std::vector<RecordedBase> bases;
  for (const Value* layer : base_layers(tree)) {
    const auto model = ModelFiles::open(layer->find("from")->text, revision_of(*layer));
    if (std::ranges::none_of(bases, [&model](const RecordedBase& base) {
          return base.name == model.name() && base.commit == model.commit();
        })) {
      bases.push_back(record_of(model));
    }
  }
  return bases;
}

fs::path packed_base_path(const RecordedBase& base) {
  return fs::path(run_file::data) / ("model-" + base.sha256().substr(0, 12));
}

void offer_packed_bases(const Run& run) {
  for (const RecordedBase& base : run.info().provenance.bases) {
    offer_copy(run, base);
  }
}

ModelFiles find_base(const Run& run, const RecordedBase& base) {
  offer_copy(run, base);
  const std::string remedy =
      "put the original back, or into the working folder; 'pack --with-data' takes it along";
  ModelFiles model = [&] {
    try {
      return ModelFiles::open(base.name, base.commit);
    } catch (const InputError&) {
      if (!base.commit.empty()) {
        throw;
      }
      throw InputError(
          fmt::format("the model '{}', which the run builds on, is missing", base.name), remedy);
    }
  }();
  if (const std::string file = changed_base_file(base, model); !file.empty()) {
    if (!base.commit.empty()) {
      model.require(file);
    }
    throw InputError(fmt::format("{} of the model '{}' has changed since the run", file, base.name),
                     remedy);
  }
  return model;
}

void find_bases(const Run& run, std::string_view section) {
  if (run.info().provenance.bases.empty()) {
    return;
  }
  Value tree = run.config();
  const std::vector<Value*> layers = base_layers(tree, section);
  for (const RecordedBase& base : run.info().provenance.bases) {
    if (std::ranges::any_of(layers, [&base](const Value* layer) {
          return layer->find("from")->text == base.name;
        })) {
      find_base(run, base);
    }
  }
}

}  // namespace netkiln
