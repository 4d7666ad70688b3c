#pragma once

#include <string>
#include <utility>
#include <vector>

#include "sweep/study.hpp"

namespace netkiln {

/// "validation.loss" as its split and its name. The split is empty if there is none.
std::pair<std::string, std::string> split_metric(const std::string& metric);

bool is_validation_metric(const std::string& metric);

/// Whether settings with these differences are language models that predict other tokens.
bool differ_in_tokens(const std::vector<std::string>& differences);
inline constexpr const char* tokens_differ =
    "the settings differ in their tokens, so a loss or metric per token cannot be compared";

/// Whether settings that differ in these keys mean the same by a metric, with or without its split.
/// A loss changes with its options, and the sum of several with each head's weight too. Every
/// figure of a language model changes with its tokens.
bool is_measured_alike(const std::string& metric, const std::vector<std::string>& differences);

/// The metric to rank by, out of `available`. With none requested it is the first of validation
/// that all settings measure alike, or else empty: the training rows would favour overfitting.
/// Throws InputError, at `place`, for a request that is unknown or would mislead.
std::string ranking_metric(const std::string& requested, const std::vector<std::string>& available,
                           const std::vector<std::string>& differences, const Place& place = {});

/// The same for a study's runs, among the metrics that all its settings with a result have.
std::string ranking_metric(const std::string& requested, const Study& study);
/// Whether every setting that has a completed run has measured it.
bool is_measured_by_all(const Study& study, const std::string& metric);

/// As the runs say.
bool prefers_higher(const std::vector<Group>& groups, const std::string& metric);

/// Fills in the metrics of the study and of its groups.
void summarize(Study& study);

/// Sorts the groups and tests each against the best. Those with a diverged or failed run come after
/// all others, since their means count only the runs that survived. Then come those with no
/// result, by their standings. With no metric, the groups stay as they are.
void rank(Study& study, const std::string& metric);

}  // namespace netkiln
