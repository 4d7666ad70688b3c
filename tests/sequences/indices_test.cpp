#include "support/catch.hpp"
#include "support/runs.hpp"

namespace netkiln::test {
namespace {

void write_indices(const Scratch& scratch, const std::string& last_row, const std::string& count) {
  scratch.write("ids.yaml", "dataset: {type: inline, inputs: [[0, 4], [2, 1], [3, 3], " + last_row +
                                "], targets: [0, 1, 0, 1]}\n"
                                "split: {validation: 0, test: 0}\n"
                                "model: {layers: [{type: embedding, name: ids, size: 3" +
                                count + R"(}, {type: dense, units: auto}]}
loss: softmax_cross_entropy
optimizer: sgd
training: {steps: 2}
)");
}

TEST_CASE("an integer array that an embedding reads holds indices, and the run knows how many") {
  const Scratch scratch;
  write_indices(scratch, "[6, 0]", "");
  succeed(scratch, "netkiln run ids.yaml --out run");
  CHECK_THAT(succeed(scratch, "netkiln check ids.yaml").out, has_text(" 21 "));
  succeed(scratch, "netkiln predict run --feed input=[6,5]");
  const Outcome refused = scratch.netkiln("predict run --feed input=[[1,2],[3,7]]");
  CHECK(refused.status == 2);
  CHECK_THAT(refused.err, has_text("row 2 has 7 at position 2") && has_text("from 0 to 6"));
}

TEST_CASE("an index that is negative, fractional or past the table is an error with its place") {
  const auto [row, count, message] = GENERATE(table<std::string, std::string, std::string>({
      {"[1, -1]", "", "row 4 has -1 at position 2"},
      {"[1.5, 1]", "", "row 4 has 1.5 at position 1"},
      {"[1, 9]", ", count: 5", "'count: 10'"},
      {"[1, 1e9]", "", "at most 16777216 entries"},
  }));
  const Scratch scratch;
  write_indices(scratch, row, count);
  const Outcome refused = scratch.netkiln("run ids.yaml --out run");
  CHECK(refused.status == 2);
  CHECK_THAT(refused.err, has_text(message));
}

}  // namespace
}  // namespace netkiln::test
