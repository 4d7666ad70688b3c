#pragma once

#include <mutex>

#include "archive/run.hpp"
#include "formats/typed/typed_column.hpp"
#include "loader/open_experiment.hpp"
#include "predict/answer_table.hpp"
#include "predict/predictor.hpp"

namespace netkiln {

/// What an AnswerPart holds, for all the rows.
struct AnswerValues {
  std::vector<Index> classes;
  std::vector<double> numbers;
};

/// A column of what `netkiln predict` prints. A text is a class: its position in `labels`, or -1.
struct AnswerColumn {
  std::string name;
  Column::Kind kind;
  std::vector<std::string> labels = {};
  AnswerValues values = {};
};

/// A run's model that stays loaded, for any number of threads at once. Bad input throws InputError.
class OpenModel {
 public:
  /// A run, a sweep, or the archive of either.
  OpenModel(const std::filesystem::path& path, const LoadOptions& loading);
  ~OpenModel();

  const Run& run() const { return run_; }
  const Predictor& predictor() const { return predictor_; }
  /// The columns that `predict` needs, without cells.
  const std::vector<Column>& inputs() const { return inputs_; }
  const std::vector<AnswerPart>& parts() const { return table_.parts(); }

  /// One for each part, with an answer for each row. The rows of a series get one, its forecast.
  std::vector<AnswerValues> predict(std::span<const TypedColumn> columns, Index rows) const;
  /// What `netkiln predict` prints for these rows, or for a file. Only a forecast has their ids.
  std::vector<AnswerColumn> tabulate(std::span<const TypedColumn> columns, Index rows) const;
  std::vector<AnswerColumn> tabulate(const InputFile& file) const;

 private:
  class Session;

  template <class Work>
  auto in_session(const Work& work) const;

  Run run_;
  Predictor predictor_;
  AnswerTable table_;
  std::vector<Column> inputs_;
  mutable std::mutex mutex_;
  /// As many as there have been calls at once.
  mutable std::vector<std::unique_ptr<Session>> idle_;
};

}  // namespace netkiln
