#pragma once

#include "data/encoding.hpp"
#include "data/file_dataset.hpp"
#include "init/init.hpp"
#include "init/pretrained.hpp"

namespace netkiln {

enum class Task { classes, numbers, tags };

/// One head of the experiment.
struct DraftTarget {
  /// Its column, if it is one of several.
  std::string column;
  Task task = Task::classes;
  std::string reason = {};
  /// How many different values it has, up to a thousand.
  Index values = 0;
  /// It has a class or numbers for each pixel.
  bool is_picture = false;
  /// Its classes are tags such as B-PER and I-PER.
  bool has_entities = false;
  /// If its cells are lists of labels.
  std::string label_separator = {};
};

/// What `init` has found out, and will write down.
struct Draft {
  enum class Form { rows, language, tagging, sequences, series, answers };

  FileDataset dataset;
  Form form = Form::rows;
  /// For some of the dataset's options.
  Entries<std::string> comments = {};
  std::vector<DraftTarget> targets = {};
  /// Or the bytes of a text.
  Index rows = 0;
  /// Of a row's input, or of a forecast.
  Shape shape = {};
  bool is_image = false;
  /// The model's inputs, if the data has several.
  std::vector<std::string> inputs = {};
  bool is_table = false;
  /// A table's inputs as they are encoded, and its training rows, once its data has been prepared.
  std::vector<InputEncoding> table_inputs = {};
  Index training_rows = 0;
  bool is_quick = false;
  /// Its model has turned out to train faster in int16.
  bool takes_int16 = false;
  std::optional<PretrainedDraft> pretrained = {};
  /// Whether a table has columns for its `input`.
  bool has_plain_input = false;
  /// Of series: whether some columns never change within one, and the steps of a season or 0.
  bool has_attributes = false;
  Index season = 0;
  /// Unless it is 0, the size of each held-out split: rows, tokens, or the steps of each series.
  Index held_out = 0;
  /// The past of a column other than the targets helps to forecast them.
  bool has_helpful_columns = false;
  bool has_validation = false;
  bool has_test = false;
  /// Null, or the column that `split.by` names, and why.
  Value time = {};
  std::string time_reason = {};
  /// What was assumed of the rows that are to come, and what to do otherwise.
  std::vector<std::string> assumptions = {};
  std::vector<Diagnostic> warnings = {};

  /// Sets an option, if the dataset has it and the user has not set it. The comment is also told to
  /// the user.
  void infer(const std::string& option, Value value, const std::string& comment = {});
  /// Adds to a list that the user may have started.
  void extend(const std::string& option, const Value& item);
  /// The name, changed if an input has it.
  std::string layer_name(std::string name) const;
  /// A few dozen cases of a sequence cannot spare any, and a handful would choose badly.
  bool holds_out_validation() const { return form != Form::sequences || !has_test || rows >= 200; }
};

inline constexpr const char* int16_line =
    "  precision: int16  # faster matmuls; the weights and evaluation stay f32\n";

/// The model and its training.
struct Recipe {
  std::string layers;
  Index batch_size = 0;
  Index epochs = 0;
  double learning_rate = 0.002;
  /// Where there are many classes, and rows enough.
  double label_smoothing = 0.05;
  /// The layers end with the output.
  bool is_whole = false;
  bool stops_early = true;
  /// If it is set, it stands in place of the usual optimizer, schedule and training.
  std::string training = {};
  /// In place of the usual one, from the colon on.
  std::string optimizer = {};
  bool averages_weights = false;
  /// Of the layer that gives each head's outputs, and any further options.
  std::string output_type = "dense";
  std::string output_options = {};
};

/// Decides between classes and numbers, unless `request.task` does.
DraftTarget choose_task(const std::vector<const Column*>& columns, const RawRows& rows,
                        const InitRequest& request);

/// These complete a draft that has its targets.
void study_table(const RawData& data, Draft& draft);
/// The texts of the columns that are read as prose, or that the draft now lists as such.
std::vector<std::string_view> prose_of(const RawRows& rows, const Draft& draft);
/// Chooses the tokens of the texts that `study_table` has found.
void study_prose(const RawData& data, Draft& draft);
void study_arrays(const RawData& data, Draft& draft);
void study_sentences(const RawData& data, Draft& draft);
void study_sequences(const RawData& data, Draft& draft);
/// These also set its targets.
void study_text(const RawData& data, Draft& draft);
void study_answers(Draft& draft);
void study_forecast(const RawData& data, Draft& draft);

/// Leaves out a series' ids and names, and returns whether it has attributes.
bool choose_series_columns(const RawData& data, Draft& draft);
/// Leaves out the other columns whose past does not help, and returns whether there were any.
bool keep_columns_that_help(const PreparedData& data, Draft& draft);

/// The `bins` that suit a table's recipe, or 0.
Index table_bins(const Draft& draft);
Recipe table_recipe(const Draft& draft);
/// A linear model of texts that are cut into n-grams, for one target.
Recipe bag_recipe(const Draft& draft);

Recipe dense_recipe(const Draft& draft);
Recipe convolution_recipe(const Draft& draft);
/// The parts of that which also serve a table's pictures: convolutions that halve one until it is
/// a few pixels wide, from the named input unless that is empty; and all but the layers.
std::string halving_stages(const Shape& shape, std::string input);
Recipe picture_training(const Draft& draft);

Recipe language_recipe(const Draft& draft);
Recipe answers_recipe(const Draft& draft);
Recipe tagging_recipe(const Draft& draft);
Recipe sequences_recipe(const Draft& draft);
Recipe forecast_recipe(const Draft& draft);

std::string experiment_text(const Draft& draft);

}  // namespace netkiln
