#include "archive/experiment_file.hpp"
#include "config/yaml.hpp"
#include "init/init.hpp"
#include "python/bridge/call.hpp"
#include "report/comparison.hpp"
#include "runner/commands.hpp"
#include "sweep/sweep.hpp"
#include "sweep/sweep_json.hpp"
#include "train/layer_log.hpp"

namespace netkiln::python {
namespace {

std::optional<int> optional_count(const Call& call, const char* key) {
  const Json& count = call.request.at(key);
  return count.is_null() ? std::nullopt : std::optional(count.get<int>());
}

/// Passes a training on to Python, as the program's RunDisplay shows it on a terminal.
class Reporter : public RunAnnouncer {
 public:
  explicit Reporter(Call& call) : call_(call) {}

  RunOptions options() { return options_for(call_.words("command")); }

  Json conclude(const RunResult& result) const {
    tell_final_warnings(result.info, false);
    return result.folder.string();
  }

  void started(const Setup& setup, const std::filesystem::path& folder, Index step) override {
    RunAnnouncer::started(setup, folder, step);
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
};

}  // namespace

Json init(Call& call) {
  InitRequest request;
  request.data = call.text("data");
  request.targets = call.words("targets");
  request.test = call.text("test");
  request.task = call.text("task");
  request.horizon = optional_count(call, "horizon");
  request.quick = call.request.at("quick");
  if (!call.request.at("pretrained").is_null()) {
    request.pretrained = call.text("pretrained");
  }
  request.prompt = call.text("prompt");
  request.tune = call.text("tune");
  request.settings = call.words("settings");
  return Json::parse(tree_json(parse_yaml({"the new experiment", init_experiment(request), "."})));
}

Json check(Call& call) {
  const CheckReport report = check_report(open_experiment(requested_tree(call), call.loading()));
  Json layers = Json::array();
  for (const LayerSummary& layer : report.layers) {
    layers.push_back({{"name", layer.name},
                      {"type", layer.type},
                      {"output", layer.output},
                      {"parameters", layer.parameters},
                      {"flops", layer.flops}});
  }
  return {{"text", report.text}, {"layers", layers}, {"parameters", report.parameters}};
}

Json run(Call& call) {
  Reporter reporter(call);
  Setup setup = set_up_run(open_experiment(requested_tree(call), call.loading()), call.text("out"));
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
