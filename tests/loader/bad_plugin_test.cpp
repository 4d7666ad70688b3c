#include "loader/workshop.hpp"

namespace netkiln::test {
namespace {

/// Leaves the file `ran` behind as soon as its library is loaded.
constexpr const char* telltale = R"(#include <stdio.h>
static FILE* ran = fopen("ran", "w");
)";

}  // namespace

TEST_CASE("a compile error shows the compiler's lines under the user's own file name") {
  const Workshop folder;
  folder.write("broken.cpp", "int a;\nint b = undeclared_name;\n");
  for (int attempt = 0; attempt < 2; ++attempt) {
    const std::string message = folder.refusal("netkiln run e.yaml plugins=broken.cpp --out run");
    CHECK_THAT(message, has_text("does not compile"));
    CHECK_THAT(message, has_text(canonical(folder / "broken.cpp").string() + ":2:"));
    CHECK_THAT(message, has_text("undeclared_name"));
  }
  CHECK_FALSE(exists(folder / "run"));
}

TEST_CASE("without a compiler, the message names the plugin and the remedy") {
  const Workshop folder;
  const auto [setting, cause] = GENERATE(table<std::string, std::string>(
      {{"CXX=no-such-compiler", "no C++ compiler: 'no-such-compiler'"},
       {"CXX= PATH=/nowhere", "no C++ compiler: 'c++'"},
       {"CXX='c++ -w -D__GNUC__=8 -D__clang_major__=8 -Dnetkiln=1'", "too old"},
       {"CXX=true", "'true' wrote no library"},
       {"CXX=false", "'false' ended with status 1"}}));
  const std::string message = folder.refusal("XDG_CACHE_HOME=$PWD/empty " + setting + " " +
                                             program().string() + " check e.yaml");
  CHECK_THAT(message, has_text("bend.cpp"));
  CHECK_THAT(message, has_text(cause));
}

TEST_CASE("a file that is no plugin is refused, and none of its code runs") {
  const Workshop folder;
  folder.write("plain.cpp", telltale);
  folder.write("text.so", std::string(100, 'x'));
  folder.must("c++ -shared -fPIC plain.cpp -o plain.so && head -c 3000 plain.so >cut.so");
  folder.must("mkdir folder.cpp");
  for (const auto& [file, cause] : {std::pair{"plain.cpp", "no NETKILN_PLUGIN"},
                                    {"plain.so", "no NETKILN_PLUGIN"},
                                    {"cut.so", "cut short"},
                                    {"text.so", "not a shared library"},
                                    {"bend.hpp", "is not a plugin"},
                                    {"folder.cpp", "folder"},
                                    {"absent.cpp", "absent.cpp"}}) {
    const std::string message = folder.refusal(std::string("netkiln check e.yaml plugins=") + file);
    CHECK_THAT(message, has_text(file));
    CHECK_THAT(message, has_text(cause));
  }
  CHECK_FALSE(exists(folder / "ran"));
}

TEST_CASE(
    "a prebuilt library loads, but one for another ABI is refused before its code runs, and can be "
    "replaced in a run") {
  const Workshop folder;
  folder.write("told.cpp", folder.read("bend.cpp") + telltale);
  folder.must("cp -r '" + (build_folder() / "include").string() + "' other");
  folder.must("sed -i 's/SDK_HASH \"/SDK_HASH \"older/' other/netkiln/sdk.hpp");
  const std::string compile = "c++ -std=c++20 -shared -fPIC told.cpp -I";
  folder.must(compile + "other -o old.so & " + compile + "'" +
              (build_folder() / "include").string() + "' -o new.so; wait");

  const std::string message = folder.refusal("netkiln check e.yaml plugins=old.so");
  CHECK_THAT(message, has_text("old.so"));
  CHECK_THAT(message, has_text("another ABI (SDK older"));
  CHECK_FALSE(exists(folder / "ran"));

  folder.must("CXX=no-such-compiler netkiln run e.yaml plugins=new.so --out run");
  CHECK(exists(folder / "ran"));
  folder.must("rm new.so && CXX=no-such-compiler netkiln evaluate run");

  // The run becomes one that an older netkiln made with its own build of the library.
  const std::string answer = folder.must("netkiln predict run --feed input=0.5").out;
  folder.must(R"(mv run/plugins/0/new.so . && cp old.so run/plugins/0/new.so &&
      sed -i "s/$(sha256sum <new.so | cut -c-64)/$(sha256sum <old.so | cut -c-64)/" run/run.json)");
  CHECK_THAT(folder.refusal("netkiln evaluate run --trust-plugins"), has_text("--plugin FILE"));
  CHECK_THAT(folder.refusal("netkiln evaluate run --plugin old.so"),
             has_text("no plugin named like 'old.so'") && has_text("'new.so'"));
  CHECK(folder.must("netkiln predict run --plugin new.so --feed input=0.5").out == answer);
  const std::string verdict = folder.must("netkiln reproduce run --plugin new.so --out again").out;
  CHECK_THAT(verdict, has_text("new.so took the place") && has_text("\nidentical\n"));
  folder.must(
      "netkiln resume run --plugin new.so training.epochs=6 && netkiln verify run && "
      "netkiln resume again training.epochs=6 && cmp run/model.safetensors "
      "again/model.safetensors");
}

