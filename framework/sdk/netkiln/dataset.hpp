#pragma once

#include <functional>
#include <netkiln/examples.hpp>
#include <netkiln/registry.hpp>
#include <netkiln/targets.hpp>
#include <optional>
#include <string>
#include <vector>

namespace netkiln {

/// What `Dataset::load` gives.
struct Data {
  /// The experiment's `split` divides these rows.
  Examples train;
  /// Left empty, unless the dataset has such a set of its own.
  Examples validation;
  Examples test;
  /// Multiplies every input that is not in a table.
  float scale = 1;
  /// As in RawData.
  Index max_categories = 100;
  Index bins = 0;
  std::vector<std::string> files;
  std::vector<std::string> notes;
};

/// An option that the dataset found from the data. `init` writes it down, with the comment.
struct FoundOption {
  std::string name;
  Value value;
  std::string comment = {};
};

/// The files that were read from a folder. A run hashes and packs these, and no others there.
struct FileList {
  std::string folder;
  /// From the folder. They may lead out of it.
  std::vector<std::string> names = {};
  /// The table that names them, unless an option names the folder.
  std::string table = {};
};

/// What `Dataset::open` gives. Data becomes this without a copy, and this becomes Data with one.
struct RawData {
  RawRows train;
  RawRows validation;
  RawRows test;
  /// A table's text column becomes at most this many inputs.
  Index max_categories = Data().max_categories;
  /// A table's numeric column also gives where it lies in each of up to this many quantile bins.
  Index bins = 0;
  /// A table's date also gives its hour, weekday and season.
  bool calendar = false;
  /// Files that were read and that no option names. A run records their hashes.
  std::vector<std::string> files;
  /// Lines for the summary that `check` and `run` print.
  std::vector<std::string> notes;
  std::vector<FoundOption> found;
  /// The file's pictures had their channels first, and those among the targets still have.
  bool channels_first = false;
  std::vector<FileList> file_lists;

  RawData() = default;
  RawData(Data data);
  operator Data() const;
};

/// Says that rows are read for a model that has been trained.
struct NewRows {
  /// The columns that the model was trained on, without cells. Targets are among them even when
  /// they are not wanted. netkiln matches what is read to these by name, or else by shape.
  RawRows like;
  bool with_targets = false;
  /// For each date column, the first of the hundred years that two digits stand for.
  Entries<int> first_years = {};
  /// The options that were given for this file. The others are those of the training data.
  std::vector<std::string> given = {};
  /// If it is set, a dataset may hand over its rows a piece at a time, and return none.
  std::function<void(RawRows)> take = {};
};

struct DataRequest {
  /// How the losses will read the targets, by name. The empty name stands for all the others.
  /// With no entry, a target is text or numbers as its cells are.
  Entries<TargetKind> targets = {};
  /// The columns that `split.group` and `split.by` name, if any.
  std::string group = {};
  std::vector<std::string> order = {};
  /// Where a dataset that finds its own files looks first.
  std::vector<std::string> folders = {};
  const NewRows* new_rows = nullptr;
  /// False if every head learns an input.
  bool needs_targets = true;
  /// For a table's path, the folder in which to look for its images in place of its own.
  Entries<std::string> image_roots = {};
  /// Only `file_lists` is wanted, so what they list need not be read.
  bool only_lists_files = false;
  /// For each file that a run has recorded, by its path: the `schema` that its rows had.
  Entries<std::string> schemas = {};
  /// How a pretrained model wants an input read, by its name. The empty name stands for any.
  Entries<Reading> readings = {};

  /// That of `readings`, or for new rows the one that the model's input had in training.
  Reading reading_of(const std::string& input) const;
  /// How to read the targets of a dataset that has one, with `width` values a row.
  TargetKind reads(Index width) const;
};

/// What a dataset sees of a file, to tell whether it reads such files.
struct FileStart {
  std::string path;
  bool is_folder = false;
  /// In lower case, with its dot, and without `.gz`.
  std::string ending = {};
  /// The first few thousand bytes, after gunzip.
  std::string bytes = {};
};

/// Options of type Path are hashed and archived with a run. Define `load` or `open`: either gives
/// the same rows at every call, and throws InputError.
struct Dataset : Component {
  static constexpr Kind kind = Kind::dataset;

  enum class Claim { no, maybe, yes };

  virtual Data load(const DataRequest& request) const;
  /// For named inputs, several targets, or rows that are not copied.
  virtual RawData open(const DataRequest& request) const { return load(request); }

  /// `init`, `predict` and `evaluate` give a file to the dataset that is surest of it, as its first
  /// option of type Path.
  virtual Claim claims(const FileStart& /*file*/) const { return Claim::no; }
};

}  // namespace netkiln
