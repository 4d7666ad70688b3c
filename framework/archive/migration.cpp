#include "archive/migration.hpp"

#include <algorithm>

#include "archive/layout.hpp"
#include "config/load.hpp"
#include "config/tree.hpp"
#include "config/yaml.hpp"
#include "data/encoding.hpp"
#include "support/files.hpp"

namespace netkiln {
namespace {

void set_if_absent(Value& map, const std::string& key, Value value) {
  if (const Value* present = map.find(key);
      map.is_map() && (present == nullptr || present->is_null())) {
    map.set(key, std::move(value));
  }
}

void add_if_absent(Value& map, const std::string& key, const std::vector<std::string>& items) {
  set_if_absent(map, key, Value::list());
  std::vector<Value> list = as_list(*map.find(key));
  std::vector<std::string> present(list.size());
  std::ranges::transform(list, present.begin(), &Value::text);
  std::ranges::sort(present);
  for (const std::string& item : items) {
    list.insert(list.end(), std::ranges::binary_search(present, item) ? 0 : 1,
                Value::of_text(item));
  }
  map.set(key, Value::list(std::move(list)));
}

/// Each column stays of the kind that it was read as.
void keep_column_kinds(const Encoding& encoding, Value& dataset) {
  std::map<std::string, std::vector<Index>> positions;
  for (Index i = 0; i < std::ssize(encoding.file_columns); ++i) {
    positions[encoding.file_columns[i]].push_back(i + 1);
  }
  std::vector<std::string> categorical;
  std::vector<std::string> numeric;
  for (const auto& encoder : encoding.inputs[0].columns) {
    const Column& column = encoder->column();
    if (positions[column.name].size() == 1) {
      (column.kind == Column::Kind::text ? categorical : numeric).push_back(column.name);
    }
    if (column.kind == Column::Kind::date) {
      set_if_absent(dataset, "first_year", Value::of_integer(1969));
    }
  }
  add_if_absent(dataset, "categorical", categorical);
  add_if_absent(dataset, "numeric", numeric);
}

void keep_positive_class(const Encoding& encoding, Value& tree) {
  if (const std::vector<std::string>& classes = encoding.targets.at(0).targets.classes;
      classes.size() == 2) {
    set_if_absent(tree, "positive", Value::of_text(classes[1]));
  }
}

/// `encoding` may be null.
void migrate_format_1(const Encoding* encoding, Value& tree) {
  set_if_absent(tree, "preprocess",
                Value::map()
                    .set("far_values", Value::of_text("keep"))
                    .set("picture_targets", Value::of_text("plain")));
  if (encoding != nullptr) {
    keep_positive_class(*encoding, tree);
  }
  set_if_absent(tree, "split", Value::map());
  set_if_absent(*tree.find("split"), "copies", Value::of_text("apart"));
  Value* dataset = tree.find("dataset");
  const Value* type = dataset != nullptr && dataset->is_map() ? type_of(*dataset) : nullptr;
  if (type != nullptr && type->text == "csv") {
    if (encoding != nullptr) {
      keep_column_kinds(*encoding, *dataset);
    }
    add_if_absent(*dataset, "missing", {"NA"});
  } else if (type != nullptr && type->text == "image_folder") {
    set_if_absent(*dataset, "background", Value::of_integer(255));
    set_if_absent(*dataset, "range", OptionTraits<std::vector<Index>>::write({0, 65535}));
  }
}

/// Sets the option at a path such as "split.copies". An absent section is made.
void keep(Value& tree, std::string_view key_path, Value value) {
  const std::vector<std::string> keys = split_key_path(key_path);
  Value* map = &tree;
  for (std::size_t i = 0; i + 1 < keys.size() && map->is_map(); ++i) {
    set_if_absent(*map, keys[i], Value::map());
    map = map->find(keys[i]);
  }
  set_if_absent(*map, keys.back(), std::move(value));
}

/// Sets an option of each component of this type, however deep in `tree` it lies.
void keep_in_each(Value& tree, std::string_view type, std::string_view key_path,
                  const Value& value) {
  if (const Value* found = tree.is_map() ? tree.find("type") : nullptr;
      found != nullptr && found->text == type) {
    keep(tree, key_path, value);
  }
  for (Value& item : tree.items) {
    keep_in_each(item, type, key_path, value);
  }
}

/// For an option whose default kept its name and changed its meaning.
void keep_split_rule(Value& tree, const std::string& key, const std::string& usual,
                     const std::string& earlier) {
  keep(tree, "split." + key, Value::of_text(earlier));
  if (Value* rule = tree.find("split")->find(key); rule != nullptr && rule->text == usual) {
    rule->text = earlier;
  }
}

bool has_key(const Value& tree, std::string_view key) {
  return tree.key == key ||
         std::ranges::any_of(tree.items, [key](const Value& item) { return has_key(item, key); });
}

/// One line for each default that format 3 changed, with the value that keeps the earlier rule.
void migrate_format_2(Value& tree) {
  // Data.
  keep_split_rule(tree, "copies", "together", "same_target");
  keep_in_each(tree, "npz", "targets_as_inputs", Value::of_boolean(true));
  if (Value* dataset = tree.find("dataset")) {
    for (const char* type : {"csv", "series"}) {
      keep_in_each(*dataset, type, "header_rows", Value::of_integer(1));
    }
  }

  // Texts.
  if (const Value* model = tree.find("model"); model != nullptr && model->is_map()) {
    if (const Value* weights = model->find("weights"); weights != nullptr && !weights->is_null()) {
      keep(tree, "model.new_layers", Value::list({Value::of_text("*")}));
      keep(tree, "preprocess.new_values", Value::of_text("unknown"));
      keep_split_rule(tree, "seen_rows", "training", "same_file");
    }
  }
  keep(tree, "preprocess.unknown_tokens", Value::of_text("predicted"));
  keep_in_each(tree, "conll", "hash_lines", Value::of_text("tokens"));
  keep_in_each(tree, "conll", "underscore", Value::of_text("missing"));
  keep_in_each(
      tree, "conll", "columns",
      OptionTraits<std::vector<std::string>>::write(
          {"id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc"}));

  // Training.
  keep(tree, "training.weighted_metrics", Value::of_boolean(false));
}

/// As checking writes them now, so that an older run's settings equal those of a new one.
void respell_tokens(Value& dataset) {
  const Value* type = type_of(dataset);
  if (type == nullptr || dataset.find("tokens") == nullptr ||
      (type->text != "csv" && type->text != "fasttext" && type->text != "text" &&
       type->text != "text_folder")) {
    return;
  }
  if (const Value* context = dataset.find("context");
      type->text != "text" && context != nullptr && context->text == "256") {
    dataset.erase("context");
  }
  dataset.set("tokens",
              check_component(*dataset.find("tokens"), Kind::tokenizer, *builtin_registry()));
}

/// The same for format 4.
void migrate_format_3(Value& tree) {
  if (Value* dataset = tree.find("dataset")) {
    respell_tokens(*dataset);
    for (const auto& [key, value] : {std::pair{"steps", Value::of_text("rows")},
                                     {"scale", Value::of_text("shared")},
                                     {"form", Value::of_text("long")},
                                     {"known", Value::list()},
                                     {"allow_negative", Value::of_boolean(true)}}) {
      keep_in_each(*dataset, "series", key, value);
    }
  }
  keep(tree, "training.micro_batch", Value::of_text("all"));
  keep(tree, "logging.sample_train", Value::of_boolean(false));
  keep(tree, "training.evaluate_by_batch", Value::of_boolean(false));
}

}  // namespace

void migrate_experiment(const Run& run, Value& tree) {
  if (!tree.is_map()) {
    return;
  }
  if (run.info().format == 1) {
    const Encoding encoding = Encoding::from_json(read_file(run.folder() / run_file::encoding),
                                                  run.path() / run_file::encoding);
    migrate_format_1(&encoding, tree);
  }
  // A series' id may have been found, and is now looked for in another way.
  if (Value* dataset = tree.find("dataset");
      dataset != nullptr && run.info().format <= 3 && has_key(*dataset, "horizon")) {
    const Encoding encoding = Encoding::from_json(read_file(run.folder() / run_file::encoding),
                                                  run.path() / run_file::encoding);
    if (encoding.forecast && !encoding.id_name.empty()) {
      keep_in_each(*dataset, "series", "id", Value::of_text(encoding.id_name));
    }
  }
  // A run's experiment has every option that there was, so one without this had plain dates.
  if (Value* dataset = tree.find("dataset");
      dataset != nullptr && run.info().format <= 2 &&
      !has_key(read_yaml(run.folder() / run_file::config), "calendar")) {
    keep_in_each(*dataset, "csv", "calendar", Value::of_boolean(false));
  }
  migrate_experiment(std::max<Index>(run.info().format, 2), tree);
}

void migrate_experiment(Index format, Value& tree) {
  if (format == 1) {
    migrate_format_1(nullptr, tree);
  }
  if (format <= 2) {
    migrate_format_2(tree);
  }
  if (format <= 3) {
    migrate_format_3(tree);
  }
}

}  // namespace netkiln
