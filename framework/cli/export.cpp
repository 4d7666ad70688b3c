#include "archive/restore.hpp"
#include "cli/command.hpp"
#include "export/onnx_model.hpp"

namespace netkiln {
namespace {

struct ExportCommand : Command {
  std::string source;
  std::string out;
  LoadOptions loading;

  void declare(Arguments& arguments) override {
    arguments.positional("RUN", source, "A run, or a sweep for its best run, packed or not.");
    arguments.option("--out", "FILE.onnx", out, "The file to write.", true);
    arguments.trust_plugins(loading.trust_plugins);
    arguments.rebuilt_plugins(loading.replacements);
  }

  int run() override {
    const Run saved(source);
    export_onnx(run_network(saved, run_experiment(saved, loading)), out);
    return 0;
  }
};

}  // namespace

NETKILN_COMMAND(export, ExportCommand)

}  // namespace netkiln
