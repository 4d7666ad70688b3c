#include "loader/new_plugin.hpp"

#include <algorithm>
#include <cctype>

#include "loader/new_files.hpp"
#include "loader/open_experiment.hpp"
#include "loader/replace.hpp"
#include "support/files.hpp"
#include "support/installation.hpp"

namespace netkiln {
namespace {

Kind template_kind(const std::string& name) {
  std::vector<std::string> names;
  for (const Kind kind : all_kinds) {
    names.push_back(kind_name(kind));
    if (names.back() == name) {
      return kind;
    }
  }
  if (names.emplace_back("module") == name) {
    return Kind::layer;
  }
  throw InputError("there is no kind '" + name + "'", suggest(name, names));
}

void require_free_name(const std::string& name, Kind kind) {
  constexpr std::size_t longest = 64;
  const auto fits = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  if (name.empty() || name.size() > longest || !std::ranges::all_of(name, fits) ||
      std::isalpha(static_cast<unsigned char>(name[0])) == 0) {
    throw InputError("'" + name + "' cannot name a plugin",
                     "use up to 64 letters, digits and '_', starting with a letter, such as "
                     "my_layer; --out chooses the folder");
  }
  if (name == "null" || name == "Null" || name == "NULL") {
    throw InputError("'" + name + "' means 'nothing' in YAML", "choose another name");
  }
  if (open_registry({})->find(kind, name) != nullptr) {
    throw InputError("the " + kind_name(kind) + " '" + name + "' is built in",
                     "choose another name");
  }
}

/// "SoftClipLayer" for the layer "soft_clip". The ending keeps it from being a macro or a keyword.
std::string struct_name(const std::string& name, const std::string& kind) {
  std::string text;
  bool starts_word = true;
  const std::string words = name.ends_with('_' + kind) ? name : name + '_' + kind;
  for (const char letter : words) {
    if (letter != '_') {
      text += starts_word ? static_cast<char>(std::toupper(letter)) : letter;
    }
    starts_word = letter == '_';
  }
  return text;
}

}  // namespace

std::vector<std::filesystem::path> write_new_plugin(const std::string& name,
                                                    const std::string& kind,
                                                    const std::filesystem::path& folder) {
  require_free_name(name, template_kind(kind));
  std::vector<PluginFile> files;
  for (const char* ending : {kind == "module" ? ".module.yaml" : ".cpp", ".yaml"}) {
    std::string text = read_file(share_folder() / "plugins/templates" / (kind + ending));
    text = with_replaced(std::move(text), "type_name", name);
    files.push_back({name + ending, with_replaced(text, "TypeName", struct_name(name, kind))});
  }
  write_new_files(files, folder);
  return {folder / files[0].name, folder / files[1].name};
}

}  // namespace netkiln
