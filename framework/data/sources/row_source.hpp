#pragma once

#include "data/cache/data_cache.hpp"
#include "data/prepared_data.hpp"

namespace netkiln {

/// What is wanted of new rows.
struct NewRowUse {
  bool with_targets = false;
  /// Leaves out the rows that no head can measure.
  bool drops_unlabelled = false;
  /// The dataset has the channels of its images first.
  bool channels_first = false;
};

/// One way in which a dataset's rows become a model's: as they stand, as windows of a text or of
/// series, or as prompts with their answers. It has no state. Each is one file, and one line in
/// `source_of`. The baselines that it adds are the `guesses` of its splits.
class RowSource {
 public:
  /// What a table of answers has a line for.
  enum class Lines { rows, tokens, steps };

  virtual ~RowSource() = default;

  /// Divides the data, fits the encoding on its training part, and makes the splits.
  virtual PreparedData prepare(const Experiment& experiment, const DataOptions& options,
                               LoadedData loaded) const = 0;

  /// What a dataset is to read for a trained model.
  virtual NewRows wanted(const Encoding& encoding, bool with_targets) const {
    return encoding.new_rows(with_targets);
  }
  /// Whether new rows go through their encoders' `prepare` and `review` before `new_split`.
  virtual bool prepares_columns() const { return true; }
  /// The model's rows for a set whose inputs are aligned. It may change the set, and adds to
  /// `warnings`. Throws InputError.
  virtual std::shared_ptr<const Split> new_split(RowSet& set, const Encoding& encoding,
                                                 const NewRowUse& use,
                                                 std::vector<std::string>& warnings) const = 0;

  virtual Lines lines() const = 0;
  /// Whether each row of the data is one of the model's, so that a file can be answered in pieces.
  /// Otherwise its rows follow each other in time, and only the run's own dataset can read it.
  bool rows_stand_alone() const { return lines() == Lines::rows; }
  /// What messages call a row of the model.
  const char* row_word() const { return rows_stand_alone() ? "row" : "window"; }
  /// The most training rows that are measured at the end of a run, or 0 for all.
  virtual Index most_measured_rows(const Encoding& /*encoding*/) const { return 0; }
};

const RowSource& plain_rows_source();
const RowSource& text_source();
const RowSource& series_source();
const RowSource& dialogue_source();

/// For what a dataset has read, and for a model that was trained on such rows.
const RowSource& source_of(const RawRows& rows);
const RowSource& source_of(const Encoding& encoding);

}  // namespace netkiln
