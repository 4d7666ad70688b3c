#include "predict/explain.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <netkiln/host.hpp>
#include <netkiln/random.hpp>

#include "archive/best_run.hpp"
#include "archive/layout.hpp"
#include "archive/records.hpp"
#include "archive/restore.hpp"
#include "data/sources/dialogue.hpp"
#include "data/statistics.hpp"
#include "predict/predictor.hpp"
#include "predict/shuffled_rows.hpp"
#include "support/files.hpp"
#include "support/interrupts.hpp"
#include "support/messages.hpp"
#include "train/evaluation.hpp"

namespace netkiln {
namespace {

std::vector<EncodedColumn> columns_to_shuffle(const Network& network) {
  const Encoding& encoding = network.encoding;
  std::vector<EncodedColumn> columns = encoded_columns(encoding);
  const Column::Kind kind = encoding.inputs[0].columns[0]->column().kind;
  const bool is_one_whole = columns.size() == 1 && encoding.file_columns.empty() &&
                            (kind == Column::Kind::prose || encoding.inputs[0].shape().size() > 1);
  if (is_one_whole || answers_each_token(network) || is_dialogue(encoding)) {
    throw InputError(
        "explain shuffles columns, but this model reads whole images, texts or sequences",
        "'netkiln report RUN --examples' shows the rows that it gets wrong");
  }
  return columns;
}

const Split& split_to_shuffle(const PreparedData& data, const std::string& name) {
  if (name.starts_with("test")) {
    throw InputError(
        "explain does not measure the test split: columns that are chosen by it would make its "
        "figures too good",
        "leave out --split for the validation rows");
  }
  const Split* split = data.find(name);
  if (split == nullptr) {
    throw InputError("this run has no split " + in_quotes(name),
                     name == "validation"
                         ? "train with 'split: {validation: 0.15}'; or give --split train, where a "
                           "column also counts for what the model has memorized"
                         : suggest(name, {"validation", "train"}));
  }
  if (split->rows() < 2) {
    throw InputError("the " + name + " split has one row, so there is nothing to shuffle",
                     "hold out more rows");
  }
  return *split;
}

std::size_t figure_position(const Entries<bool>& figures, const std::string& name) {
  std::vector<std::string> names;
  for (const auto& figure : figures) {
    if (figure.first == name) {
      return names.size();
    }
    names.push_back(figure.first);
  }
  throw InputError("the run does not measure " + in_quotes(name),
                   suggest(name, names) + "; for another, add it to 'metrics' and train again");
}

void keep_importance(const Run& run, const Importance& importance) {
  if (run.packed()) {
    note("an archive is not changed; for 'report' to show this, unpack it and explain the folder");
    return;
  }
  try {
    write_file(run.folder() / run_file::importance, importance_json(importance));
  } catch (const std::runtime_error& error) {
    warn(fmt::format("'report' will not show this: {}", error.what()));
  }
}

}  // namespace

Importance explain(const ExplainRequest& request) {
  if (request.repeats < 1 || request.rows < 2) {
    throw InputError("explain needs at least one shuffle of two rows", "raise --repeats or --rows");
  }
  const StoredFolder stored = StoredFolder::open(request.run);
  const Run run(stored.is_sweep() ? run_of_sweep(stored, false) : stored);
  const Experiment experiment = run_experiment(run, request.loading);
  const Network network = run_network(run, experiment);
  const std::vector<EncodedColumn> columns = columns_to_shuffle(network);
  const Entries<bool> figures = network.higher_is_better();
  const std::size_t figure = figure_position(figures, request.metric);
  const PreparedData data = run_data(run, experiment, request.data_folder);
  const Split& split = split_to_shuffle(data, request.split);

  const std::vector<Index> rows = sample_positions(split.rows(), request.rows);
  Evaluator evaluator(network);
  const auto measure = [&](const Split& measured) {
    stop_if_caller_asks();
    const double value = evaluator.measure(measured).values[figure].second;
    if (!std::isfinite(stored_figure(value))) {
      throw InputError(
          fmt::format("{} has no value on these {} rows", in_quotes(request.metric), request.split),
          "choose another with --metric, or more --rows");
    }
    return value;
  };
  const double unshuffled = measure(ChosenRows(split, rows));
  Importance importance{
      request.metric,   figures[figure].second, stored_figure(unshuffled),           request.split,
      std::ssize(rows), request.repeats,        run.info().files.at(run_file::model)};
  ProgressBar progress("shuffling", std::ssize(columns), "columns");
  for (const EncodedColumn& column : columns) {
    RunningMoments harm;
    for (Index repeat = 0; repeat < request.repeats; ++repeat) {
      std::vector<Index> donors = rows;
      Random(experiment.seed, "explain").fork(repeat).shuffle(donors);
      const double value = measure(ShuffledRows(split, rows, column, donors));
      harm.add(importance.higher_is_better ? unshuffled - value : value - unshuffled);
    }
    importance.columns.push_back(
        {column.name, stored_figure(harm.mean()), stored_figure(harm.deviation())});
    progress.advance();
  }
  std::ranges::stable_sort(importance.columns, std::greater(), &ColumnImportance::mean);
  keep_importance(run, importance);
  return importance;
}

}  // namespace netkiln
