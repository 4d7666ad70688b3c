#include <algorithm>

#include "archive/experiment_file.hpp"
#include "config/load.hpp"
#include "config/tree.hpp"
#include "python/bridge/call.hpp"

namespace netkiln::python {
namespace {

std::vector<Value> listed(const Value& dataset, const char* option) {
  return dataset.find(option) != nullptr ? as_list(*dataset.find(option)) : std::vector<Value>();
}

/// The package wrote the table, so its spelling is known, whatever that of the experiment's own
/// was.
void spell_table(Value& dataset, const std::vector<std::string>& categorical) {
  dataset.set("header", Value::of_boolean(true))
      .set("separator", Value::of_text(","))
      .set("decimal", Value::of_text("point"));
  dataset.erase("encoding");
  std::vector<Value> columns = listed(dataset, "categorical");
  const std::vector<Value> numeric = listed(dataset, "numeric");
  for (const std::string& name : categorical) {
    if (std::ranges::count(columns, name, &Value::text) +
            std::ranges::count(numeric, name, &Value::text) ==
        0) {
      columns.push_back(Value::of_text(name));
    }
  }
  dataset.set("categorical", Value::list(std::move(columns)));
}

/// A dataset may be made of another.
void describe_file(Value& dataset, const Json& file) {
  for (Value& item : dataset.items) {
    describe_file(item, file);
  }
  const Value* path = dataset.find("path");
  if (path == nullptr || path->text != file.at("path").get<std::string>()) {
    return;
  }
  if (type_of(dataset) == nullptr) {
    dataset.set("type", Value::of_text(file.at("type")));
  }
  const std::string type = type_of(dataset)->text;
  if (file.at("type") == "csv" && (type == "csv" || type == "series")) {
    spell_table(dataset, file.at("categorical"));
  }
}

}  // namespace

Value requested_tree(const Call& call) {
  const std::string file = call.text("file");
  const std::vector<std::string> overrides = call.words("overrides");
  Value tree = call.request.contains("text")
                   ? read_experiment_text(
                         {file, call.text("text"), std::filesystem::current_path()}, overrides)
                   : read_experiment_file(file, overrides);
  for (const Json& made : call.request.at("files_from_memory")) {
    if (Value* dataset = tree.find("dataset")) {
      describe_file(*dataset, made);
    }
  }
  return tree;
}

std::vector<std::filesystem::path> files_from_memory(const Call& call) {
  std::vector<std::filesystem::path> paths;
  for (const Json& made : call.request.at("files_from_memory")) {
    paths.emplace_back(made.at("path").get<std::string>());
  }
  return paths;
}

}  // namespace netkiln::python
