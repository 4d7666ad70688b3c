#pragma once

#include <numeric>
#include <string>
#include <vector>

#include "config/load.hpp"
#include "data/prepared_data.hpp"
#include "data/statistics.hpp"
#include "support/components.hpp"
#include "support/scratch.hpp"
#include "support/tables.hpp"

namespace netkiln::test {

/// Prepares the data of an experiment that has these lines and a one-layer model.
inline PreparedData prepared(const std::string& lines, const std::string& folder = ".") {
  const std::string rest =
      "\nmodel: {layers: [{type: dense, units: auto}]}\noptimizer: sgd\ntraining: {epochs: 1}";
  return prepare_data(
      check_experiment(parse_yaml({"test.yaml", lines + rest, folder}), builtins()));
}

/// The same for a table with the target `y`, more of the dataset's options, and a test file.
inline PreparedData prepared_table(const std::string& table, const std::string& lines,
                                   const std::string& options = "", const std::string& test = "") {
  const Scratch scratch;
  scratch.write("t.csv", table);
  scratch.write("test.csv", test);
  return prepared("dataset: {type: csv, path: t.csv, target: y" + options +
                      (test.empty() ? "" : ", test_path: test.csv") + "}\n" + lines,
                  scratch.path());
}

inline std::vector<float> gathered(const Split& split, Index width,
                                   void (Split::*gather)(Index, std::span<const Index>, Tensor)
                                       const) {
  std::vector<float> values(split.rows() * width, -99);
  (split.*gather)(0, all_rows(split.rows()), {values.data(), split.rows(), width});
  return values;
}

inline std::vector<float> inputs_of(const PreparedData& data, const std::string& split) {
  return gathered(*data.find(split), data.encoding.inputs[0].shape().size(), &Split::gather_input);
}

inline std::vector<float> targets_of(const PreparedData& data, const std::string& split) {
  return gathered(*data.find(split), data.encoding.targets[0].shape.size(), &Split::gather_target);
}

/// The summary and the warnings.
inline std::string said_of(const PreparedData& data) {
  std::string text = std::accumulate(data.summary.begin(), data.summary.end(), std::string());
  for (const Diagnostic& warning : data.warnings) {
    text += warning.text();
  }
  return text;
}

inline const std::string as_classes = "loss: softmax_cross_entropy\n";
inline const std::string as_numbers = "loss: mse\n";

}  // namespace netkiln::test
