#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "probe/libm_calls.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"
#include "support/runs.hpp"

namespace netkiln::test {
namespace {

/// With another instruction set on x86, and on any CPU with another build's id in its record.
Outcome reproduce_elsewhere(const Scratch& scratch, const std::string& run) {
  edit_file(scratch, run + "/run.json", R"("build_id": ")", R"("build_id": "other)");
  return scratch.shell("ONEDNN_MAX_CPU_ISA=SSE41 netkiln reproduce " + run);
}

TEST_CASE("a portable run is identical on another CPU, and has run no kernel of oneDNN") {
  const Scratch scratch;
  write_image_experiment(scratch);
  const Outcome trained = succeed(scratch,
                                  "ONEDNN_VERBOSE=1 netkiln run images.yaml training.epochs=2 "
                                  "training.arithmetic=portable --out run");
  CHECK_THAT(trained.out, !has_text(",exec,"));
  CHECK_THAT(succeed(scratch, "ONEDNN_VERBOSE=1 netkiln evaluate run").out, !has_text(",exec,"));
  CHECK_THAT(succeed(scratch, "netkiln pack run --out run.tar.gz").err, !has_text("portable"));

  const Outcome outcome = reproduce_elsewhere(scratch, "run");
  CHECK_THAT(outcome.out, has_text("provenance differs in build_id") && has_text("portable"));
  CHECK(outcome.out.ends_with("\nidentical\n"));
}

TEST_CASE("the least difference makes a portable run different, unless its version is another") {
  const Scratch scratch;
  write_table_experiment(scratch);
  succeed(scratch, "netkiln run table.yaml training.arithmetic=portable --out run");
  const std::string info = scratch.read("run/run.json");
  const std::size_t digit = info.find('.', info.find("\"loss\": 0")) + 5;
  scratch.write("run/run.json",
                info.substr(0, digit) + (info[digit] == '1' ? '2' : '1') + info.substr(digit + 1));
  CHECK(reproduce_elsewhere(scratch, "run").out.ends_with("\ndifferent\n"));

  edit_file(scratch, "run/run.json", R"("portable_arithmetic": ")", R"("portable_arithmetic": "9)");
  CHECK(reproduce_elsewhere(scratch, "run").out.ends_with("\nclose\n"));
}

TEST_CASE("pack tells of portable arithmetic, and bf16 is refused with it") {
  const Scratch scratch;
  write_table_experiment(scratch);
  succeed(scratch, "netkiln run table.yaml --out run");
  CHECK_THAT(succeed(scratch, "netkiln pack run --out run.tar.gz").err,
             has_text("training.arithmetic: portable"));

  const Outcome both =
      scratch.netkiln("check table.yaml training.arithmetic=portable training.precision=bf16");
  CHECK(both.status == 2);
  CHECK_THAT(both.err, has_text("cannot be portable"));
}

TEST_CASE("a portable run names a plugin that calls libm") {
  const Scratch scratch;
  write_table_experiment(scratch);
  for (const std::string space : {"std", "netkiln::portable"}) {
    const std::string name = space == "std" ? "loose" : "exact";
    scratch.write(name + ".cpp", fmt::format(R"(#include <netkiln/plugin.hpp>
struct Wave {{
  static void describe(netkiln::Spec<Wave>&) {{}}
  float value(float x) const {{ return {0}::sin(x) + std::floor(std::sqrt(x * x) / 99); }}
  float derivative(float x) const {{ return {0}::cos(x); }}
}};
NETKILN_PLUGIN(registry) {{ registry.add<Wave>("{1}"); }}
)",
                                             space, name));
  }
  const std::string run =
      "netkiln run table.yaml 'plugins=[loose.cpp, exact.cpp]' "
      "model.layers.hidden.activation=loose ";
  CHECK_THAT(
      succeed(scratch, run + "training.arithmetic=portable --out portable").err,
      has_text("loose.cpp calls the C library's cosf, sinf,") && !has_text("exact.cpp calls"));
  CHECK_THAT(succeed(scratch, run + "--out native").err, !has_text("C library"));
}

TEST_CASE("no code that a run's numbers pass through calls libm's inexact functions") {
  const std::set<std::string> folders{"sdk",     "kernels", "formats", "formula",
                                      "plugins", "data",    "engine",  "train"};
  std::istringstream lines(read_file(build_folder() / "framework/order.txt"));
  std::size_t found = 0;
  for (std::string line; std::getline(lines, line);) {
    std::istringstream fields(line);
    std::string folder;
    std::getline(fields, folder, ';');
    found += folders.count(folder);
    for (std::string object; folders.contains(folder) && std::getline(fields, object, ';');) {
      INFO(object << " must call those of netkiln/portable.hpp");
      const std::set<std::string> calls = libm_calls(read_file(object));
      CAPTURE(calls);
      CHECK(calls.empty());
    }
  }
  CHECK(found == folders.size());
}

}  // namespace
}  // namespace netkiln::test
