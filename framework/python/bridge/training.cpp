#include <algorithm>
#include <chrono>

#include "archive/experiment_file.hpp"
#include "config/yaml.hpp"
#include "init/init.hpp"
#include "python/bridge/call.hpp"
#include "report/comparison.hpp"
#include "runner/train_run.hpp"
#include "support/console.hpp"
#include "sweep/sweep.hpp"
#include "sweep/sweep_json.hpp"
#include "train/layer_log.hpp"
#include "train/summary.hpp"

namespace netkiln::python {
namespace {

std::optional<int> optional_count(const Call& call, const char* key) {
  const Json& count = call.request.at(key);
  return count.is_null() ? std::nullopt : std::optional(count.get<int>());
}

void tell_warnings(const Setup& setup) {
  for (const Diagnostic& warning : setup.warnings) {
    print_above_bar(warning.text());
  }
}

/// Passes a training on to Python, as the program's RunDisplay shows it on a terminal.
class Reporter : public RunObserver {
 public:
  explicit Reporter(Call& call) : call_(call) {}

  RunOptions options() {
    const std::chrono::duration<double> loading = std::chrono::steady_clock::now() - begun_;
    return {.command = call_.words("command"), .seconds_before = loading.count(), .observer = this};
  }

  Json conclude(const RunResult& result) const {
    for (const std::string& warning : result.info.warnings) {
      if (std::ranges::count(warned_, warning, &Diagnostic::message) == 0) {
        warn(warning);
      }
    }
    return result.folder.string();
  }

  void started(const Setup& setup, const std::filesystem::path& /*folder*/, Index step) override {
    std::ranges::for_each(setup.data.summary, note);
    tell_warnings(setup);
    warned_ = setup.warnings;
    call_.news.set_step(step);
    call_.news.set_steps(setup.total_steps);
  }

  void stepped(Index step) override { call_.news.set_step(step); }

  void logged(const Record& record) override {
    if (!record.values.empty() && record.split != layers_split) {
      call_.news.set_loss(record.split, record.values.front().second);
    }
  }

 private:
  Call& call_;
  std::chrono::steady_clock::time_point begun_ = std::chrono::steady_clock::now();
  std::vector<Diagnostic> warned_;
};

Json checked_model(const Model& model, const std::string& text) {
  Json layers = Json::array();
  for (const LayerSummary& layer : summarize_layers(model)) {
    layers.push_back({{"name", layer.name},
                      {"type", layer.type},
                      {"output", layer.output},
                      {"parameters", layer.parameters},
                      {"flops", layer.flops}});
  }
  return {{"text", printable(text)}, {"layers", layers}, {"parameters", model.parameter_count()}};
}

}  // namespace

Json init(Call& call) {
  InitRequest request;
  request.data = call.text("data");
  request.targets = call.words("targets");
  request.test = call.text("test");
  request.task = call.text("task");
  request.horizon = optional_count(call, "horizon");
  request.quick = call.request.at("quick");
  request.settings = call.words("settings");
  return Json::parse(tree_json(parse_yaml({"the new experiment", init_experiment(request), "."})));
}

Json check(Call& call) {
  const Experiment experiment = open_experiment(requested_tree(call), call.loading());
  if (!experiment.dataset) {
    const Network network = assemble_network(experiment, {});
    return checked_model(network.model, describe_model(network.model));
  }
  const Setup setup = set_up(experiment, experiment_data(experiment));
  tell_warnings(setup);
  std::string text;
  for (const std::string& line : setup.data.summary) {
    text += line + '\n';
  }
  return checked_model(setup.network.model, text + '\n' + describe_setup(setup));
}

Json run(Call& call) {
  Reporter reporter(call);
  const Experiment experiment = open_experiment(requested_tree(call), call.loading());
  require_free_folder(call.text("out"));
  Setup setup = set_up(experiment, experiment_data(experiment));
  RunOptions options = reporter.options();
  options.experiment_file = call.request.contains("text") ? "" : call.text("file");
  options.passing_data = files_from_memory(call);
  return reporter.conclude(start_run(setup, call.text("out"), options));
}

Json resume(Call& call) {
  Reporter reporter(call);
  const ResumeOptions resuming{call.words("overrides"), call.text("data_folder"), call.loading()};
  return reporter.conclude(resume_run(call.text("run"), resuming, reporter.options()));
}

Json sweep(Call& call) {
  const SweepRequest request{.file = call.text("file"),
                             .parameters = call.words("parameters"),
                             .seeds = optional_count(call, "seeds"),
                             .folds = optional_count(call, "folds"),
                             .trials = optional_count(call, "trials"),
                             .metric = call.text("metric"),
                             .halving = call.request.at("halving"),
                             .refit = call.request.at("refit"),
                             .loading = call.loading(),
                             .tree = requested_tree(call),
                             .passing_data = files_from_memory(call)};
  const SweepLaunch launch{call.text("out"), optional_count(call, "jobs"), call.text("budget")};
  const std::optional<Study> study = run_sweep(request, launch, call.words("command")).study;
  if (!study) {
    throw std::logic_error("a sweep that is trained here has a study");
  }
  return {{"folder", study->folder.string()},
          {"text", study_text(*study)},
          {"table", study_format("csv")(*study, {})},
          {"record", Json::parse(study_json(*study))}};
}

}  // namespace netkiln::python
