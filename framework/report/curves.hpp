#pragma once

#include <string>
#include <vector>

#include "report/chart.hpp"
#include "sweep/study.hpp"

namespace netkiln {

/// What each of some groups' members has logged so far.
struct StudyHistory {
  /// By group, then by member.
  std::vector<std::vector<std::vector<Record>>> records;
  /// Such as "train.loss", in the order in which they were first logged.
  std::vector<std::string> metrics;
  /// Otherwise the x axis counts steps.
  bool by_epoch = true;
  /// For each run whose log cannot be read, a sentence that names it.
  std::vector<std::string> faults;

  /// Warns of the faults.
  explicit StudyHistory(std::span<const Group> groups);

  std::string x_label() const { return by_epoch ? "epoch" : "step"; }
  /// `metric` is one of `metrics`, and `logged` is the member's own entry of `records`.
  std::vector<CurvePoint> points(const Member& member, std::span<const Record> logged,
                                 const std::string& metric) const;
};

/// A logged metric as its split and its name.
std::pair<std::string, std::string> split_logged(const std::string& metric);

/// Whether every run has diverged or failed. Only then are such runs drawn by default.
bool all_broke(std::span<const Group> groups);

/// Throws InputError if there is none, and warns of those that a log scale leaves out.
void require_visible_points(const Chart& chart);

struct CurveRequest {
  /// It may name its split. If it does not, one group shows every split, and several validation.
  /// A figure of `logging.layers` that names no layer shows each layer of the best group.
  std::string metric = "loss";
  std::string title = {};
  bool logarithmic = false;
  /// How many of the best groups, or of the layers, to draw; by default one for each colour.
  std::optional<int> top = {};
};

/// Each group as its mean, with a band of one sample deviation. Throws InputError if there is
/// nothing to draw.
Chart chart_of_study(const Study& study, const CurveRequest& request);

}  // namespace netkiln
