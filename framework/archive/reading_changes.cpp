#include "archive/reading_changes.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "support/messages.hpp"
#include "support/text.hpp"

namespace netkiln {
namespace {

/// Sums of the same values may round differently.
bool are_same_encoders(const Encoder& one, const Encoder& other) {
  const nlohmann::json first = save_encoder(one);
  const nlohmann::json second = save_encoder(other);
  const double deviation = first.value("deviation", 0.0);
  const auto is_near = [&](const char* key) {
    const double value = first.value(key, 0.0);
    return std::abs(value - second.value(key, 0.0)) <= 1e-3 * deviation + 2e-7 * std::abs(value);
  };
  const nlohmann::json none = nlohmann::json::array();
  return one.shape() == other.shape() && is_near("mean") && is_near("deviation") &&
         first.value("categories", none) == second.value("categories", none);
}

/// What the reader said that it skips, which an earlier one may have taken for data.
std::string skipped_now(const PreparedData& data) {
  std::string causes;
  for (const std::string& line : data.summary) {
    if (line.starts_with("skipped line")) {
      causes += " (" + line.substr(0, line.rfind("; if ")) + ')';
    }
  }
  return causes;
}

}  // namespace

std::optional<std::string> change_of_rows(const Run& run, const Experiment& experiment,
                                          const PreparedData& data) {
  const RunInfo& info = run.info();
  for (const SplitMetrics& measured : info.metrics) {
    const Split* split = data.find(measured.split);
    if (const Index rows = split != nullptr ? split->rows() : 0; rows != measured.rows) {
      return fmt::format("the run had {} in its {} split, and its data is now read as having {}{}",
                         counted(measured.rows, "row"), measured.split, with_commas(rows),
                         skipped_now(data));
    }
  }
  const TrainingSection& training = experiment.training;
  const Index rows = data.train().rows();
  const Index batch =
      training.batch_size.word.empty() ? std::min(rows, training.batch_size.value) : rows;
  if (const Index steps = (rows + (training.drop_last ? 0 : batch - 1)) / batch;
      steps != info.steps_per_epoch) {
    return fmt::format(
        "the run had {} in an epoch, and its data is now read as having rows for {}{}",
        counted(info.steps_per_epoch, "step"), steps, skipped_now(data));
  }
  return std::nullopt;
}

std::vector<std::string> changes_of_encoding(const Run& run, const Encoding& stored,
                                             const Encoding& fitted) {
  std::vector<std::string> changes;
  for (std::size_t input = 0; input < std::min(stored.inputs.size(), fitted.inputs.size());
       ++input) {
    const auto& before = stored.inputs[input].columns;
    const auto& now = fitted.inputs[input].columns;
    for (std::size_t i = 0; i < std::min(before.size(), now.size()); ++i) {
      if (!are_same_encoders(*before[i], *now[i])) {
        changes.push_back(fmt::format("the run read column {} as {}, and it is now read as {}",
                                      in_quotes(before[i]->column().name), before[i]->describe(),
                                      now[i]->describe()));
      }
    }
  }
  for (std::size_t head = 0; head < std::min(stored.targets.size(), fitted.targets.size());
       ++head) {
    const std::vector<std::string>& before = stored.targets[head].targets.classes;
    const std::vector<std::string>& now = fitted.targets[head].targets.classes;
    // A run holds only the number of a pretrained model's tokens.
    const bool are_counted = !stored.targets[head].shifts.empty() &&
                             stored.inputs[0].columns[0]->column().tokens.type() == "pretrained";
    if (are_counted ? before.size() != now.size() : before != now) {
      changes.push_back(fmt::format("the run had the classes {}, and they are now read as {}",
                                    some_of(before), some_of(now)));
    }
    if (run.info().format == 1 && fitted.targets[head].is_wide()) {
      changes.emplace_back("the run rounded its targets to 32 bits, which lost their differences");
    }
  }
  return changes;
}

std::optional<std::string> change_of_metrics(const Run& run, const Network& network) {
  const Head& head = network.heads[0];
  if (run.info().format == 1 && head.meaning == Head::Meaning::tags && !head.metrics.empty()) {
    return "the run's metrics compared scores with its yes-or-no targets, and now take "
           "probabilities";
  }
  return std::nullopt;
}

}  // namespace netkiln
