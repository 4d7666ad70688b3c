#include "data/file_dataset.hpp"

#include <algorithm>
#include <filesystem>

#include "config/load.hpp"
#include "formats/file_kind.hpp"
#include "formats/spelling.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

bool is_path(const Option& option) { return option.type.form == OptionType::Form::path; }

FileStart start_of(const std::string& path) {
  std::error_code unreadable;
  const std::filesystem::path name = path.ends_with(".gz") ? path.substr(0, path.size() - 3) : path;
  const bool is_folder = std::filesystem::is_directory(path, unreadable);
  return {path, is_folder, folded(name.extension().string()), is_folder ? "" : file_start(path)};
}

Dataset::Claim claim_of(const Registration& registration, const FileStart& file,
                        const Registry& registry) {
  const std::vector<Option>& options = registration.description.options;
  if (registration.kind != Kind::dataset || std::ranges::none_of(options, is_path)) {
    return Dataset::Claim::no;
  }
  return static_cast<const Dataset&>(*registration.create(options, Value::map(), registry))
      .claims(file);
}

}  // namespace

FileDataset::FileDataset(const std::string& path, const Registry& registry,
                         const Choice<Dataset>& usual, const std::string& wanted)
    : registry_(&registry) {
  const FileStart file = start_of(path);
  Dataset::Claim surest = Dataset::Claim::no;
  for (const Registration& registration : registry.all()) {
    const Dataset::Claim claim = claim_of(registration, file, registry);
    if (claim > surest ||
        (claim == surest && claim != Dataset::Claim::no && registration.name == usual.type())) {
      surest = claim;
      registration_ = &registration;
    }
  }
  if (!wanted.empty()) {
    registration_ = registry.find(Kind::dataset, wanted);
  }
  if (registration_ == nullptr) {
    throw file_error(path, 0, "no dataset reads this file", "give a table, arrays or images");
  }
  const std::vector<Option>& declared = registration_->description.options;
  options.set("type", Value::of_text(type()));
  options.set(std::ranges::find_if(declared, is_path)->name, Value::of_text(path));
  for (const Option& option : declared) {
    // The lines to skip are those of the other file.
    if (const Value* value = usual.value().find(option.name);
        value != nullptr && usual.type() == type() && !is_path(option) &&
        option.name != "skip_rows") {
      options.set(option.name, *value);
    }
  }
}

bool FileDataset::has(const std::string& option) const {
  return std::ranges::count(registration_->description.options, option, &Option::name) > 0;
}

std::vector<std::string> FileDataset::apply(const std::vector<std::string>& settings) {
  for (const std::string& setting : settings) {
    if (!setting.starts_with("dataset.") || setting.starts_with("dataset.type")) {
      throw InputError(in_quotes(setting) + " is not an option of the dataset",
                       "write dataset.OPTION=VALUE, such as dataset.encoding=windows-1252");
    }
  }
  Value tree = Value::map().set("dataset", Value::map());
  apply_overrides(tree, settings);
  std::vector<std::string> names;
  for (const Value& given : tree.find("dataset")->items) {
    Value* old = options.find(given.key);
    if (old != nullptr && (old->is_list() || old->is_map())) {
      const std::vector<Value> more = given.is_scalar() ? std::vector{given} : given.items;
      old->items.insert(old->items.begin(), more.begin(), more.end());
    } else {
      options.set(given.key, given);
    }
    names.push_back(given.key);
  }
  return names;
}

Choice<Dataset> FileDataset::checked() const {
  Value dataset = check_component(options, Kind::dataset, *registry_);
  // Messages name the file as it was given.
  dataset.find(options.items[1].key)->text = options.items[1].text;
  return {dataset, *registry_};
}

}  // namespace netkiln
