#include "predict/predict.hpp"

#include <fmt/format.h>

#include <cmath>
#include <iostream>

#include "archive/restore.hpp"
#include "data/input_encoding.hpp"
#include "formats/byte_stream.hpp"
#include "formats/messages.hpp"
#include "formats/spelling.hpp"
#include "support/console.hpp"
#include "support/files.hpp"
#include "train/evaluation.hpp"

namespace netkiln {
namespace {

namespace fs = std::filesystem;

std::string prediction_header(const Network& network) {
  const Targets& targets = network.encoding.targets;
  if (network.loss && targets.kind == TargetKind::classes) {
    std::string header = "prediction";
    for (const std::string& name : targets.classes) {
      header += ',' + csv_cell("p_" + name);
    }
    return header;
  }
  const std::string stem = network.loss ? "prediction" : network.model.output_name();
  const Index width = network.model.output().shape.size();
  const auto& names = network.encoding.inputs->target_names;
  std::string header;
  for (Index i = 0; i < width; ++i) {
    const std::string ending = std::ssize(names) == width ? names[i] : std::to_string(i + 1);
    header += (i > 0 ? "," : "") + csv_cell(width > 1 ? fmt::format("{}_{}", stem, ending) : stem);
  }
  return header;
}

void append_prediction(const Network& network, const Predictions& batch, Index row,
                       std::string& text) {
  const Targets& targets = network.encoding.targets;
  std::vector<float> values(batch.outputs.row(row).begin(), batch.outputs.row(row).end());
  if (network.loss && targets.kind == TargetKind::classes) {
    text += csv_cell(targets.classes[batch.predicted_class(row)]) + ',';
    network.loss->to_probabilities(values);
  } else if (network.loss && !network.loss->applies().empty()) {
    // Several yes-or-no targets, each with a score of its own.
    for (float& value : values) {
      std::array scores{0.0F, value};
      network.loss->to_probabilities(scores);
      value = scores[1];
    }
  }
  for (const float value : values) {
    text += fmt::format("{},", value);
  }
  text.back() = '\n';
}

std::string predictions_as_csv(const Network& network, Examples examples) {
  const std::vector<std::string> ids = std::exchange(examples.ids, {});
  std::string text =
      (ids.empty() ? "" : csv_cell(examples.id_name) + ',') + prediction_header(network) + '\n';
  Evaluator(network).predict(*encode_input(std::move(examples), network),
                             [&](Index first, const Predictions& batch) {
                               for (Index row = 0; row < batch.rows(); ++row) {
                                 text += ids.empty() ? "" : csv_cell(ids[first + row]) + ',';
                                 append_prediction(network, batch, row, text);
                               }
                             });
  return text;
}

/// Only earlier predictions are replaced, so that a slip cannot destroy data.
void require_replaceable(const PredictRequest& request, const Network& network) {
  std::error_code absent;
  if (!fs::is_regular_file(request.out, absent) || fs::file_size(request.out) == 0) {
    return;
  }
  const std::string header = prediction_header(network);
  const std::string start = FileStream(request.out).read_up_to(4096);
  const std::string names = ',' + start.substr(0, start.find('\n'));
  if (fs::equivalent(request.out, request.input.path, absent) ||
      names.find(',' + header.substr(0, header.find(','))) == std::string::npos) {
    throw InputError(fmt::format("'{}' exists, and does not hold earlier predictions", request.out),
                     "give --out another name, or delete the file");
  }
}

void predict_with(Network network, const PredictRequest& request) {
  if (!network.encoding.inputs) {
    network.encoding.inputs = std::make_shared<const InputEncoding>();
  }
  require_replaceable(request, network);
  Examples examples = request.feed.empty() ? read_input(request.input, network, false)
                                           : read_feed(request.feed, network);
  const Index rows = examples.rows();
  const std::string text = predictions_as_csv(network, std::move(examples));
  if (request.out.empty()) {
    std::cout << (terminal_columns(1) > 0 ? printable(text) : text);
    return;
  }
  write_file(request.out, text);
  note(fmt::format("wrote {} to {}", counted(rows, "prediction"), request.out));
}

}  // namespace

void predict(const PredictRequest& request) {
  if (request.feed.empty() == request.input.path.empty()) {
    throw InputError("predict needs either --input FILE or --feed NAME=VALUE",
                     "give one of the two");
  }
  std::error_code absent;
  const bool is_experiment =
      fs::is_regular_file(request.model, absent) && !request.model.ends_with("gz");
  const std::vector<std::string>& settings = request.input.settings;
  if (!request.feed.empty() && !settings.empty()) {
    throw InputError(in_quotes(settings[0]) + " must come right after --feed",
                     "settings are only for --input");
  }
  if (is_experiment) {
    predict_with(untrained_network(open_experiment(request.model, {}, request.loading)), request);
  } else {
    const Run run(request.model);
    predict_with(run_network(run, request.loading), request);
  }
}

}  // namespace netkiln
