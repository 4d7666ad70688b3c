#include "data/prepared_data.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "data/division.hpp"
#include "data/encoded_rows.hpp"
#include "data/examples.hpp"
#include "data/fit.hpp"
#include "data/input_encoding.hpp"
#include "data/labels.hpp"
#include "formats/messages.hpp"
#include "formats/parallel_tasks.hpp"
#include "support/hash.hpp"
#include "support/text.hpp"

namespace netkiln {
namespace {

/// The rows of one split, and the set that they are in.
struct SplitSource {
  std::string name;
  Examples* examples;
  std::vector<Index> rows;
};

using SplitSources = std::array<SplitSource, 3>;

void collect_paths(const Value& value, const std::string& option, std::vector<DataFile>& files) {
  if (value.kind == Value::Kind::path) {
    files.push_back({option, value.text, ""});
  }
  for (std::size_t i = 0; i < value.items.size(); ++i) {
    const std::string key = value.is_map() ? value.items[i].key : std::to_string(i);
    collect_paths(value.items[i], option.empty() ? key : fmt::format("{}.{}", option, key), files);
  }
}

std::vector<DataFile> list_data_files(const Experiment& experiment, const Data& data) {
  std::vector<DataFile> files;
  collect_paths(experiment.dataset.value(), "", files);
  for (const std::string& path : data.files) {
    files.push_back({"", std::filesystem::absolute(path), ""});
  }
  parallel_tasks(std::ssize(files),
                 [&](Index i) { files[i].sha256 = sha256_of_path(files[i].path); });
  return files;
}

Data load_dataset(const Experiment& experiment, const DataRequest& request) {
  if (!experiment.dataset) {
    throw InputError(
        "the experiment names no dataset, so there is nothing to train on",
        "add one, or compute with the model as it is: netkiln predict FILE --feed NAME=VALUE",
        experiment.place("dataset"));
  }
  try {
    return experiment.dataset.make()->load(request);
  } catch (const InputError& error) {
    std::vector<Diagnostic> diagnostics = error.diagnostics();
    if (diagnostics[0].option == "split.group") {
      diagnostics[0].place = experiment.place("split.group");
    }
    throw experiment.dataset.locate(InputError(std::move(diagnostics)));
  }
}

void require_alike(const Examples& examples, const Examples& train) {
  if (examples.shape != train.shape || examples.target_width != train.target_width ||
      !std::ranges::equal(examples.columns, train.columns, {}, &Column::kind, &Column::kind)) {
    throw file_error(
        examples.source, 0,
        fmt::format("its rows have the shape {} and {}, but those of {} have {} and {}",
                    examples.shape.text(), counted(examples.target_width, "target"), train.source,
                    train.shape.text(), train.target_width),
        "give every set the same shape and columns");
  }
  // A new class is possible, but not a new spelling of a class, nor a set of only new ones.
  const std::vector<Index> numbers = match_classes(examples.labels, train.labels);
  if (!numbers.empty() &&
      (std::ranges::max(numbers) < 0 || !respelled_labels(examples.labels, train.labels).empty())) {
    throw unknown_labels(examples, train.labels);
  }
}

void require_probabilities(const Examples& examples) {
  const auto bad = std::ranges::find_if(examples.targets, [](double y) { return y < 0 || y > 1; });
  if (bad != examples.targets.end()) {
    throw file_error(examples.source, 0,
                     fmt::format("the loss needs targets from 0 to 1, but one is {}", *bad),
                     "use 0 and 1, or a loss such as mse");
  }
}

/// Checks each set, and leaves only rows that have a target of the kind that the loss reads.
Targets settle_targets(Data& data, const DataRequest& request, const std::string& type) {
  const TargetKind kind = request.reads(data.train.target_width);
  for (Examples* examples : {&data.train, &data.validation, &data.test}) {
    if (examples != &data.train && examples->rows() == 0) {
      continue;
    }
    examples->source = examples->source.empty() ? type : examples->source;
    check_examples(*examples);
    if (const Index dropped = drop_unlabelled(*examples); dropped > 0) {
      data.notes.push_back(fmt::format("left out {} with no target in {}", counted(dropped, "row"),
                                       examples->source));
    }
    read_targets_as(kind, *examples);
    require_alike(*examples, data.train);
  }
  return {kind, data.train.target_width,
          kind == TargetKind::classes ? list_classes(data) : std::vector<std::string>()};
}

std::vector<Index> class_of_each_row(const Examples& examples, const Targets& targets) {
  const std::vector<Index> numbers = match_classes(examples.labels, targets.classes);
  std::vector<Index> classes(numbers.empty() ? 0 : examples.rows());
  for (std::size_t row = 0; row < classes.size(); ++row) {
    classes[row] = numbers[static_cast<Index>(examples.targets[row])];
  }
  return classes;
}

void warn_of_absent_classes(const SplitSources& sources, PreparedData& prepared) {
  const Targets& targets = prepared.encoding.targets;
  for (const SplitSource& source : sources) {
    if (source.rows.empty() || targets.classes.empty()) {
      continue;
    }
    const std::vector<Index> classes = class_of_each_row(*source.examples, targets);
    std::vector<Index> counts(targets.classes.size());
    for (const Index row : source.rows) {
      ++counts[classes[row]];
    }
    std::vector<std::string> absent;
    for (std::size_t i = 0; i < counts.size(); ++i) {
      if (counts[i] == 0) {
        absent.push_back(targets.classes[i]);
      }
    }
    if (!absent.empty()) {
      prepared.warnings.push_back(
          {.message = fmt::format("no {} row has the class {}", source.name, some_of(absent)),
           .hint =
               source.name == "training" ? "the model cannot learn it" : "it is not measured there",
           .severity = "warning"});
    }
  }
}

void warn_of_alike_classes(PreparedData& prepared) {
  if (const auto alike = describe_alike_labels(prepared.encoding.targets.classes, "classes")) {
    prepared.warnings.push_back(
        {.message = *alike,
         .hint = "if they mean the same, correct them, or map one to the other in a table's "
                 "dataset.labels",
         .severity = "warning"});
  }
}

std::string describe_rows(const SplitSources& sources) {
  std::string counts;
  for (const SplitSource& source : sources) {
    if (!source.rows.empty()) {
      counts += fmt::format("{}{} {}", counts.empty() ? "" : ", ",
                            with_commas(std::ssize(source.rows)), source.name);
    }
  }
  const Examples& train = *sources[0].examples;
  return fmt::format(
      "data: {} rows of {} from {}", counts,
      train.columns.empty() ? train.shape.text() : counted(train.shape.size(), "column"),
      std::filesystem::path(train.source).filename().string());
}

std::string describe_targets(const Encoding& encoding) {
  const Targets& targets = encoding.targets;
  const auto& names = encoding.inputs->target_names;
  const std::string start = names.empty() ? "target: " : "target " + some_of(names) + ": ";
  if (targets.kind == TargetKind::classes) {
    return start + counted(targets.class_count(), "class", "classes") + ", " +
           some_of(targets.classes, 10);
  }
  return start + counted(targets.width, "number") +
         (encoding.target_scale.empty() ? "" : ", standardized for training only");
}

SplitSources choose_rows(const Experiment& experiment, Data& data, const Targets& targets) {
  Division division = divide_rows(experiment, data, class_of_each_row(data.train, targets));
  const auto source = [&data](const std::string& name, Examples& own, std::vector<Index>& rows) {
    return own.rows() > 0 ? SplitSource{name, &own, all_rows(own)}
                          : SplitSource{name, &data.train, std::move(rows)};
  };
  return {SplitSource{"training", &data.train, std::move(division.train)},
          source("validation", data.validation, division.validation),
          source("test", data.test, division.test)};
}

}  // namespace

PreparedData prepare_data(const Experiment& experiment,
                          const std::vector<std::filesystem::path>& folders) {
  const std::unique_ptr<Loss> loss = experiment.loss ? experiment.loss.make() : nullptr;
  const DataRequest request{
      [&loss](Index width) { return loss ? loss->reads(width) : TargetKind::numbers; },
      experiment.split.group,
      {folders.begin(), folders.end()}};
  Data data = load_dataset(experiment, request);
  PreparedData prepared{.files = list_data_files(experiment, data)};
  Encoding& encoding = prepared.encoding;
  encoding.targets = settle_targets(data, request, experiment.dataset.type());

  SplitSources sources = choose_rows(experiment, data, encoding.targets);
  const SplitSource& train = sources[0];
  const SplitSource& test = sources[2];
  prepared.summary.push_back(describe_rows(sources));
  fit_inputs(data, train.rows, prepared);
  const bool is_numeric = encoding.targets.kind == TargetKind::numbers;
  if (is_numeric && loss && !loss->applies().empty()) {
    std::ranges::for_each(sources, [](auto& source) { require_probabilities(*source.examples); });
  } else if (is_numeric && !data.train.columns.empty()) {
    fit_target_scale(data.train, train.rows, encoding);
  }
  prepared.summary.push_back(describe_targets(encoding));
  prepared.summary.insert(prepared.summary.end(), data.notes.begin(), data.notes.end());
  if (const Index repeats =
          test.rows.empty() ? 0 : count_repeats(data.train, train.rows, *test.examples, test.rows);
      repeats > 0) {
    prepared.summary.push_back(counted(repeats, "test row repeats", "test rows repeat") +
                               " the inputs of a training row");
  }
  warn_of_absent_classes(sources, prepared);
  warn_of_alike_classes(prepared);

  const auto shared = std::make_shared<const EncodedRows>(std::move(data.train), encoding);
  const auto make_split = [&](SplitSource& source) -> std::shared_ptr<const Split> {
    if (source.rows.empty()) {
      return nullptr;
    }
    const auto rows = source.examples == &data.train ? shared
                                                     : std::make_shared<const EncodedRows>(
                                                           std::move(*source.examples), encoding);
    return rows->split(std::move(source.rows));
  };
  prepared.train = make_split(sources[0]);
  prepared.validation = make_split(sources[1]);
  prepared.test = make_split(sources[2]);
  return prepared;
}

}  // namespace netkiln
