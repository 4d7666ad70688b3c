#include <algorithm>
#include <filesystem>
#include <iterator>
#include <set>
#include <sstream>

#include "config/reference.hpp"
#include "support/catch.hpp"
#include "support/components.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"

using namespace netkiln;

namespace {

struct Include {
  /// From the project's root.
  std::string file;
  std::string header;
  bool quoted;
};

/// The C++ files below a folder, from the project's root.
std::vector<std::string> sources_in(const std::string& folder) {
  const auto root = test::source_folder();
  std::vector<std::string> files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(root / folder)) {
    if (entry.path().extension() == ".cpp" || entry.path().extension() == ".hpp") {
      files.push_back(entry.path().lexically_relative(root));
    }
  }
  REQUIRE_FALSE(files.empty());
  return files;
}

std::vector<Include> includes_in(const std::string& folder) {
  std::vector<Include> includes;
  for (const std::string& file : sources_in(folder)) {
    std::istringstream lines(read_file(test::source_folder() / file));
    for (std::string line; std::getline(lines, line);) {
      if (line.starts_with("#include ")) {
        const std::size_t start = line.find_first_of("<\"") + 1;
        includes.push_back({file, line.substr(start, line.find_first_of(">\"", start) - start),
                            line[start - 1] == '"'});
      }
    }
  }
  return includes;
}

/// The words of `set(name ...)` in a CMake file.
std::vector<std::string> cmake_list(const std::string& file, const std::string& name) {
  const std::string text = read_file(test::source_folder() / file);
  const std::size_t start = text.find(name, text.find("set(" + name)) + name.size();
  std::istringstream words(text.substr(start, text.find(')', start) - start));
  return {std::istream_iterator<std::string>(words), {}};
}

std::string first_folder(const std::string& path) { return path.substr(0, path.find('/')); }

bool is_standard(const std::string& header) { return header.find_first_of("./") == header.npos; }

void check_help(const std::vector<Option>& options) {
  std::set<std::string> names;
  for (const Option& option : options) {
    CAPTURE(option.name);
    CHECK_FALSE(option.help.empty());
    CHECK(names.insert(option.name).second);
    check_help(option.type.fields);
  }
}

}  // namespace

TEST_CASE("a framework folder includes only from those before it") {
  const auto order = cmake_list("framework/CMakeLists.txt", "folders");
  for (const Include& include : includes_in("framework")) {
    CAPTURE(include.file, include.header);
    const auto own =
        std::ranges::find(order, first_folder(include.file.substr(sizeof "framework")));
    REQUIRE(own != order.end());
    const auto other = std::ranges::find(order, first_folder(include.header));
    CHECK((other <= own || (other == order.end() && !include.quoted)));
  }
}

TEST_CASE("oneDNN and TBB each stay in their folder") {
  for (const Include& include : includes_in("framework")) {
    CAPTURE(include.file, include.header);
    if (!include.quoted && include.header.find("dnnl") != std::string::npos) {
      CHECK(include.file.starts_with("framework/onednn/"));
    }
    if (include.header.find("tbb") != std::string::npos) {
      CHECK(include.file.starts_with("framework/engine/"));
    }
  }
}

TEST_CASE("the SDK's headers need only each other and the standard library") {
  for (const Include& include : includes_in("framework/sdk/netkiln")) {
    CAPTURE(include.file, include.header);
    CHECK((include.header.starts_with("netkiln/") || is_standard(include.header)));
  }
}

TEST_CASE("plugins use the SDK alone") {
  for (const Include& include : includes_in("plugins")) {
    CAPTURE(include.file, include.header);
    if (include.quoted) {
      CHECK(include.header.find("..") == std::string::npos);
      CHECK(exists((test::source_folder() / include.file).parent_path() / include.header));
    } else {
      CHECK((include.header.starts_with("netkiln/") || include.header.starts_with("fmt/") ||
             is_standard(include.header)));
    }
  }
}

TEST_CASE("every built-in's file is listed once") {
  const auto listed = cmake_list("plugins/CMakeLists.txt", "builtins");
  for (const std::string& file : sources_in("plugins")) {
    if (file.ends_with(".cpp") && !file.starts_with("plugins/examples/") &&
        !file.starts_with("plugins/templates/")) {
      CAPTURE(file);
      CHECK(std::ranges::count(listed, file.substr(0, file.rfind('.')).substr(sizeof "plugins")) ==
            1);
    }
  }
}

TEST_CASE("every component has a summary, and every option has help") {
  check_help(file_keys());
  for (const Registration& component : test::builtins()->all()) {
    CAPTURE(component.name);
    CHECK_FALSE(component.description.summary.empty());
    check_help(component.description.options);
  }
}
