#include "archive/experiment_file.hpp"
#include "config/load.hpp"
#include "config/tree.hpp"
#include "python/bridge/call.hpp"

namespace netkiln::python {
namespace {

/// A dataset may be made of another.
void describe_file(Value& dataset, const Json& file) {
  for (Value& item : dataset.items) {
    describe_file(item, file);
  }
  const Value* path = dataset.find("path");
  if (path != nullptr && path->text == file.at("path").get<std::string>() &&
      type_of(dataset) == nullptr) {
    dataset.set("type", Value::of_text(file.at("type")));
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
