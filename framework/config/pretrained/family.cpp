#include "config/pretrained/family.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>

#include "config/load.hpp"
#include "config/modules.hpp"
#include "config/tree.hpp"
#include "config/yaml.hpp"
#include "support/files.hpp"
#include "support/installation.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

struct FamilyFile : OtherKeys {
  Entries<Family> families;
  std::vector<std::string> sections;
  Value modules;

  static void describe(Spec<FamilyFile>& spec) {
    spec.option("families", &FamilyFile::families, "Each by the `model_type` that it reads.");
    spec.option("modules", &FamilyFile::modules, "The layer types that they are made of.");
    spec.option("sections", &FamilyFile::sections, "Keys of config.json that hold further keys.");
    describe_keys(spec);
  }
};

/// Gives a family what one file says for all of its own.
void add_shared_parts(const Value& written, const FamilyFile& file, Family& family,
                      Registry& registry) {
  std::ranges::copy(file.required, std::back_inserter(family.required));
  std::ranges::copy(file.ignored, std::back_inserter(family.ignored));
  std::ranges::copy(file.sections, std::back_inserter(family.sections));
  if (!file.modules.is_null()) {
    registry.set_origin(written.place.source->name);
    add_modules_of_file(registry, written);
  }
}

/// From left to right, replaces the longest part that is listed.
std::string with_parts_renamed(const std::string& name, const Entries<std::string>& names) {
  std::vector<std::string> parts;
  for (std::string rest = name + '.'; !rest.empty();) {
    std::size_t length = rest.find('.');
    std::string part = rest.substr(0, length);
    for (const auto& [ours, theirs] : names) {
      if (ours.size() >= length && rest.starts_with(ours + '.')) {
        length = ours.size();
        part = theirs;
      }
    }
    if (!part.empty()) {
      parts.push_back(part);
    }
    rest.erase(0, length + 1);
  }
  return joined(parts, ".");
}

}  // namespace

void ClassifierSection::describe(Spec<ClassifierSection>& spec) {
  using Self = ClassifierSection;
  spec.option("architecture", &Self::architecture, "The class that has this head.");
  spec.option("after", &Self::after, "What it reads.")
      .required()
      .one_of({"pooled", "pooler", "sequence"});
  spec.option("layers", &Self::layers, "Its linear layers by name, and its activations.")
      .required();
  spec.option("bias", &Self::bias, "Whether they have a bias.");
  spec.option("inputs", &Self::inputs, "The width that it reads, if more follows the output.");
}

void Family::describe(Spec<Family>& spec) {
  spec.option("config", &Family::config, "The keys of config.json that it reads, with defaults.");
  describe_keys(spec);
  spec.option("body", &Family::body, "The layers that give `sequence`.").required();
  spec.option("pooled", &Family::pooled, "The layers that make one vector of that.");
  spec.option("pooler", &Family::pooler, "Layers after those, if the files have the first.");
  spec.option("heads", &Family::heads, "For each architecture, the layers that give `logits`.");
  spec.option("classifiers", &Family::classifiers, "The heads that an export can fill.");
  spec.option("prefix", &Family::prefix, "What a file with a head puts before the body's names.");
  spec.option("names", &Family::names, "What the files call parts of the tensors' names.");
  spec.option("old_names", &Family::old_names, "Endings in older files, each with today's.");
  spec.option("module_names", &Family::module_names,
              "What transformers calls parts of the files' names once it has loaded them.");
  spec.option("transposed", &Family::transposed, "Matrices that are stored as inputs × outputs.");
  spec.option("head_tensors", &Family::head_tensors, "The tensors of its heads.");
  spec.option("spare_tensors", &Family::spare_tensors, "Other tensors that may go unused.");
  spec.option("lora_targets", &Family::lora_targets, "The layers that LoRA adapts by default.");
}

std::string Family::stored_name(const std::string& own) const {
  return with_parts_renamed(own, names);
}

std::string Family::module_name(const std::string& stored) const {
  return with_parts_renamed(stored, module_names);
}

std::string Family::plain_name(std::string stored) const {
  if (!prefix.empty() && stored.starts_with(prefix + '.')) {
    stored.erase(0, prefix.size() + 1);
  }
  for (const auto& [old, current] : old_names) {
    if (stored.ends_with(old)) {
      stored.replace(stored.size() - old.size(), old.size(), current);
    }
  }
  return stored;
}

Family find_family(const std::string& name, const std::filesystem::path& file) {
  const std::filesystem::path folder = share_folder() / "configs/families";
  std::vector<std::string> known;
  for (const std::filesystem::path& path :
       file.empty() ? visible_files(folder) : std::vector{file}) {
    const Value written = read_yaml(folder / path);
    const Value* listed = written.find("families");
    if (listed == nullptr || listed->find(name) == nullptr) {
      std::ranges::transform((listed != nullptr ? *listed : Value()).items,
                             std::back_inserter(known), &Value::key);
      continue;
    }
    const auto registry = std::make_shared<Registry>();
    add_builtins(*registry);
    const auto own = check_section<FamilyFile>(written, *registry);
    Family family = own.families[listed->find(name) - listed->items.data()].second;
    const Value common = read_yaml(folder / "common.yaml");
    add_shared_parts(common, check_section<FamilyFile>(common, *registry), family, *registry);
    add_shared_parts(written, own, family, *registry);
    family.registry = registry;
    return family;
  }
  throw InputError(
      fmt::format("{} no family for the architecture {}",
                  file.empty() ? "netkiln has" : file.string() + " has", in_quotes(name)),
      fmt::format("there are {}; a YAML file that 'family' names can describe another",
                  some_of(known, known.size())));
}

bool fits_any(const std::vector<std::string>& patterns, const std::string& name) {
  return std::ranges::any_of(patterns, [&name](const std::string& pattern) {
    return fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
  });
}

}  // namespace netkiln
