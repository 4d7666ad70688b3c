#include "data/prepared_data.hpp"

#include <algorithm>

#include "config/batch_names.hpp"
#include "config/pretrained/pinning.hpp"
#include "config/tree.hpp"
#include "config/yaml.hpp"
#include "data/computed_encoding.hpp"
#include "data/input_fit.hpp"
#include "data/pretrained_inputs.hpp"
#include "data/sources/row_source.hpp"
#include "data/statistics.hpp"
#include "support/file_survey.hpp"
#include "support/hash.hpp"

namespace netkiln {
namespace {

/// For each of the dataset's files that this run or an ancestor has read: the schema that it had.
Entries<std::string> recorded_schemas(const Choice<Dataset>& dataset, const DataOptions& options) {
  Entries<std::string> by_hash = options.record.schemas;
  for (auto ancestor = options.ancestry.rbegin(); ancestor != options.ancestry.rend(); ++ancestor) {
    if (options.record.sets.empty()) {
      std::ranges::copy(ancestor->record.schemas, std::back_inserter(by_hash));
    }
  }
  Entries<std::string> by_path;
  for (const DataFile& file : named_files(dataset)) {
    if (std::error_code absent;
        by_hash.empty() || !std::filesystem::is_regular_file(file.path, absent)) {
      continue;
    }
    const std::string hash =
        options.uses_cache ? FileSurvey(file.path).recalled_sha256() : sha256_of_path(file.path);
    for (const auto& [recorded, schema] : by_hash) {
      if (recorded == hash) {
        by_path.emplace_back(file.path, schema);
      }
    }
  }
  return by_path;
}

DataRequest data_request(const Experiment& experiment, const DataOptions& options) {
  DataRequest request{{},
                      experiment.split.group,
                      experiment.split.by,
                      {options.folders.begin(), options.folders.end()}};
  request.image_roots = options.image_roots;
  for (const auto& [name, head] : experiment.heads) {
    const std::unique_ptr<Loss> loss = head.loss.make();
    const TargetKind own = head.label_separator.empty() ? loss->reads(1) : TargetKind::classes;
    const TargetKind kind = head.target.size() > 1 ? TargetKind::numbers : own;
    for (const std::string& target : head.target.empty() ? std::vector{name} : head.target) {
      if (loss->needs_target() && target != Column().field && !is_batch_field(experiment, target)) {
        request.targets.emplace_back(target, kind);
      }
    }
  }
  request.needs_targets = !request.targets.empty();
  request.schemas = recorded_schemas(experiment.dataset, options);
  request.readings = pretrained_readings(experiment);
  return request;
}

LoadedData load_for_model(const Experiment& experiment, const DataOptions& options) {
  LoadedData loaded =
      load_dataset(experiment.dataset, data_request(experiment, options),
                   experiment.place(experiment.split.group.empty() ? "split.by" : "split.group"),
                   options.uses_cache);
  adapt_to_pretrained(experiment, loaded.data);
  return loaded;
}

}  // namespace

const Split* PreparedData::find(std::string_view name) const {
  const auto found =
      std::ranges::find_if(splits, [name](const auto& split) { return split.first == name; });
  return found == splits.end() ? nullptr : found->second.get();
}

PreparedData prepare_data(const Experiment& experiment, const DataOptions& options) {
  if (!experiment.dataset) {
    throw InputError(
        "the experiment names no dataset, so there is nothing to train on",
        "add one, or compute with the model as it is: netkiln predict FILE --feed NAME=VALUE",
        experiment.place("dataset"));
  }
  if (experiment.heads.empty()) {
    throw InputError(
        "the experiment has no 'loss', so there is nothing to train",
        "add a loss and an optimizer, or use it as it is: netkiln predict FILE --input ROWS",
        experiment.place("model"));
  }
  LoadedData loaded = load_for_model(experiment, options);
  DataOptions opened = options;
  Encoding stored;
  if (options.encoding != nullptr) {
    stored = with_open_tokenizers(experiment, *options.encoding);
    opened.encoding = &stored;
  }
  if (!opened.ancestry.empty()) {
    Encoding& earlier = opened.ancestry.back().encoding;
    earlier = with_open_tokenizers(experiment, std::move(earlier));
  }
  const RowSource& source = source_of(loaded.data.train);
  PreparedData data = source.prepare(experiment, opened, std::move(loaded));
  data.encoding = with_open_tokenizers(experiment, std::move(data.encoding));
  return data;
}

Encoding computed_encoding(const Experiment& experiment) {
  if (!experiment.dataset) {
    return pretrained_encoding(experiment);
  }
  RawData data = load_for_model(experiment, {}).data;
  // With nothing to learn, every text is a row of its own.
  for (Column& column : data.train.columns) {
    column.tokens = {column.tokens.tokenizer};
  }
  data.train.timeline = {};
  std::vector<Diagnostic> warnings;
  Encoding encoding = fit_inputs(data, all_rows(data.train.count), true, warnings);
  for (const Column* column : data.train.with(Column::Role::input)) {
    if (data.train.file_columns.empty() && column->kind == Column::Kind::prose) {
      encoding.file_columns.push_back(column->name);
    }
  }
  return encoding;
}

std::string data_key(const Experiment& experiment) {
  std::string key = experiment.model.weights.text + joined(batch_results(experiment));
  Value tree = experiment.tree;
  for (const Value* layer : base_layers(tree, {}, "run")) {
    key += layer->find("from")->text;
  }
  for (const auto& [name, head] : experiment.heads) {
    key += to_flow_yaml(OptionTraits<std::vector<std::string>>::write(
               {name, head.positive, head.label_separator, head.loss.type()})) +
           to_flow_yaml(OptionTraits<std::vector<std::string>>::write(head.target)) +
           (head.loss.make()->reads(1) == TargetKind::classes ? "classes" : "numbers") +
           (measures_classes(head) ? " of classes" : "");
  }
  for (const char* section : {"plugins", "dataset", "split", "preprocess"}) {
    if (const Value* value = experiment.tree.find(section)) {
      key += to_flow_yaml(*value);
    }
  }
  // These say how the inputs are prepared.
  for (const Choice<Layer>& layer : experiment.model.layers) {
    for (const char* option : {"from", "revision", "inputs"}) {
      const Value* value = layer.value().find(option);
      if (value != nullptr &&
          (layer.type() == "pretrained" || experiment.dataset.type() == "seq2seq")) {
        key += to_flow_yaml(*value);
      }
    }
  }
  return key;
}

}  // namespace netkiln
