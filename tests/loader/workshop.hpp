#pragma once

#include <algorithm>
#include <nlohmann/json.hpp>

#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"
#include "support/scratch.hpp"

namespace netkiln::test {

/// A folder with `e.yaml`, an experiment on the layer `bend` of the plugin `bend.cpp`. Every test
/// shares one cache, so this plugin is compiled once.
struct Workshop : Scratch {
  Workshop() {
    for (const auto& file :
         std::filesystem::directory_iterator(source_folder() / "tests/loader/plugins")) {
      write(file.path().filename(), read_file(file.path()));
    }
  }

  /// The shell command must succeed.
  Outcome must(const std::string& command) const {
    Outcome outcome = shell(command);
    INFO(command + '\n' + outcome.out + outcome.err);
    REQUIRE(outcome.status == 0);
    return outcome;
  }

  /// The shell command must exit with 2. Returns its message.
  std::string refusal(const std::string& command) const {
    const Outcome outcome = shell(command);
    INFO(command + '\n' + outcome.out + outcome.err);
    REQUIRE(outcome.status == 2);
    return outcome.err;
  }

  nlohmann::json json(const std::string& name) const { return nlohmann::json::parse(read(name)); }

  /// Writes `cxx`, a compiler that counts how often it is called.
  void write_counting_compiler() const {
    write("cxx", "#!/bin/sh\necho >>\"$0.calls\"\nexec c++ \"$@\"\n");
    must("chmod +x cxx && touch cxx.calls");
  }
  long compiler_calls() const { return std::ranges::count(read("cxx.calls"), '\n'); }
};

}  // namespace netkiln::test
