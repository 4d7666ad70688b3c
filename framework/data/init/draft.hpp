#pragma once

#include "data/file_dataset.hpp"
#include "data/init/init.hpp"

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
};

/// What `init` has found out, and will write down.
struct Draft {
  FileDataset dataset;
  /// For some of the dataset's options.
  Entries<std::string> comments = {};
  std::vector<DraftTarget> targets = {};
  Index rows = 0;
  Shape shape = {};
  bool is_image = false;
  /// The model's inputs, if the data has several.
  std::vector<std::string> inputs = {};
  bool has_validation = false;
  bool has_test = false;
  /// Null, or the column that `split.by` names, and why.
  Value time = {};
  std::string time_reason = {};
  /// What was assumed of the rows that are to come, and what to do otherwise.
  std::vector<std::string> assumptions = {};

  /// Sets an option, if the dataset has it and the user has not set it. The comment is also told to
  /// the user.
  void infer(const std::string& option, Value value, const std::string& comment = {});
  /// Adds to a list that the user may have started.
  void extend(const std::string& option, const Value& item);
};

/// Decides between classes and numbers, unless `request.task` does.
DraftTarget choose_task(const std::vector<const Column*>& columns, const RawRows& rows,
                        const InitRequest& request);

/// These complete a draft that has its targets.
void study_table(const RawData& data, Draft& draft);
void study_arrays(const RawData& data, Draft& draft);

std::string experiment_text(const Draft& draft);

}  // namespace netkiln
