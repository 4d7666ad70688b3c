#pragma once

#include <nlohmann/json.hpp>
#include <sstream>

#include "support/catch.hpp"
#include "support/scratch.hpp"
#include "support/tables.hpp"

namespace netkiln::test {

/// A folder whose `run` was trained on a dataset with a linear model.
struct TrainedRun : Scratch {
  void train(const std::string& lines) const {
    write("e.yaml", lines +
                        "\nmodel: {layers: [{type: dense, units: auto}]}\n"
                        "optimizer: {type: adam, learning_rate: 0.1}\nschedule: cosine\ntraining: "
                        "{steps: 300, batch_size: all}\n");
    output("run e.yaml --out run --quiet");
  }

  nlohmann::json info(const std::string& run = "run") const {
    return nlohmann::json::parse(read(run + "/run.json"));
  }

  std::string output(const std::string& arguments) const {
    const Outcome outcome = netkiln(arguments);
    INFO(outcome.err);
    REQUIRE(outcome.status == 0);
    return outcome.out;
  }

  std::string refusal(const std::string& arguments) const {
    const Outcome outcome = netkiln(arguments);
    CHECK(outcome.status == 2);
    return outcome.err;
  }
};

/// One column of CSV that has no quotes.
inline std::vector<std::string> csv_column(const std::string& text, int column) {
  std::vector<std::string> cells;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    std::istringstream row(line);
    cells.emplace_back();
    for (int i = 0; i <= column; ++i) {
      std::getline(row, cells.back(), ',');
    }
  }
  return cells;
}

using Cells = std::vector<std::string>;

}  // namespace netkiln::test
