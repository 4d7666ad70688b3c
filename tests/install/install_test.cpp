#include "support/catch.hpp"
#include "support/paths.hpp"
#include "support/runs.hpp"
#include "support/scratch.hpp"

namespace netkiln::test {
namespace {

/// This build, installed and then moved to "moved tree". Commands run in an unrelated folder, and
/// reach the program through a link.
struct Installation : Scratch {
  Installation() {
    const Outcome outcome = shell(
        "cmake --install '" + build_folder().string() + "' --prefix first &&" +
        "mv first 'moved tree' && mkdir links work && ln -s '../moved tree/bin/netkiln' links");
    INFO(outcome.err);
    REQUIRE(outcome.status == 0);
  }

  Outcome use(const std::string& command) const {
    return shell("PATH=$PWD/links:$PATH && cd work && " + command);
  }

  std::string output_of(const std::string& command) const {
    const Outcome outcome = use(command);
    INFO(command + '\n' + outcome.out + outcome.err);
    REQUIRE(outcome.status == 0);
    return outcome.out;
  }

  /// What the Tab key offers after these words, the last of which is unfinished.
  std::string completions(const std::string& words) const {
    write("work/complete.bash",
          ". '../moved tree/share/bash-completion/completions/netkiln'\n"
          "COMP_WORDS=(netkiln \"$@\") COMP_CWORD=$#\n"
          "_netkiln netkiln\n"
          "echo \"${COMPREPLY[*]}\"\n");
    return output_of("bash complete.bash " + words);
  }
};

}  // namespace

TEST_CASE("a moved installation runs a source plugin from its own files alone") {
  const Installation installed;
  CHECK(installed.output_of("find '../moved tree' -type l -lname '*/*'").empty());
  installed.output_of("netkiln plugin new mine && netkiln run mine.yaml --out run");
  CHECK_THAT(installed.read("work/run/run.json"), has_text("\"completed\""));
  installed.output_of("netkiln examples fashion_mlp && netkiln check experiments/fashion_mlp.yaml");

  // The checkout and the build folder are still there, and must not stand in.
  installed.output_of("rm -r '../moved tree/include' '../moved tree/share'");
  for (const char* command : {"netkiln check mine.yaml", "netkiln examples"}) {
    const Outcome outcome = installed.use(command);
    CHECK(outcome.status == 2);
    CHECK_THAT(outcome.err, has_text("is missing"));
  }
}

TEST_CASE("find_package builds a plugin that the installed program runs") {
  const Installation installed;
  installed.write("work/CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.20)
project(mine CXX)
find_package(netkiln 0.2 REQUIRED)
netkiln_add_plugin(mine mine.cpp)
add_custom_target(check ALL COMMAND netkiln::netkiln plugin check $<TARGET_FILE:mine>)
)");
  installed.output_of("netkiln plugin new mine");
  CHECK_THAT(
      installed.output_of("cmake -B build -G Ninja -DCMAKE_PREFIX_PATH=\"$PWD/../moved tree\" "
                          "&& cmake --build build"),
      has_text("layer mine: ok"));
  installed.output_of("CXX=no-such-compiler netkiln run mine.yaml plugins=build/mine.so");
}

TEST_CASE(
    "the example in C builds by find_package and by pkg-config, and answers as predict does") {
  const Installation installed;
  write_table_experiment(installed);
  installed.output_of(
      "netkiln run ../table.yaml --out run && ln -s '../moved tree' tree && "
      "export CFLAGS='-std=c99 -Wall -Wextra -Wpedantic -Werror " BUILD_FLAGS
      "' && "
      "cmake -S tree/share/doc/netkiln/examples/c -B build -G Ninja "
      "-DCMAKE_PREFIX_PATH=$PWD/tree && "
      "cmake --build build && cc $CFLAGS tree/share/doc/netkiln/examples/c/predict.c -o predict "
      "$(PKG_CONFIG_PATH=tree/lib/pkgconfig pkg-config --cflags --libs netkiln)");
  const std::string line = installed.output_of("netkiln predict run --feed x=2.5 y=3 | tail -1");
  const std::string answer = installed.output_of("build/predict run x=2.5 y=3");
  CHECK(answer.starts_with("prediction: " + line.substr(0, 1) + " (0."));
  CHECK(installed.output_of("LD_LIBRARY_PATH=tree/lib ./predict run x=2.5 y=3") == answer);
  CHECK(installed.output_of("build/predict run") == "x\ny\n");
  const Outcome lacking = installed.use("build/predict run x=2.5");
  CHECK(lacking.status == 2);
  CHECK_THAT(lacking.err, has_text("there is no column 'y'"));
}

TEST_CASE("bash completes commands and options, and leaves files to the shell") {
  const Installation installed;
  CHECK(installed.completions("exa") == "examples\n");
  CHECK(installed.completions("plugin ''") == "new check\n");
  CHECK(installed.completions("plugin new mine --k") == "--kind\n");
  CHECK(installed.completions("check --th") == "--threads\n");
  CHECK(installed.completions("--v") == "--version\n");
  CHECK(installed.completions("check ''") == "\n");
}

}  // namespace netkiln::test
