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
#include "support/scratch.hpp"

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

TEST_CASE("the build refuses a folder that includes or calls a later one") {
  const test::Scratch scratch;
  scratch.write("early/one.hpp", "int one();\n");
  scratch.write("late/two.hpp", "int two();\n");
  scratch.write("late/two.cpp", "#include \"early/one.hpp\"\nint two() { return one() + 1; }\n");
  scratch.write("order.txt", "early;one.o\nlate;two.o\n");
  const auto check = [&](const std::string& early_source) {
    scratch.write("early/one.cpp", early_source);
    return scratch.shell(
        "c++ -I. -c early/one.cpp late/two.cpp && \"$SOURCE/cmake/check_order.sh\" nm . order.txt");
  };
  CHECK(check("#include \"early/one.hpp\"\nint one() { return 1; }\n").status == 0);

  const test::Outcome including = check("#include \"late/two.hpp\"\nint one() { return 1; }\n");
  CHECK(including.status == 1);
  CHECK_THAT(including.err, has_text("early/one.cpp includes from late"));

  const test::Outcome calling = check("int two();\nint one() { return two(); }\n");
  CHECK(calling.status == 1);
  CHECK_THAT(calling.err, has_text("early uses two() of late"));
}

TEST_CASE("oneDNN and TBB each stay in their folder") {
  for (const Include& include : includes_in("framework")) {
    CAPTURE(include.file, include.header);
    if (!include.quoted && include.header.find("dnnl") != std::string::npos) {
      CHECK(include.file.starts_with("framework/kernels/"));
    }
    if (include.header.find("tbb") != std::string::npos) {
      CHECK(include.file.starts_with("framework/support/"));
    }
  }
}

TEST_CASE("fmt is included as fmt/format.h, since from 12.2 on fmt/core.h lacks fmt::format") {
  for (const char* folder : {"framework", "plugins", "tests"}) {
    for (const Include& include : includes_in(folder)) {
      CAPTURE(include.file);
      CHECK(include.header != "fmt/core.h");
    }
  }
}

TEST_CASE("the SDK's headers need only each other and the standard library") {
  for (const Include& include : includes_in("framework/sdk/netkiln")) {
    CAPTURE(include.file, include.header);
    CHECK((include.header.starts_with("netkiln/") || is_standard(include.header)));
  }
}

TEST_CASE("plugins use nothing of netkiln's but the SDK") {
  for (const Include& include : includes_in("plugins")) {
    CAPTURE(include.file, include.header);
    if (include.quoted) {
      CHECK(include.header.find("..") == std::string::npos);
      CHECK(exists((test::source_folder() / include.file).parent_path() / include.header));
    } else {
      const std::set<std::string> allowed{"netkiln", "fmt", "google", "boost"};
      CHECK((allowed.contains(include.header.substr(0, include.header.find('/'))) ||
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
