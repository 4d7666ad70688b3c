#include <fmt/format.h>

#include "archive/run.hpp"
#include "support/catch.hpp"
#include "support/hash.hpp"
#include "support/runs.hpp"

namespace netkiln::test {
namespace {

struct FinishedRun {
  Scratch scratch;

  FinishedRun() {
    write_table_experiment(scratch);
    succeed(scratch, "netkiln run table.yaml --out run");
  }

  /// Changes the log and its recorded hash alike, as if training had written it so.
  void forge_first_loss(double factor) const {
    const double loss = Run(scratch / "run").records().at(0).values.at(0).second;
    const std::string log = scratch.read("run/metrics.jsonl");
    const std::size_t start = log.find("\"loss\":") + 7;
    edit_file(scratch, "run/metrics.jsonl", log.substr(start, log.find(',', start) - start),
              std::to_string(loss * factor));
    edit_file(scratch, "run/run.json", sha256(log), sha256(scratch.read("run/metrics.jsonl")));
  }
};

}  // namespace

TEST_CASE("a packed run with a plugin and starting weights is reproduced from that file alone") {
  const Scratch author;
  write_table_experiment(author);
  author.write("code/parts/slope.hpp", "inline constexpr float slope = 0.5F;\n");
  author.write("code/half.cpp", R"(#include <netkiln/plugin.hpp>
#include "parts/slope.hpp"
struct Half {
  static void describe(netkiln::Spec<Half>& spec) { spec.summary("Halves."); }
  float value(float x) const { return slope * x; }
  float derivative(float) const { return slope; }
};
NETKILN_PLUGIN(registry) { registry.add<Half>("half"); }
)");
  succeed(
      author,
      "netkiln run table.yaml --out first && netkiln run table.yaml --out run "
      "'plugins=[code/half.cpp]' model.layers.hidden.activation=half "
      "model.weights=first/model.safetensors && netkiln pack run --with-data --out sent.tar.gz");
  const Provenance provenance = Run(author / "run").info().provenance;
  CHECK(provenance.weights.at(0).sha256 == sha256(author.read("first/model.safetensors")));
  CHECK(provenance.plugins.size() == 1);

  succeed(author,
          "mv run 'moved run' && rm -r first code table.yaml && netkiln run 'moved "
          "run/config.yaml' --out again");
  CHECK(same_results(author, "moved run", "again"));

  const Scratch colleague;
  colleague.write("sent.tar.gz", author.read("sent.tar.gz"));
  succeed(author, "rm -r ./*");
  const std::string new_home = "unset XDG_CACHE_HOME XDG_STATE_HOME; export HOME=$PWD/home; ";
  const Outcome untrusted =
      colleague.shell(new_home + "netkiln verify sent.tar.gz && netkiln reproduce sent.tar.gz");
  CHECK(untrusted.status == 2);
  CHECK_THAT(untrusted.err, has_text("--trust-plugins"));
  CHECK(colleague.shell(new_home + "tar -xzf sent.tar.gz && netkiln resume table training.epochs=9")
            .status == 2);
  CHECK_FALSE(std::filesystem::exists(colleague / "home"));

  const std::string reproduce = "netkiln reproduce sent.tar.gz --trust-plugins";
  CHECK(succeed(colleague, new_home + reproduce).out.ends_with("\nidentical\n"));
  for (const std::string limit : {"AVX2", "SSE41"}) {
    const std::string said =
        succeed(colleague, fmt::format("{}ONEDNN_MAX_CPU_ISA={} {}", new_home, limit, reproduce))
            .out;
    INFO(said);
    const bool explained = said.find("differs in instruction_set") != std::string::npos;
    CHECK((said.ends_with("\nidentical\n") || (said.ends_with("\nclose\n") && explained)));
  }

  edit_file(colleague, "table/data/table.csv", "1.37", "1.38");
  succeed(colleague, "tar -czf altered.tar.gz table");
  for (const std::string run : {"altered.tar.gz", "table"}) {
    const Outcome altered =
        colleague.shell(fmt::format("{}netkiln reproduce --trust-plugins {}", new_home, run));
    CHECK(altered.status == 2);
    CHECK_THAT(altered.err, has_text("data/table.csv") && has_text("changed"));
  }
}

TEST_CASE_METHOD(FinishedRun, "pack gives the same bytes for the same run, wherever and whenever") {
  succeed(scratch,
          "netkiln pack run --with-data --out a.tar.gz && cp -r run 'new name' && "
          "touch -d 2001-01-01 'new name'/* && chmod 600 'new name/run.json' && echo hi >'new "
          "name/notes' && "
          "netkiln pack 'new name' --with-data --out b.tar.gz && netkiln pack a.tar.gz --with-data "
          "--out c.tar.gz");
  CHECK(scratch.read("a.tar.gz") == scratch.read("b.tar.gz"));
  CHECK(scratch.read("a.tar.gz") == scratch.read("c.tar.gz"));
  CHECK(scratch.read("a.tar.gz").substr(4, 4) == std::string(4, '\0'));
  CHECK(succeed(scratch, "tar -tzf a.tar.gz").out ==
        "table/checkpoints/step-000000000024.safetensors\ntable/config.yaml\ntable/data/table.csv\n"
        "table/encoding.json\ntable/figures.json\ntable/metrics.jsonl\ntable/"
        "model.safetensors\ntable/run.json\ntable/schema.json\ntable/split.json\n");
  succeed(scratch, "netkiln pack run --with-data --out a.tar.gz");
  for (const std::string out : {"a.tar.gz", "table.csv", "run", "none/a.tar.gz"}) {
    CHECK(scratch.netkiln("pack run --out " + out).status == 2);
  }
  CHECK(scratch.read("a.tar.gz") == scratch.read("b.tar.gz"));
}

TEST_CASE_METHOD(FinishedRun, "every command that only reads takes a moved run or its archive") {
  succeed(scratch,
          "netkiln pack run --out run.tar.gz && mkdir store tmp && mv table.csv store && mv run "
          "\"it's moved\"");
  for (const std::string run : {" run.tar.gz", " \"it's moved\""}) {
    for (const std::string command :
         {"verify --data store", "evaluate --data store", "reproduce --data store",
          "predict --input store/table.csv", "export --out model.onnx", "compare", "plot",
          "report --out page.html"}) {
      succeed(scratch, fmt::format("rm -f model.onnx page.html; TMPDIR=$PWD/tmp netkiln {}{}",
                                   command, run));
    }
  }
  CHECK(std::filesystem::is_empty(scratch / "tmp"));
  CHECK_THAT(scratch.netkiln("resume run.tar.gz").err, has_text("tar -xzf run.tar.gz"));
}

TEST_CASE("data that is a folder is packed, found by its hash and checked") {
  const Scratch scratch;
  scratch.write("draw.py", R"(import os, struct, zlib
def chunk(body):
    return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))
for i in range(8):
    os.makedirs(f"pictures/größe {i % 2}", exist_ok=True)
    with open(f"pictures/größe {i % 2}/{i}.png", "wb") as file:
        file.write(b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR" + struct.pack(">II5B", 1, 1, 8, 0, 0, 0, 0))
                   + chunk(b"IDAT" + zlib.compress(bytes([0, 30 * i]))) + chunk(b"IEND"))
)");
  scratch.write("a.yaml", R"(dataset: {type: image_folder, path: pictures/, size: 1}
model: {layers: [{type: dense, units: auto}]}
loss: softmax_cross_entropy
optimizer: sgd
training: {epochs: 2}
)");
  succeed(scratch,
          "python3 draw.py && netkiln run a.yaml --out run && "
          "netkiln pack run --with-data --out run.tar.gz && mv pictures renamed");
  for (const std::string source : {"run.tar.gz", "run --data renamed"}) {
    CHECK(succeed(scratch, "netkiln reproduce " + source).out.ends_with("\nidentical\n"));
  }
  succeed(scratch, "mv renamed pictures && rm pictures/*/3.png");
  CHECK_THAT(scratch.netkiln("reproduce run").err, has_text("pictures' has changed"));
}

