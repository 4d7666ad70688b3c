#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace netkiln {

struct Experiment;
struct PreparedData;

struct InitRequest {
  std::string data;
  std::vector<std::string> targets;
  std::string test;
  /// `classes`, `numbers`, `language`, `tags`, `forecast`, `seq2seq`, or empty to infer it.
  std::string task;
  std::optional<int> horizon;
  std::string out;
  std::vector<std::string> settings;
  /// Those that add datasets.
  std::vector<std::string> plugins;
  /// One small network for a table, in place of the most accurate model.
  bool quick = false;
  /// A model to start from. An empty name leaves the choice to `init`.
  std::optional<std::string> pretrained = {};
  /// `none`, `lora`, `all`, or empty to choose.
  std::string tune = {};
  /// The column to answer, for `seq2seq`.
  std::string prompt = {};
  /// If it is set, it is given the experiment before that is written.
  std::function<void(const Experiment&, PreparedData)> try_out = {};
};

/// Looks at the data, and writes a commented experiment for it. Never overwrites a file. Without
/// `out`, it returns the text.
std::string init_experiment(const InitRequest& request);

}  // namespace netkiln
