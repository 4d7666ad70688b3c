#include "archive/restore.hpp"
#include "cli/command.hpp"
#include "export/onnx_model.hpp"
#include "train/decision_choice.hpp"

namespace netkiln {
namespace {

struct ExportCommand : Command {
  std::string source;
  std::string out;
  std::vector<std::string> thresholds;
  LoadOptions loading;

  void declare(Arguments& arguments) override {
    arguments.positional("RUN", source, "A run, or a sweep for its best run, packed or not.");
    arguments.option("--out", "FILE.onnx", out, "The file to write.", true);
    arguments.thresholds(thresholds);
    arguments.trust_plugins(loading.trust_plugins);
    arguments.rebuilt_plugins(loading.replacements);
  }

  int run() override {
    const Run saved(source);
    Network network = run_network(saved, run_experiment(saved, loading));
    set_thresholds(network, thresholds);
    export_onnx(network, out);
    return 0;
  }
};

}  // namespace

NETKILN_COMMAND(export, ExportCommand)

}  // namespace netkiln
