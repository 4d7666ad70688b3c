#include <fmt/format.h>

#include <set>

#include "prepared.hpp"
#include "support/catch.hpp"

using namespace netkiln;
using namespace netkiln::test;

namespace {

/// A row is its own number and its class, so a pair shows what it was made of. The last `copies`
/// rows repeat the first ones.
std::string pairs_of(int rows, int classes, int copies, const std::string& options) {
  std::string inputs;
  std::string targets;
  for (int i = 0; i < rows + copies; ++i) {
    inputs += fmt::format("[{}, {}],", i % rows, i % rows % classes);
    targets += fmt::format("{},", i % rows % classes);
  }
  return fmt::format(
             "dataset: {{type: pairs, of: {{type: inline, inputs: [{}], targets: [{}]}}{}}}\n",
             inputs, targets, options) +
         as_classes;
}

/// Checks each pair's target, and returns the rows (0) or classes (1) that the split has.
std::set<float> members(const PreparedData& data, const std::string& name, int what) {
  const Split& split = *data.find(name);
  const std::vector<float> firsts = inputs_of(data, name);
  const std::vector<float> same = targets_of(data, name);
  std::vector<float> seconds(firsts.size());
  split.gather_input(1, all_rows(split.rows()), {seconds.data(), split.rows(), 2});
  std::set<float> found;
  Index wrong = 0;
  for (Index row = 0; row < split.rows(); ++row) {
    wrong += (firsts[2 * row + 1] == seconds[2 * row + 1]) == (same[row] == 1) ? 0 : 1;
    found.insert({firsts[2 * row + what], seconds[2 * row + what]});
  }
  CHECK(wrong == 0);
  CHECK(2 * std::ranges::count(same, 1) == split.rows());
  return found;
}

}  // namespace

TEST_CASE("half the pairs are of one class, and no row or copy of it is in two splits") {
  const auto [split, options, what] = GENERATE(table<std::string, std::string, int>({
      {"{validation: 0.2, test: 0.2}", "", 0},
      {"{folds: 4, fold: 1, test: 0.2, method: random}", ", partners: 3, pools: 10", 0},
      {"{validation: 0.2, test: 0.2, method: last}", ", hold_out: classes, pools: 5", 1},
  }));
  const PreparedData data = prepared(pairs_of(400, 20, 100, options) + "split: " + split);
  std::set<float> all;
  std::size_t count = 0;
  for (const char* name : {"train", "validation", "test"}) {
    std::set<float> own = members(data, name, what);
    count += own.size();
    all.merge(own);
  }
  CHECK(all.size() == count);
  CHECK(count == (what == 0 ? 400 : 20));
}

TEST_CASE("a test set's rows that the training set has too are in no pair") {
  const Scratch scratch;
  const auto idx = [](const std::string& values) {
    return std::string{0, 0, 8, 1, 0, 0, 0, static_cast<char>(values.size())} + values;
  };
  scratch.write("x", idx("abcdefgh"));
  scratch.write("x2", idx("abijklmn"));
  scratch.write("y", idx({0, 1, 0, 1, 0, 1, 0, 1}));
  const PreparedData data = prepared(
      "dataset: {type: pairs, of: {type: idx, inputs: x, targets: y, test_inputs: x2, "
      "test_targets: y}}\n" +
          as_classes,
      scratch.path());
  CHECK(data.find("test")->rows() == 12);
  CHECK(std::ranges::min(inputs_of(data, "test")) == 'i');
  CHECK_THAT(said_of(data), has_text("2 of the 8 test rows start no pair"));
  CHECK(data.files.size() == 4);
}

TEST_CASE("rows that cannot be paired are refused") {
  CHECK_THROWS_WITH(prepared(pairs_of(9, 1, 0, "")), has_text("no pairs can be made"));
  CHECK_THROWS_WITH(prepared(pairs_of(9, 9, 0, "")), has_text("no pairs can be made"));
  const Scratch scratch;
  scratch.write("t.csv", "x,y\n1,a\n2,b\n");
  CHECK_THROWS_WITH(
      prepared("dataset: {type: pairs, of: {type: csv, path: t.csv, target: y}}\n" + as_classes,
               scratch.path()),
      has_text("one array or image"));
}
