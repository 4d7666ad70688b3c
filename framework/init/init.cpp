#include "init/init.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <netkiln/host.hpp>
#include <set>

#include "config/load.hpp"
#include "config/tree.hpp"
#include "config/yaml.hpp"
#include "data/prepared_data.hpp"
#include "formats/sniff/spelled_quantities.hpp"
#include "formats/typed/typed_file.hpp"
#include "init/draft.hpp"
#include "loader/open_experiment.hpp"
#include "support/console.hpp"
#include "support/files.hpp"
#include "support/messages.hpp"
#include "train/network.hpp"
#include "train/precision_choice.hpp"

namespace netkiln {
namespace {

namespace fs = std::filesystem;

/// A task, and the dataset that reads its file if the file's start cannot tell.
using InitTask = std::pair<std::string_view, const char*>;
constexpr std::array<InitTask, 7> init_tasks{{{"", ""},
                                              {"classes", ""},
                                              {"numbers", ""},
                                              {"language", "text"},
                                              {"tags", "conll"},
                                              {"seq2seq", "seq2seq"},
                                              {"forecast", "series"}}};

Draft start_draft(const InitRequest& request, const Registry& registry) {
  const auto* task = std::ranges::find(init_tasks, request.task, &InitTask::first);
  if (task == init_tasks.end()) {
    throw InputError("there is no task " + in_quotes(request.task),
                     "choose classes, numbers, language, tags, seq2seq or forecast");
  }
  if (request.horizon && request.task != "forecast") {
    throw InputError("--horizon is for a forecast", "add --task forecast");
  }
  if (request.task != "seq2seq" && !request.prompt.empty()) {
    throw InputError("--prompt is for a model that writes answers", "add --task seq2seq");
  }
  if (request.task == "seq2seq" && (request.prompt.empty() || request.targets.size() != 1)) {
    throw InputError("--task seq2seq needs the column of the prompts and that of the answers",
                     "give --prompt COLUMN and one --target COLUMN");
  }
  if (!request.tune.empty() && !request.pretrained) {
    throw InputError("--tune is for a pretrained model", "add --pretrained");
  }
  if (!request.tune.empty() && request.tune != "none" && request.tune != "lora" &&
      request.tune != "all") {
    throw InputError("there is no way to tune called " + in_quotes(request.tune),
                     "choose none, lora or all");
  }
  for (const std::string& target : request.targets) {
    if (std::ranges::count(request.targets, target) > 1) {
      throw InputError("the target " + in_quotes(target) + " is given twice",
                       "give each --target once");
    }
  }
  Draft draft{FileDataset(request.data, registry, {}, task->second)};
  draft.is_quick = request.quick;
  if (request.pretrained) {
    draft.pretrained.emplace();
  }
  FileDataset& dataset = draft.dataset;
  if (!request.test.empty() && !dataset.has("test_path")) {
    throw InputError("--test is not for the dataset type '" + dataset.type() + "'", "leave it out");
  }
  const bool names_arrays = dataset.has("targets") && dataset.has("path");
  if (!request.targets.empty() && !dataset.has("target") && !names_arrays) {
    throw InputError("--target is for tables", "leave it out: this data has its targets");
  }
  if (!request.test.empty()) {
    draft.infer("test_path", Value::of_text(request.test));
  }
  if (!request.prompt.empty()) {
    draft.infer("prompt", Value::of_text(request.prompt));
  }
  if (!request.targets.empty()) {
    const Value all = OptionTraits<std::vector<std::string>>::write(request.targets);
    draft.infer(names_arrays ? "targets" : "target", all.items.size() == 1 ? all.items[0] : all);
  }
  draft.infer("horizon", Value::of_integer(request.horizon.value_or(1)));
  for (const std::string& name : dataset.apply(request.settings)) {
    dataset.options.set(name, *dataset.checked().value().find(name));
  }
  if (is_typed_table(request.data)) {
    for (const FoundOption& option : sniff_typed_options(open_typed_table(request.data))) {
      if (option.name == "numeric" && dataset.options.find("numeric") != nullptr) {
        std::ranges::for_each(option.value.items,
                              [&](const Value& name) { draft.extend("numeric", name); });
      }
      draft.infer(option.name, option.value, option.comment);
    }
  }
  return draft;
}

InputError no_target() {
  return InputError(
      "a table needs --target",
      "give the column to predict: a name, a number from 1, or last; a text needs --task "
      "language, and tagged sentences --task tags");
}

RawData read_data(const InitRequest& request, const Draft& draft) {
  // Prose would otherwise be refused as a badly written table.
  if (draft.dataset.type() == "csv" && draft.dataset.options.find("target") == nullptr) {
    throw no_target();
  }
  DataRequest reading;
  for (const std::string& name :
       request.targets.size() > 1 ? request.targets : std::vector<std::string>{""}) {
    if (request.task == "classes" || request.task == "numbers") {
      reading.targets.emplace_back(
          name, request.task == "classes" ? TargetKind::classes : TargetKind::numbers);
    }
  }
  RawData data = open_dataset(draft.dataset.checked(), reading);
  if (data.train.find(Column::Role::target) == nullptr && request.task != "language") {
    throw draft.dataset.has("target")
        ? no_target()
        : file_error(request.data, 0, "this file has inputs but no targets",
                     "give an .npz file with x_train and y_train, or a folder of class folders");
  }
  return data;
}

/// With a decimal comma, "4,1" is a number, or else the labels 4 and 1. As labels, the two differ
/// and each also comes by itself.
bool may_be_pairs_of_labels(const Column& target, Index rows) {
  std::set<double> values;
  for (Index row = 0; row < rows && target.kind == Column::Kind::number; ++row) {
    if (const double value = target.cells.at(row); !std::isnan(value)) {
      values.insert(value);
    }
  }
  Index pairs = 0;
  for (const double value : values) {
    const double whole = std::floor(value);
    const auto is_label = [&](double scale) {
      const double part = (value - whole) * scale;
      return std::abs(part - std::round(part)) < 0.01 && std::round(part) != whole &&
             values.contains(std::round(part));
    };
    if (value != whole && !(values.contains(whole) && (is_label(10) || is_label(100)))) {
      return false;
    }
    pairs += value != whole ? 1 : 0;
  }
  return pairs > 0;
}

void choose_tasks(const InitRequest& request, const RawRows& rows, Draft& draft) {
  const std::vector<const Column*> targets = rows.with(Column::Role::target);
  // The columns of one `dataset.target` are one head's.
  if (targets.size() > 1 &&
      (request.targets.size() > 1 || targets[0]->kind == Column::Kind::array)) {
    for (const Column* target : targets) {
      draft.targets.push_back(choose_task({target}, rows, request));
      draft.targets.back().column = target->name;
    }
  } else {
    draft.targets.push_back(choose_task(targets, rows, request));
  }
  const Value* decimal = draft.dataset.options.find("decimal");
  for (const Column* target : targets) {
    if (request.task.empty() && decimal != nullptr && decimal->text == "comma" &&
        may_be_pairs_of_labels(*target, rows.count)) {
      warn("the commas in the target " + in_quotes(target->name) +
           " are read as decimal commas, but may stand between labels; if so, add "
           "dataset.categorical=" +
           target->name);
    }
  }
}

void study(const InitRequest& request, Draft& draft) {
  const RawData data = read_data(request, draft);
  draft.rows = data.train.count;
  draft.has_validation = data.validation.count > 0;
  draft.has_test = data.test.count > 0;
  for (const FoundOption& option : data.found) {
    draft.infer(option.name, option.value, option.comment);
  }
  const Column::Kind kind = data.train.find(Column::Role::input)->kind;
  if (request.task == "seq2seq") {
    study_answers(draft);
  } else if (data.train.timeline.window > 0) {
    (data.train.timeline.horizon > 0 ? study_forecast : study_text)(data, draft);
  } else if (data.train.find(Column::Role::target)->has_steps()) {
    study_sentences(data, draft);
  } else {
    choose_tasks(request, data.train, draft);
    (kind == Column::Kind::array && !draft.dataset.has("images")
         ? study_arrays
         : (kind == Column::Kind::sequence ? study_sequences : study_table))(data, draft);
  }
  for (const std::string& line : data.notes) {
    if (!line.starts_with("read with") && !line.starts_with("not learned")) {
      note(line);
    }
  }
  if (request.pretrained) {
    choose_pretrained(request, data, draft);
  } else if (could_use_pretrained(data, draft) &&
             (!draft.is_image || (draft.shape.last() == 3 && draft.shape[0] >= 32))) {
    note("a pretrained model is often far better on such data: --pretrained downloads one");
  }
}

/// Data near the experiment gets a relative path, so that the two can move together.
std::string short_path(const fs::path& given, const fs::path& out) {
  const fs::path path = (fs::absolute(given) / "").parent_path();
  if (out.empty()) {
    return path.lexically_normal();
  }
  const fs::path folder = fs::weakly_canonical(fs::absolute(out).parent_path());
  const std::string relative =
      (fs::weakly_canonical(path.parent_path()) / path.filename()).lexically_relative(folder);
  return relative.starts_with("../../") ? path.lexically_normal().string() : relative;
}

std::string finished_text(Draft draft, const InitRequest& request, const fs::path& out) {
  const Choice<Dataset> dataset = draft.dataset.checked();
  for (const Value& checked : dataset.value().items) {
    if (Value* option = draft.dataset.options.find(checked.key);
        option != nullptr && checked.kind == Value::Kind::path) {
      option->text = short_path(checked.text, out);
    }
  }
  if (draft.pretrained) {
    for (auto* model : {&draft.pretrained->text_model, &draft.pretrained->image_model}) {
      if (*model && (*model)->commit.empty()) {
        // Without the dot, a folder that has gone would be looked for on the hub.
        const std::string path = short_path((*model)->from, out);
        (*model)->from = (path.starts_with('/') || path.starts_with("../") ? "" : "./") + path;
      }
    }
  }
  Value plugins = Value::list();
  for (const std::string& plugin : request.plugins) {
    plugins.items.push_back(Value::of_text(short_path(plugin, out)));
  }
  return "# Written by 'netkiln init' from a look at the data. Change anything that it got "
         "wrong.\n" +
         (plugins.items.empty() ? "" : "plugins: " + to_flow_yaml(plugins) + '\n') +
         experiment_text(draft);
}

}  // namespace

void Draft::infer(const std::string& option, Value value, const std::string& comment) {
  if (!dataset.has(option) || dataset.options.find(option) != nullptr) {
    return;
  }
  dataset.options.set(option, std::move(value));
  if (!comment.empty()) {
    comments.emplace_back(option, comment);
  }
}

void Draft::extend(const std::string& option, const Value& item) {
  infer(option, Value::list());
  if (Value* list = dataset.options.find(option)) {
    list->items.push_back(item);
  }
}

std::string Draft::layer_name(std::string name) const {
  while (std::ranges::count(table_inputs, name, &InputEncoding::name) > 0) {
    name += '_';
  }
  return name;
}

std::string init_experiment(const InitRequest& request) {
  if (std::error_code absent; fs::exists(fs::symlink_status(request.out, absent))) {
    throw InputError("'" + request.out + "' already exists",
                     "give --out another name, or delete it");
  }
  const std::shared_ptr<Registry> registry = open_registry(request.plugins);
  Draft draft = start_draft(request, *registry);
  study(request, draft);
  const auto experiment = [&] {
    return check_experiment(
        parse_yaml({"the new experiment", finished_text(draft, request, {}), "."}), registry);
  };
  // What `run` would refuse or warn of should show now. A table's model follows from the result.
  PreparedData data = prepare_data(experiment());
  if (draft.form == Draft::Form::series && keep_columns_that_help(data, draft)) {
    data = {};
    data = prepare_data(experiment());
  }
  if (draft.is_table) {
    draft.table_inputs = data.encoding.inputs;
    draft.training_rows = data.train().rows();
    if (draft.pretrained) {
      // Now the model brings its own tokenizer or preprocessing.
      data = prepare_data(experiment());
    }
  }
  if (!draft.pretrained) {
    const Experiment written = experiment();
    const Network network = assemble_network(written, data.encoding, &data.train());
    draft.takes_int16 = repays_int16(
        network.model, std::min(written.training.batch_size.value, data.train().rows()));
  }
  note(counted(draft.rows, draft.form == Draft::Form::language ? "byte" : "row") +
       (draft.targets.size() == 1 ? "; " + draft.targets[0].reason : ""));
  for (std::size_t i = 0; i < draft.targets.size() && draft.targets.size() > 1; ++i) {
    note(draft.targets[i].reason);
  }
  for (const auto& [option, comment] : draft.comments) {
    note(std::string(option).append(": ").append(comment));
  }
  if (!draft.time.is_null()) {
    note("split.by: " + draft.time_reason);
  }
  std::ranges::for_each(draft.assumptions, note);
  for (const Diagnostic& warning : draft.warnings) {
    print_above_bar(warning.text());
  }
  for (const Diagnostic& warning : data.warnings) {
    print_above_bar(warning.text());
  }
  if (request.try_out) {
    request.try_out(experiment(), std::move(data));
  }
  if (request.out.empty()) {
    return finished_text(draft, request, {});
  }
  fs::create_directories(fs::absolute(request.out).parent_path());
  write_file(request.out, finished_text(draft, request, request.out));
  note("wrote " + request.out + ", which 'netkiln run' trains");
  return {};
}

}  // namespace netkiln
