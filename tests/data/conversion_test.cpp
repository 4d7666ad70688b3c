#include "data/cache/conversion.hpp"

#include <cmath>

#include "config/load.hpp"
#include "data/loading.hpp"
#include "support/catch.hpp"
#include "support/components.hpp"
#include "support/files.hpp"
#include "support/scratch.hpp"

using namespace netkiln;

namespace {

/// Every cell of a column, and where its rows end.
std::vector<double> cells_in(const Column& column, Index rows) {
  std::vector<double> cells;
  for (Index row = 0; row < rows; ++row) {
    const Index count =
        column.has_steps() ? column.length(row) * column.cells.stride : column.shape.size();
    cells.push_back(static_cast<double>(count));
    for (Index i = 0; i < count; ++i) {
      cells.push_back(std::isnan(column.at(row, i)) ? -1 : column.at(row, i));
    }
  }
  return cells;
}

}  // namespace

TEST_CASE("every kind of column comes back from the cache as it was") {
  const test::Scratch scratch;
  std::string table = "day,town,price,words,y\n";
  for (int row = 1; row <= 25; ++row) {
    table += "2024-01-" + std::to_string(row) + ",t" + std::to_string(row % 3) + ',' +
             (row == 4 ? "" : std::to_string(row * row) + "kg") + ',' + std::string(row, 'a') +
             " b," + std::to_string(row % 2) + '\n';
  }
  scratch.write("t.csv", table);
  scratch.write("t.ts", "@problemName p\n@classLabel true a b\n@data\n1,2,3:4,5,6:a\n7,8:9,10:b\n");
  scratch.write("t.conll", "A X\nb Y\n\nc X\n");
  const std::string dataset =
      GENERATE("csv, path: t.csv, test_path: t.csv, target: y, text: [words]",
               "series, path: t.csv, time: day, target: y, ignore: [town, words], window: 3",
               "text, path: t.csv", "ts, path: t.ts", "conll, path: t.conll");
  INFO(dataset);
  const Experiment experiment = check_experiment(
      parse_yaml(
          {"a.yaml",
           "dataset: {type: " + dataset +
               "}\nmodel: {layers: [relu]}\nloss: mse\noptimizer: sgd\ntraining: {epochs: 1}",
           scratch.path()}),
      test::builtins());
  const Conversion made{open_dataset(experiment.dataset, {}), {"\xff remark"}};
  write_conversion(scratch / "rows", made);
  const Conversion kept = map_conversion(scratch / "rows").value();
  CHECK(kept.remarks == made.remarks);
  CHECK(kept.data.notes == made.data.notes);
  CHECK(kept.bytes(false) == 0);
  for (const auto set : {&RawData::train, &RawData::test}) {
    const RawRows& before = made.data.*set;
    const RawRows& after = kept.data.*set;
    REQUIRE(after.columns.size() == before.columns.size());
    CHECK(after.timeline.window == before.timeline.window);
    for (std::size_t i = 0; i < before.columns.size(); ++i) {
      CHECK(after.columns[i].texts == before.columns[i].texts);
      CHECK(after.columns[i].unit == before.columns[i].unit);
      CHECK(cells_in(after.columns[i], after.count) == cells_in(before.columns[i], before.count));
    }
  }

  const std::string bytes = read_file(scratch / "rows");
  for (const std::string& damaged :
       {std::string(), bytes.substr(1), bytes.substr(0, bytes.size() / 2), bytes + '\0',
        static_cast<char>(bytes[0] ^ 1) + bytes.substr(1)}) {
    scratch.write("rows", damaged);
    CHECK_FALSE(map_conversion(scratch / "rows"));
  }
}
