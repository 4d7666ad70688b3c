#pragma once

#include <netkiln/dataset.hpp>
#include <string>
#include <vector>

#include "data/init/init.hpp"

namespace netkiln {

enum class Task { classes, numbers, tags };

/// What `init` has found out, and will write down.
struct Draft {
  /// The dataset's options, and a comment for some of them.
  Value dataset = Value::map();
  Entries<std::string> comments = {};
  Task task = Task::classes;
  std::string task_reason = {};
  /// How many different targets there are, up to a thousand.
  Index target_values = 0;
  Index rows = 0;
  Shape shape = {};
  bool is_image = false;
  bool has_validation = false;
  bool has_test = false;
  /// Empty, or the `split.method` that rows in order of time need.
  std::string method = {};
  std::string method_reason = {};

  /// Sets an option, unless the user has. The comment is also told to the user.
  void infer(const std::string& option, Value value, const std::string& comment = {});
};

/// Decides between classes and numbers, unless `request.task` does.
void choose_task(const Examples& examples, const InitRequest& request, Draft& draft);

/// Completes a draft that has the dataset's type, paths and the user's settings.
void study_table(const InitRequest& request, const Registry& registry, Draft& draft);
void study_arrays(const InitRequest& request, const Registry& registry, Draft& draft);

std::string experiment_text(const Draft& draft);

}  // namespace netkiln
