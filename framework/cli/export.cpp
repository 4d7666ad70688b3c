#include "archive/restore.hpp"
#include "cli/command.hpp"
#include "export/huggingface.hpp"
#include "export/onnx_model.hpp"
#include "judge/decision_choice.hpp"

namespace netkiln {
namespace {

struct ExportCommand : Command {
  std::string source;
  std::string out;
  std::string format = "onnx";
  std::vector<std::string> thresholds;
  bool as_adapter = false;
  bool is_raw = false;
  LoadOptions loading;

  void declare(Arguments& arguments) override {
    arguments.positional("RUN", source, "A run, or a sweep for its best run, packed or not.");
    arguments.option("--out", "PATH", out, "The ONNX file, or the folder, to write.", true);
    arguments.option("--format", "FORMAT", format,
                     "onnx, or huggingface for a pretrained model as the run has tuned it.");
    arguments.flag("--adapter", as_adapter, "With huggingface: only LoRA's weights, for PEFT.");
    arguments.thresholds(thresholds);
    arguments.flag("--raw", is_raw,
                   "Make the ONNX model take a table's raw columns, and encode them itself.");
    arguments.trust_plugins(loading.trust_plugins);
    arguments.rebuilt_plugins(loading.replacements);
  }

  int run() override {
    if (format != "onnx" && format != "huggingface") {
      throw InputError("there is no --format '" + format + "'",
                       suggest(format, {"onnx", "huggingface"}));
    }
    if (format == "onnx" && as_adapter) {
      throw InputError("an ONNX file holds no adapter", "add --format huggingface");
    }
    if (format != "onnx" && (is_raw || !thresholds.empty())) {
      throw InputError("--raw and --threshold are for ONNX files", "leave them out");
    }
    const Run saved(source);
    const Experiment experiment = run_experiment(saved, loading);
    Network network = run_final_network(saved, experiment);
    if (format == "huggingface") {
      export_huggingface(network, out, as_adapter);
      return 0;
    }
    set_thresholds(network, thresholds);
    export_onnx(network, out,
                is_raw ? std::optional(raw_columns_of(experiment.dataset)) : std::nullopt);
    return 0;
  }
};

}  // namespace

NETKILN_COMMAND(export, ExportCommand)

}  // namespace netkiln
