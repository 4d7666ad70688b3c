#include "train/decision.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "formats/numbers.hpp"
#include "support/json.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

/// The stored value of one of a head's keys. Throws std::exception if it is no JSON.
nlohmann::json stored_decision(const Head& head, const std::string& key,
                               const StoredDecisions& stored, const std::filesystem::path& file) {
  const auto found = stored.find(headed_name(head.name(), key));
  if (found == stored.end()) {
    throw InputError(
        fmt::format("the experiment asks for a {} from validation rows, but {} has none", key,
                    file.empty() ? "the model" : "'" + file.string() + "'"),
        "give a run that was trained with it, or take it out of the experiment");
  }
  return parse_json<nlohmann::json>(found->second);
}

Decision restored_decision(const Head& head, const StoredDecisions& stored,
                           const std::filesystem::path& file) {
  Decision decision{head.asked.calibration, stated_threshold(head.asked.threshold)};
  if (head.asked.calibrate == true) {
    const nlohmann::json json = stored_decision(head, "calibration", stored, file);
    decision.calibration = Calibration{json.at("scale"), json.at("shifts")};
    if (std::ssize(decision.calibration->shifts) != head.target.targets.class_count()) {
      throw std::invalid_argument("it is for other classes");
    }
  }
  if (!decision.threshold && !head.asked.threshold.empty()) {
    decision.threshold = stored_decision(head, "threshold", stored, file).get<float>();
  }
  return decision;
}

}  // namespace

bool predicts_by_weights(const Head& head) {
  return head.decision.calibration && !head.decision.threshold && !head.class_weights.empty();
}

Predictions decide(const Head& head, const Predictions& decoded, DecisionRoom& room) {
  const auto& [calibration, threshold] = head.decision;
  const Index rows = decoded.rows();
  const Index classes = decoded.outputs.width;
  Predictions result = decoded;
  // Quantiles are calibrated as they are decoded.
  if (calibration && head.meaning == Head::Meaning::classes) {
    room.scores.resize(rows * classes);
    for (Index i = 0; i < rows * classes; ++i) {
      room.scores[i] = calibration->scale * decoded.outputs[i] + calibration->shifts[i % classes];
    }
    result.outputs.data = room.scores.data();
  }
  if (!threshold && !predicts_by_weights(head)) {
    return result;
  }
  const Index positive = head.target.targets.positive;
  room.classes.resize(rows);
  for (Index row = 0; row < rows; ++row) {
    if (threshold) {
      std::array probabilities{result.outputs(row, 0), result.outputs(row, 1)};
      head.to_probabilities(probabilities);
      room.classes[row] = probabilities[positive] >= *threshold ? positive : 1 - positive;
    } else {
      room.classes[row] = decoded.predicted_class(row);
    }
  }
  result.decided = {room.classes.data(), rows, 1};
  return result;
}

StoredDecisions store_decisions(const Network& network) {
  StoredDecisions stored;
  for (const Head& head : network.heads) {
    if (const auto& calibration = head.decision.calibration) {
      stored[headed_name(head.name(), "calibration")] =
          nlohmann::json{{"scale", calibration->scale}, {"shifts", calibration->shifts}}.dump();
    }
    if (const auto& threshold = head.decision.threshold) {
      stored[headed_name(head.name(), "threshold")] = fmt::format("{}", *threshold);
    }
  }
  return stored;
}

void restore_decisions(Network& network, const StoredDecisions& stored,
                       const std::filesystem::path& file) {
  for (Head& head : network.heads) {
    try {
      head.decision = restored_decision(head, stored, file);
    } catch (const InputError&) {
      throw;
    } catch (const std::exception& error) {
      throw file_error(file, 0, "its calibration or threshold is unfit: " + json_cause(error),
                       "give the weights of a run of this experiment");
    }
  }
}

std::optional<double> stated_threshold(const std::string& text) { return plain_number(text); }

std::vector<std::string> describe_decisions(const Network& network) {
  std::vector<std::string> lines;
  for (const Head& head : network.heads) {
    const std::string start = head.name().empty() ? "" : "for " + head.name() + ", ";
    if (head.decision.calibration && head.meaning != Head::Meaning::classes) {
      lines.push_back(fmt::format(
          "{}the intervals' widths are multiplied by {:.3g}, {}", start,
          head.decision.calibration->scale,
          head.asked.calibrate == true ? "to fit the validation rows" : "as the experiment says"));
    } else if (head.decision.calibration) {
      lines.push_back(fmt::format(
          "{}the probabilities {}{}", start,
          head.asked.calibrate == true ? "were calibrated on the validation rows"
                                       : "have the experiment's calibration",
          predicts_by_weights(head) ? "; the class weights decide the prediction" : ""));
    }
    if (const auto& threshold = head.decision.threshold) {
      const Targets& targets = head.target.targets;
      lines.push_back(fmt::format(
          "{}{} is predicted from a probability of {}{}", start,
          in_quotes(targets.classes[targets.positive]), *threshold,
          stated_threshold(head.asked.threshold)
              ? ""
              : ", which gave the best " + head.asked.threshold + " on the validation rows"));
    }
  }
  return lines;
}

}  // namespace netkiln
