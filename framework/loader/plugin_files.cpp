#include "loader/plugin_files.hpp"

#include <algorithm>
#include <array>
#include <netkiln/error.hpp>
#include <sstream>

#include "support/files.hpp"
#include "support/hash.hpp"
#include "support/text.hpp"

namespace netkiln {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_plugin_files = 2000;
constexpr std::uintmax_t most_source_bytes = 64'000'000;
constexpr std::uintmax_t most_library_bytes = 1'000'000'000;

/// The name in `#include "name"`, or nothing for any other line.
std::string_view quoted_include(std::string_view line) {
  for (const std::string_view word : {"#", "include", "\""}) {
    line.remove_prefix(std::min(line.find_first_not_of(" \t\xEF\xBB\xBF"), line.size()));
    if (!line.starts_with(word)) {
      return {};
    }
    line.remove_prefix(word.size());
  }
  return line.substr(0, line.find('"'));
}

/// Gathers files under absolute names, and the deepest folder that no include climbs out of.
class IncludeScan {
 public:
  explicit IncludeScan(const fs::path& file) : plugin_{file.parent_path(), {}, {}} { add(file); }

  PluginFiles finish() {
    for (std::size_t i = 0;
         i < plugin_.files.size() && !plugin_.is_library() && !plugin_.has_modules(); ++i) {
      const fs::path folder = fs::path(plugin_.files[i].name).parent_path();
      std::istringstream lines(plugin_.files[i].bytes);
      for (std::string line; std::getline(lines, line);) {
        follow(folder, fs::path(quoted_include(line)).lexically_normal());
      }
    }
    std::string listing;
    for (PluginFile& file : plugin_.files) {
      file.name = fs::path(file.name).lexically_relative(plugin_.root);
      listing += sha256(file.bytes) + "  " + file.name + '\n';
    }
    plugin_.sha256 = sha256(listing);
    return std::move(plugin_);
  }

 private:
  /// A name that is not found from `folder` is left to the compiler's search path.
  void follow(fs::path folder, const fs::path& name) {
    const fs::path header = (folder / name).lexically_normal();
    std::error_code ignored;
    if (name.empty() || name.is_absolute() || !fs::is_regular_file(header, ignored)) {
      return;
    }
    for (auto part = name.begin(); *part == ".."; ++part) {
      folder = folder.parent_path();
    }
    if (folder.native().size() < plugin_.root.native().size()) {
      plugin_.root = folder;
    }
    if (std::ranges::count(plugin_.files, header.string(), &PluginFile::name) == 0) {
      add(header);
    }
  }

  void add(const fs::path& file) {
    std::error_code unreadable;
    const std::uintmax_t size = fs::file_size(file, unreadable);
    bytes_ += unreadable ? 0 : size;
    const auto most_bytes = file.extension() == ".so" ? most_library_bytes : most_source_bytes;
    if (bytes_ > most_bytes || plugin_.files.size() == most_plugin_files) {
      throw InputError("with " + file.string() + ", the plugin is too large",
                       "a plugin may have " + with_commas(most_plugin_files) + " files and " +
                           format_bytes(most_bytes));
    }
    plugin_.files.push_back({file, read_file(file)});
  }

  PluginFiles plugin_;
  std::uintmax_t bytes_ = 0;
};

}  // namespace

bool PluginFiles::is_library() const { return files.front().name.ends_with(".so"); }

bool PluginFiles::has_modules() const {
  return files.front().name.ends_with(".yaml") || files.front().name.ends_with(".yml");
}

std::filesystem::path PluginFiles::copy_to(const std::filesystem::path& folder) const {
  for (const PluginFile& file : files) {
    fs::create_directories((folder / file.name).parent_path());
    write_file(folder / file.name, file.bytes);
  }
  return folder / files.front().name;
}

std::filesystem::path plugin_location(const std::filesystem::path& file) {
  const fs::path whole = fs::current_path() / file;
  std::error_code unreadable;
  const fs::path folder = fs::weakly_canonical(whole.parent_path(), unreadable);
  return unreadable ? whole : folder / whole.filename();
}

PluginFiles read_plugin(const std::filesystem::path& file) {
  constexpr std::array endings{".cpp", ".cc", ".cxx", ".so", ".yaml", ".yml"};
  if (std::ranges::count(endings, file.extension().string()) == 0) {
    throw InputError("a file of this type is not a plugin",
                     "name a C++ source (.cpp, .cc or .cxx), a library (.so) or modules (.yaml)");
  }
  return IncludeScan(plugin_location(file)).finish();
}

}  // namespace netkiln