TEST_CASE("a name that is taken names both of its owners") {
  const Workshop folder;
  folder.must("mkdir again && cp bend.* again");
  const std::string message =
      folder.refusal("netkiln check e.yaml 'plugins=[bend.cpp, again/bend.cpp]'");
  CHECK_THAT(message, has_text("again/bend.cpp: the layer 'bend' is already registered, by " +
                               canonical(folder / "bend.cpp").string()));
}

TEST_CASE("a plugin that registers nothing usable says why") {
  const Workshop folder;
  folder.write("odd.cpp", R"(#include <cstdlib>
#include <netkiln/plugin.hpp>
#include <stdexcept>
struct Odd {
  float x = 0;
  static void describe(netkiln::Spec<Odd>& spec) { spec.option(std::getenv("OPTION"), &Odd::x, ""); }
  float value(float) const { return 0; }
  float derivative(float) const { return 0; }
};
NETKILN_PLUGIN(registry) {
  if (std::getenv("THROW")) throw std::runtime_error("no licence");
  if (std::getenv("TYPE")) registry.add<Odd>(std::getenv("TYPE"));
})");
  for (const auto& [setting, cause] :
       {std::pair{"", "adds no component"},
        {"THROW=1", "no licence"},
        {"TYPE= OPTION=x", "with no name"},
        {"TYPE=odd OPTION=inputs", "already has an option 'inputs'"}}) {
    const std::string message =
        folder.refusal(setting + std::string(" netkiln list --plugin odd.cpp"));
    CHECK_THAT(message, has_text("plugin odd.cpp"));
    CHECK_THAT(message, has_text(cause));
  }

  // A name that a later release has built in stays the plugin's.
  const Outcome same =
      folder.must("TYPE=rms_norm OPTION=mine netkiln describe rms_norm --plugin odd.cpp");
  CHECK_THAT(same.out, has_text("mine") && !has_text("epsilon"));
  CHECK_THAT(same.err, has_text("takes the built-in one's place"));
}

TEST_CASE("an exception in training names the layer, and the run keeps what it had saved") {
  const Workshop folder;
  const Outcome outcome = folder.netkiln(
      "run e.yaml plugins=faulty_gradients.cpp model.layers.tried.type=thrower --out run "
      "training.batch_size=23 'logging.checkpoint_every=1 step' 'logging.every=1 step'");
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.err, has_text("'tried'"));
  CHECK_THAT(outcome.err, has_text("out of patience"));
  CHECK(folder.json("run/run.json")["status"] == "failed");
  CHECK_THAT(folder.read("run/metrics.jsonl"), has_text("\"step\":3"));
  CHECK_FALSE(is_empty(folder / "run/checkpoints"));
}

TEST_CASE("an exception finds its way out of an element-wise layer's vector loop") {
  const Workshop folder;
  const Outcome outcome = folder.netkiln(
      "run e.yaml plugins=faulty_gradients.cpp model.layers.tried.type=squeamish --out run "
      "'model.layers.0.bias_init={type: constant, value: 1000}'");
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.err, has_text("'tried'"));
  CHECK_THAT(outcome.err, has_text("too large for me"));
  CHECK(folder.json("run/run.json")["status"] == "failed");
}

}  // namespace netkiln::test
