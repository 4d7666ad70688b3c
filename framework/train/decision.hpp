#pragma once

#include <filesystem>
#include <map>

#include "train/network.hpp"

namespace netkiln {

/// Room for what `decide` makes.
struct DecisionRoom {
  std::vector<float> scores;
  std::vector<Index> classes;
};

/// A head's decoded scores with its calibration, and with the classes that its threshold or its
/// class weights choose.
Predictions decide(const Head& head, const Predictions& decoded, DecisionRoom& room);

/// Whether the head's class is that of the highest score before calibration, which takes the
/// class weights out of the probabilities.
bool predicts_by_weights(const Head& head);

/// What a model's file keeps of its heads' decisions, as its metadata.
using StoredDecisions = std::map<std::string, std::string>;
StoredDecisions store_decisions(const Network& network);
/// Gives each head what the experiment states, and what it asks to be fitted from the file of its
/// weights. Throws InputError if that lacks it.
void restore_decisions(Network& network, const StoredDecisions& stored,
                       const std::filesystem::path& file);

/// The probability that a `threshold` states, if it does not name a metric.
std::optional<double> stated_threshold(const std::string& text);

/// Sentences that say how the heads come to their probabilities and classes.
std::vector<std::string> describe_decisions(const Network& network);

}  // namespace netkiln