TEST_CASE_METHOD(FinishedRun, "verify names all that is changed or missing") {
  CHECK(succeed(scratch, "netkiln verify run").out.starts_with("ok: 9 files"));
  flip_bit(scratch, "run/model.safetensors");
  flip_bit(scratch, "run/checkpoints/step-000000000024.safetensors");
  flip_bit(scratch, "table.csv");
  std::filesystem::remove(scratch / "run/encoding.json");
  const Outcome outcome = scratch.netkiln("verify run");
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.out, has_text("model.safetensors is changed") &&
                              has_text("24.safetensors is changed") &&
                              has_text("table.csv is changed") &&
                              has_text("encoding.json is missing") && has_text("failed: 4"));
  for (const std::string command : {"predict --input table.csv", "reproduce"}) {
    const Outcome refused = scratch.netkiln(command + " run");
    CHECK(refused.status == 2);
    CHECK_THAT(refused.err,
               has_text("model.safetensors' is changed") || has_text("encoding.json' is missing"));
  }
  CHECK(scratch.netkiln("pack run --out run.tar.gz").status == 2);
}

TEST_CASE_METHOD(FinishedRun, "a small difference is close only on another CPU or build") {
  forge_first_loss(1.001);
  Outcome outcome = scratch.netkiln("reproduce run --out kept");
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.out, has_text("first difference at step 6: train loss"));
  CHECK(outcome.out.ends_with("\ndifferent\n"));
  CHECK(Run(scratch / "kept").info().status == RunStatus::completed);

  edit_file(scratch, "run/run.json", R"("cpu": ")", R"("cpu": "Abacus )");
  outcome = succeed(scratch, "netkiln reproduce run");
  CHECK_THAT(outcome.out,
             has_text("differs in cpu: Abacus") && has_text("first difference at step 6"));
  CHECK(outcome.out.ends_with("\nclose\n"));

  SECTION("a large one in the log") { forge_first_loss(1.2); }
  SECTION("a large one in the final metrics") {
    edit_file(scratch, "run/run.json", R"("accuracy": )", R"("accuracy": -)");
  }
  outcome = scratch.netkiln("reproduce run");
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.out, has_text("beyond the tolerance"));
  CHECK(outcome.out.ends_with("\ndifferent\n"));
}

}  // namespace netkiln::test
