#include "predict/predict.hpp"

#include "cli/command.hpp"
#include "cli/precision_argument.hpp"
#include "report/forecast_chart.hpp"

namespace netkiln {
namespace {

struct PredictCommand : Command {
  PredictRequest request;
  PrecisionArgument precision;

  void declare(Arguments& arguments) override {
    arguments.positional(
        "RUN", request.model,
        "A run, a sweep, the archive of either, or an experiment that needs no training.");
    arguments.positionals(
        "SETTINGS", request.input.settings,
        "How to read the input, such as dataset.encoding=utf-16, or changes to an experiment.");
    arguments.option("--input", "FILE", request.input.path,
                     "A table, a text, arrays, an image or a folder of them; - is standard input.");
    arguments.options("--feed", "NAME=VALUE", request.feed,
                      "A value for each input of the model, or each column of its table.", true);
    arguments.option("--layer", "NAME", request.layer,
                     "Give this layer's output in place of the predictions.");
    arguments.flag("--loss", request.with_losses,
                   "Add each row's loss. The rows need their targets.");
    arguments.option("--targets", "FILE", request.input.targets,
                     "For --loss, the targets of an NPY or IDX input.");
    arguments.option(
        "--out", "FILE", request.out,
        "A .csv, .npy or .png file, or .svg or .pdf for a forecast (standard output).");
    arguments.thresholds(request.thresholds);
    precision.declare(arguments);
    arguments.threads();
    arguments.trust_plugins(request.loading.trust_plugins);
    arguments.rebuilt_plugins(request.loading.replacements);
  }

  int run() override {
    request.loading.precision = precision.value();
    request.forecast_chart = forecast_chart;
    predict(request);
    return 0;
  }
};

}  // namespace

NETKILN_COMMAND(predict, PredictCommand)

}  // namespace netkiln
