#include "loader/workshop.hpp"

namespace netkiln::test {
namespace {

/// A component's verdict with the indented lines below it.
std::string verdict_on(const std::string& out, const std::string& component) {
  const std::size_t start = out.find(component + ": ");
  REQUIRE(start != std::string::npos);
  std::size_t end = out.find('\n', start);
  while (out.compare(end, 2, "\n ") == 0) {
    end = out.find('\n', end + 1);
  }
  return out.substr(start, end - start);
}

}  // namespace

TEST_CASE("plugin check finds wrong gradients, and accepts a declared surrogate") {
  const Workshop folder;
  const Outcome outcome = folder.netkiln("plugin check faulty_gradients.cpp");
  CHECK(outcome.status == 1);
  CHECK_THAT(verdict_on(outcome.out, "layer wrong_slope"), has_text("FAILED"));
  CHECK_THAT(verdict_on(outcome.out, "layer wrong_slope"), has_text("input"));
  CHECK_THAT(verdict_on(outcome.out, "loss uphill"), has_text("FAILED"));
  CHECK_THAT(verdict_on(outcome.out, "layer straight_through"),
             has_text(": ok, but") && has_text("surrogate"));
  CHECK_THAT(verdict_on(outcome.out, "layer picky"), has_text(": not checked"));
}

TEST_CASE("plugin check takes the options and shapes that it cannot guess") {
  const Workshop folder;
  const std::string check = "plugin check faulty_gradients.cpp --input '[37]' picky.gradient=";
  CHECK_THAT(verdict_on(folder.netkiln(check + "right").out, "layer picky"), has_text(": ok\n"));
  CHECK_THAT(verdict_on(folder.netkiln(check + "wrong").out, "layer picky"), has_text("scale"));

  const std::string bend = "netkiln plugin check bend.cpp ";
  CHECK_THAT(folder.refusal(bend + "bend.amount=-1"), has_text("could not be checked"));
  CHECK_THAT(folder.shell(bend + "bend.amont=1").out, has_text("did you mean 'amount'"));
  CHECK_THAT(folder.refusal(bend + "bnd.amount=1"), has_text("did you mean 'bend'"));
  CHECK_THAT(folder.refusal(bend + "--input '[0]'"), has_text("--input"));
  CHECK_THAT(folder.refusal(bend + "--input '[9999, 9999]'"), has_text("too large"));
}

TEST_CASE("plugin check finds a broken promise in every other kind") {
  const Outcome outcome = Workshop().netkiln("plugin check faulty_contracts.cpp");
  CHECK(outcome.status == 1);
  for (const auto& [component, cause] : {std::pair{"optimizer norm", "cut up"},
                                         {"optimizer counting", "outside update.state"},
                                         {"schedule falling", "depends_on_length"},
                                         {"initializer lazy", "not set"},
                                         {"metric last_batch", "same rows in several"},
                                         {"dataset drifting", "loaded again"},
                                         {"transform drifting", "another result"},
                                         {"logger appending", "after resuming"}}) {
    CHECK_THAT(verdict_on(outcome.out, component), has_text(cause));
  }
}

TEST_CASE("run refuses a wrong gradient every time, and trains with a surrogate") {
  const Workshop folder;
  const std::string run = "netkiln run e.yaml --out run plugins=faulty_gradients.cpp ";
  const std::string plain = "model.layers.tried.type=relu ";
  const std::string picky = "model.layers.0.units=37 model.layers.tried.type=picky ";
  for (const std::string& wrong :
       {std::string("model.layers.tried.type=wrong_slope"),
        plain + "model.layers.0.activation=wrong_slope", plain + "loss=uphill",
        picky + "model.layers.tried.gradient=wrong"}) {
    CHECK_THAT(folder.refusal(run + wrong), has_text("fails its gradient check"));
    CHECK_THAT(folder.refusal(run + wrong), has_text("faulty_gradients.cpp"));
  }
  CHECK_FALSE(exists(folder / "run"));

  folder.must(run + "model.layers.tried.type=straight_through && rm -r run");
  folder.must(run + picky + "model.layers.tried.gradient=right && rm -r run");
  // A pass with some options says nothing of others.
  folder.refusal(run + picky + "model.layers.tried.gradient=wrong");
}

}  // namespace netkiln::test
