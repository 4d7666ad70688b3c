#include "data/init/init.hpp"

#include <algorithm>
#include <iostream>
#include <netkiln/host.hpp>

#include "config/load.hpp"
#include "config/yaml.hpp"
#include "data/dataset_settings.hpp"
#include "data/init/draft.hpp"
#include "data/prepared_data.hpp"
#include "formats/file_kind.hpp"
#include "formats/messages.hpp"
#include "support/files.hpp"

namespace netkiln {
namespace {

namespace fs = std::filesystem;

constexpr Index most_rows_to_rehearse = 1000;

std::string dataset_type(const InitRequest& request) {
  const FileKind kind = file_kind(request.data);
  if (kind == FileKind::array || kind == FileKind::picture) {
    throw file_error(request.data, 0, "this file has inputs but no targets",
                     "give an .npz file with x_train and y_train, or a folder of class folders");
  }
  if (kind == FileKind::table && request.target.empty()) {
    throw InputError("a table needs --target",
                     "give the column to predict: a name, a number from 1, or last");
  }
  if (kind != FileKind::table && !request.target.empty()) {
    throw InputError("--target is for tables", "leave it out: this data has its targets");
  }
  return kind == FileKind::table ? "csv" : (kind == FileKind::npz ? "npz" : "image_folder");
}

Draft start_draft(const InitRequest& request, const Registry& registry) {
  Draft draft;
  draft.infer("type", Value::of_text(dataset_type(request)));
  for (const auto& [option, text] : Entries<std::string>{
           {"path", request.data}, {"test_path", request.test}, {"target", request.target}}) {
    if (!text.empty()) {
      draft.infer(option, Value::of_text(text));
    }
  }
  const Value checked = with_settings(draft.dataset, request.settings, registry).value();
  for (const Value& option : checked.items) {
    const auto sets_it = [&](const std::string& text) {
      return text.starts_with("dataset." + option.key + '=') ||
             text.starts_with("dataset." + option.key + '.');
    };
    if (option.kind == Value::Kind::path || std::ranges::any_of(request.settings, sets_it)) {
      draft.dataset.set(option.key, option);
    }
  }
  return draft;
}

/// Data near the experiment gets a relative path, so that the two can move together.
void shorten_paths(Value& dataset, const fs::path& out) {
  const fs::path folder = fs::weakly_canonical(fs::absolute(out).parent_path());
  for (Value& option : dataset.items) {
    if (option.kind == Value::Kind::path) {
      const fs::path path = option.text;
      const std::string relative =
          (fs::weakly_canonical(path.parent_path()) / path.filename()).lexically_relative(folder);
      option.text = relative.starts_with("../../") ? option.text : relative;
    }
  }
}

}  // namespace

void Draft::infer(const std::string& option, Value value, const std::string& comment) {
  if (dataset.find(option) != nullptr) {
    return;
  }
  dataset.set(option, std::move(value));
  if (!comment.empty()) {
    comments.emplace_back(option, comment);
  }
}

void init_experiment(const InitRequest& request) {
  if (std::error_code absent; fs::exists(fs::symlink_status(request.out, absent))) {
    throw InputError("'" + request.out + "' already exists",
                     "give --out another name, or delete it");
  }
  if (!request.task.empty() && request.task != "classes" && request.task != "numbers") {
    throw InputError("there is no task " + in_quotes(request.task), "choose classes or numbers");
  }
  const auto registry = std::make_shared<Registry>();
  add_builtins(*registry);
  Draft draft = start_draft(request, *registry);
  (request.target.empty() ? study_arrays : study_table)(request, *registry, draft);
  if (draft.rows <= most_rows_to_rehearse) {
    // Few rows may not divide into three splits, and that should show now.
    prepare_data(check_experiment(parse_yaml({"the new experiment", experiment_text(draft), "."}),
                                  registry));
  }
  note(counted(draft.rows, "row") + "; " + draft.task_reason);
  for (const auto& [option, comment] : draft.comments) {
    note(std::string(option).append(": ").append(comment));
  }
  if (!draft.method.empty()) {
    note("split.method: " + draft.method + ", as " + draft.method_reason);
  }
  if (request.out.empty()) {
    std::cout << experiment_text(draft);
    return;
  }
  fs::create_directories(fs::absolute(request.out).parent_path());
  shorten_paths(draft.dataset, request.out);
  write_file(request.out, experiment_text(draft));
  note("wrote " + request.out + ", which 'netkiln run' trains");
}

}  // namespace netkiln
