#include "archive/restore.hpp"
#include "cli/command.hpp"
#include "export/onnx_model.hpp"
#include "judge/decision_choice.hpp"

namespace netkiln {
namespace {

struct ExportCommand : Command {
  std::string source;
  std::string out;
  std::vector<std::string> thresholds;
  bool is_raw = false;
  LoadOptions loading;

  void declare(Arguments& arguments) override {
    arguments.positional("RUN", source, "A run, or a sweep for its best run, packed or not.");
    arguments.option("--out", "FILE.onnx", out, "The file to write.", true);
    arguments.thresholds(thresholds);
    arguments.flag("--raw", is_raw, "Takes a table's columns by name, and encodes them itself.");
    arguments.trust_plugins(loading.trust_plugins);
    arguments.rebuilt_plugins(loading.replacements);
  }

  int run() override {
    const Run saved(source);
    const Experiment experiment = run_experiment(saved, loading);
    Network network = run_network(saved, experiment);
    set_thresholds(network, thresholds);
    export_onnx(network, out,
                is_raw ? std::optional(raw_columns_of(experiment.dataset)) : std::nullopt);
    return 0;
  }
};

}  // namespace

NETKILN_COMMAND(export, ExportCommand)

}  // namespace netkiln
