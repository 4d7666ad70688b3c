#include <sstream>

#include "archive/run.hpp"
#include "support/catch.hpp"
#include "support/runs.hpp"

namespace netkiln::test {
namespace {

/// The last two numbers of each line but the first.
std::vector<double> probabilities_in(const std::string& table) {
  std::vector<double> numbers;
  std::istringstream lines(table.substr(table.find('\n') + 1));
  for (std::string line; std::getline(lines, line);) {
    const std::size_t last = line.rfind(',');
    numbers.push_back(std::stod(line.substr(line.rfind(',', last - 1) + 1)));
    numbers.push_back(std::stod(line.substr(last + 1)));
  }
  return numbers;
}

}  // namespace

// The run in format1/ was interrupted in the middle of an epoch. Never make it anew: that it still
// works is the promise to everyone who keeps a run.
TEST_CASE("a stored run of format 1 opens, predicts and resumes") {
  const Scratch scratch;
  succeed(scratch, R"(cp -r "$SOURCE"/tests/archive/format1/* . && netkiln verify run)");
  const RunInfo stored = Run(scratch / "run").info();
  const std::string history = scratch.read("run/metrics.jsonl");
  REQUIRE(stored.status == RunStatus::interrupted);

  // predictions.csv was computed from the stored weights with NumPy.
  const auto expected = probabilities_in(scratch.read("predictions.csv"));
  const auto actual =
      probabilities_in(succeed(scratch, "netkiln predict run --input rows.csv").out);
  REQUIRE(actual.size() == 8);
  for (std::size_t i = 0; i < actual.size(); ++i) {
    CHECK(actual[i] == Approx(expected.at(i)).margin(1e-4));
  }

  CHECK_THAT(
      succeed(scratch, "netkiln resume run").err,
      has_text("resumed after step " + std::to_string(stored.steps)) && !has_text("warning"));
  const RunInfo resumed = Run(scratch / "run").info();
  CHECK(resumed.steps == stored.planned_steps);
  CHECK(resumed.metric("validation", "accuracy").value() > 0.9);
  CHECK(scratch.read("run/metrics.jsonl").starts_with(history));
  succeed(scratch, "netkiln verify run");
}

}  // namespace netkiln::test
