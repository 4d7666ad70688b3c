#include "data/loading.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "formats/file_lists.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

void collect_paths(const Value& value, const std::string& option, std::vector<DataFile>& files) {
  if (value.kind == Value::Kind::path) {
    files.push_back({option, value.text, ""});
  }
  for (std::size_t i = 0; i < value.items.size(); ++i) {
    const std::string key = value.is_map() ? value.items[i].key : std::to_string(i);
    collect_paths(value.items[i], option.empty() ? key : fmt::format("{}.{}", option, key), files);
  }
}

std::string describe_rows(const RawRows& rows) {
  const std::vector<const Column*> inputs = rows.with(Column::Role::input);
  return inputs.size() == 1 ? "the shape " + inputs[0]->shape.text()
                            : counted(std::ssize(inputs), "column");
}

void require_alike(const RawRows& rows, const RawRows& train) {
  const auto are_alike = [](const Column* one, const Column* other) {
    return one->shape == other->shape;
  };
  if (!std::ranges::equal(rows.with(Column::Role::input), train.with(Column::Role::input),
                          are_alike)) {
    throw file_error(rows.source, 0,
                     fmt::format("its rows have {}, but those of {} have {}", describe_rows(rows),
                                 train.source, describe_rows(train)),
                     "give every set the same shape and columns");
  }
}

/// A dataset may be made of another.
bool names_plugin(const Value& dataset, const Registry& registry) {
  const Value* type = dataset.find("type");
  const Registration* found = type != nullptr ? registry.find(Kind::dataset, type->text) : nullptr;
  return (found != nullptr && !found->origin.empty()) ||
         std::ranges::any_of(dataset.items,
                             [&](const Value& item) { return names_plugin(item, registry); });
}

}  // namespace

RawData open_dataset(const Choice<Dataset>& dataset, const DataRequest& request,
                     const Place& split_place) {
  RawData data;
  try {
    data = dataset.make()->open(request);
  } catch (const InputError& error) {
    std::vector<Diagnostic> diagnostics = error.diagnostics();
    if (diagnostics[0].option.starts_with("split.")) {
      diagnostics[0].place = split_place;
    }
    throw dataset.locate(InputError(std::move(diagnostics)));
  }
  if (request.new_rows == nullptr &&
      (data.train.count == 0 || data.train.find(Column::Role::input) == nullptr)) {
    throw InputError("the dataset has no rows to train on", "give at least one row, and its shape",
                     dataset.place());
  }
  for (RawRows* rows : {&data.train, &data.validation, &data.test}) {
    rows->source = rows->source.empty() ? dataset.type() : rows->source;
    if (rows->count > 0) {
      require_alike(*rows, data.train);
    }
  }
  return data;
}

std::vector<DataFile> named_files(const Choice<Dataset>& dataset) {
  std::vector<DataFile> files;
  collect_paths(dataset.value(), "", files);
  return files;
}

std::vector<DataFile> files_read(const Choice<Dataset>& dataset, const RawData& data) {
  std::vector<DataFile> files = named_files(dataset);
  // A plugin may read more of a folder than a reader that it calls, and `verify` cannot ask it.
  const bool is_plugin = names_plugin(dataset);
  for (const std::string& path : is_plugin ? found_paths(data) : data.files) {
    files.push_back({"", std::filesystem::absolute(path), ""});
  }
  const std::size_t named = files.size();
  for (const FileList& list : is_plugin ? std::span<const FileList>() : data.file_lists) {
    for (std::size_t i = 0; i < named; ++i) {
      if (list.table.empty() && files[i].path == list.folder) {
        files[i].names = list.names;
      } else if (files[i].path == list.table) {
        const std::filesystem::path root = std::filesystem::weakly_canonical(list.folder);
        files.push_back({"", root, "", list.names, files[i].option});
      }
    }
  }
  return files;
}

bool names_plugin(const Choice<Dataset>& dataset) {
  return names_plugin(dataset.value(), dataset.registry());
}

Entries<TargetKind> target_kinds(const std::vector<TargetEncoding>& targets) {
  Entries<TargetKind> kinds;
  for (const TargetEncoding& target : targets) {
    for (const std::string& name : target.columns) {
      const TargetKind kind = target.labels.empty() ? target.targets.kind : TargetKind::classes;
      kinds.emplace_back(name, target.columns.size() == 1 ? kind : TargetKind::numbers);
    }
  }
  return kinds;
}

RowSets with_targets(const RawData& data, const std::vector<TargetEncoding>& targets) {
  RowSets sets{RowSet{data.train}, RowSet{data.validation}, RowSet{data.test}};
  for (RowSet& set : sets) {
    for (std::size_t head = 0; set.raw.count > 0 && head < targets.size(); ++head) {
      set.targets.push_back(target_column(targets[head], set.raw));
    }
  }
  return sets;
}

Value* option_at(Value& node, const std::string& path) {
  for (std::size_t i = 0; i < node.items.size(); ++i) {
    const std::string key = node.is_map() ? node.items[i].key : std::to_string(i);
    if (path == key) {
      return &node.items[i];
    }
    if (path.starts_with(key + '.')) {
      return option_at(node.items[i], path.substr(key.size() + 1));
    }
  }
  return nullptr;
}

}  // namespace netkiln
