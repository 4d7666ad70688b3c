#include "loader/plugin_files.hpp"

#include "support/catch.hpp"
#include "support/scratch.hpp"

namespace netkiln::test {
namespace {

std::vector<std::string> file_names(const PluginFiles& plugin) {
  std::vector<std::string> names;
  names.reserve(plugin.files.size());
  for (const PluginFile& file : plugin.files) {
    names.push_back(file.name);
  }
  return names;
}

}  // namespace

TEST_CASE("a plugin's own headers are found as text, and a copy has the same names and hash") {
  const Scratch folder;
  const auto source = folder.write("work/layers/a.cpp",
                                   "\xEF\xBB\xBF#include \"near.hpp\"\r\n"
                                   " #  include\t\"../common/far.hpp\" // why\n"
                                   "#include \"netkiln/plugin.hpp\"\n"
                                   "#include <unused.hpp>\n"
                                   "// #include \"unused.hpp\"\n");
  folder.write("work/layers/near.hpp", "#include \"near.hpp\"\n");
  folder.write("work/layers/unused.hpp", "");
  folder.write("work/common/far.hpp", "#include \"deep/last.hpp\"");
  folder.write("work/common/deep/last.hpp", "#include \"../far.hpp\"\n");

  const PluginFiles plugin = read_plugin(source);
  CHECK(file_names(plugin) == std::vector<std::string>{"layers/a.cpp", "layers/near.hpp",
                                                       "common/far.hpp", "common/deep/last.hpp"});
  const PluginFiles copy = read_plugin(plugin.copy_to(folder / "copy"));
  CHECK(file_names(copy) == file_names(plugin));
  CHECK(copy.sha256 == plugin.sha256);
  create_directory_symlink(source.parent_path(), folder / "link");
  CHECK(read_plugin(folder / "link/a.cpp").sha256 == plugin.sha256);

  folder.write("work/layers/unused.hpp", "changed");
  CHECK(read_plugin(source).sha256 == plugin.sha256);
  folder.write("work/common/deep/last.hpp", "changed");
  CHECK(read_plugin(source).sha256 != plugin.sha256);
}

TEST_CASE("a copy keeps the name of a folder that an include leaves and enters again") {
  const Scratch folder;
  const auto source = folder.write("layers/a.cpp", "#include \"../layers/b.hpp\"\n");
  folder.write("layers/b.hpp", "");
  CHECK(file_names(read_plugin(source)) ==
        std::vector<std::string>{"layers/a.cpp", "layers/b.hpp"});
}

TEST_CASE("a plugin with thousands of headers is refused") {
  const Scratch folder;
  std::string source;
  for (int i = 0; i < 2000; ++i) {
    const std::string header = std::to_string(i) + ".hpp";
    folder.write(header, "");
    source += "#include \"" + header + "\"\n";
  }
  CHECK_THROWS_WITH(read_plugin(folder.write("a.cpp", source)), has_text("too large"));
}

}  // namespace netkiln::test
