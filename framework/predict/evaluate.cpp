#include "predict/evaluate.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "archive/records.hpp"
#include "archive/restore.hpp"
#include "formats/messages.hpp"
#include "predict/class_report.hpp"
#include "support/text.hpp"
#include "train/evaluation.hpp"

namespace netkiln {
namespace {

using NamedSplit = std::pair<std::string, std::shared_ptr<const Split>>;

NamedSplit choose_split(const PreparedData& data, const std::string& name) {
  std::vector<std::string> present;
  for (const NamedSplit& split :
       {NamedSplit{"test", data.test}, NamedSplit{"validation", data.validation},
        NamedSplit{"train", data.train}}) {
    if (split.second && (name.empty() || name == split.first)) {
      return {"the " + split.first + " split", split.second};
    }
    if (split.second) {
      present.push_back(split.first);
    }
  }
  throw InputError("this run has no split " + in_quotes(name), suggest(name, present));
}

std::string measurement_json(const Measurement& measurement) {
  nlohmann::ordered_json json{{"rows", measurement.rows}};
  for (const auto& [name, value] : measurement.values) {
    json[name] = stored_figure(value);
  }
  return json.dump() + '\n';
}

}  // namespace

std::string evaluate(const EvaluateRequest& request) {
  const InputFile& input = request.input;
  if (!request.split.empty() && !input.path.empty()) {
    throw InputError("--split and --input each choose the rows", "give one of the two");
  }
  if (input.path.empty() && (!input.settings.empty() || !input.targets.empty())) {
    throw InputError("--targets and settings describe a file to read", "add --input FILE");
  }
  const Run run(request.run);
  const Network network = run_network(run, request.loading);
  const NamedSplit rows =
      input.path.empty()
          ? choose_split(run_data(run, network.experiment, request.data_folder), request.split)
          : NamedSplit{input.path, encode_input(read_input(input, network, true), network)};
  ClassReport classes(network.encoding.targets.classes);
  const Measurement measurement = Evaluator(network).measure(
      *rows.second,
      [&classes](Index /*first_row*/, const Predictions& batch) { classes.add(batch); });
  if (request.as_json) {
    return measurement_json(measurement);
  }
  std::vector<std::vector<std::string>> lines;
  for (const auto& [name, value] : measurement.values) {
    lines.push_back({name, fmt::format("{:.6g}", value)});
  }
  return fmt::format("{} of {}\n\n{}{}", counted(measurement.rows, "row"), rows.first,
                     format_table(lines, "ll"), classes.text());
}

}  // namespace netkiln
