#include "archive/comparison.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "archive/layout.hpp"
#include "archive/platform.hpp"
#include "support/console.hpp"
#include "support/hash.hpp"
#include "train/layer_log.hpp"

namespace netkiln {
namespace {

// How far `close` reaches. docs/runs.md states the same figures.
constexpr double score_tolerance = 0.02;
constexpr double share_of_value = 0.1;
constexpr double share_of_peak = 0.02;

/// Finds the first figure that differs at all, and the first that is not close.
class FigureComparison {
 public:
  FigureComparison(const Run& original, const Run& again) : info_(original.info()) {
    const std::vector<Record> before = original.records();
    const std::vector<Record> now = again.records();
    for (const Record& record : before) {
      for (const auto& [name, value] : record.values) {
        peaks_[name] = std::fmax(peaks_[name], std::abs(value));
      }
    }
    compare_logs(before, now, info_.stopped_early || again.info().stopped_early);
    compare_ends(again.info());
  }

  const std::string& first_difference() const { return first_difference_; }
  const std::string& first_excess() const { return first_excess_; }

 private:
  void compare_logs(const std::vector<Record>& before, const std::vector<Record>& now,
                    bool stopped_early) {
    std::size_t line = 0;
    for (; line < std::min(before.size(), now.size()); ++line) {
      if (before[line].step != now[line].step || before[line].split != now[line].split) {
        break;
      }
      compare(fmt::format("step {}: {}", before[line].step, before[line].split),
              before[line].values, now[line].values, before[line].split == layers_split);
    }
    if (line < std::max(before.size(), now.size())) {
      // Rounding alone can move an early stop, and then the final metrics decide.
      const Index step = (line < before.size() ? before : now)[line].step;
      found(fmt::format("step {}: one run logged a line that the other lacks", step),
            stopped_early);
    }
  }

  void compare_ends(const RunInfo& now) {
    if (now.status != info_.status || now.metrics.empty() != info_.metrics.empty()) {
      found(fmt::format("the end: the run {} with {} splits measured, and now {} with {}",
                        status_name(info_.status), info_.metrics.size(), status_name(now.status),
                        now.metrics.size()),
            false);
      return;
    }
    for (const SplitMetrics& before : info_.metrics) {
      const auto same = std::ranges::find(now.metrics, before.split, &SplitMetrics::split);
      compare("the end: " + before.split, before.values,
              same != now.metrics.end() ? same->values : Entries<double>());
    }
    // The step at which divergence is noticed can depend on when a checkpoint fell due.
    if (now.status == RunStatus::completed &&
        (now.steps != info_.steps || now.saved_step != info_.saved_step)) {
      found(
          fmt::format("the end: it took {} steps and saved step {}, and now {} and {}", info_.steps,
                      info_.saved_step.value_or(0), now.steps, now.saved_step.value_or(0)),
          true);
    }
  }

  /// On another CPU, the figures of a single step can be anything.
  void compare(const std::string& where, const Entries<double>& before, const Entries<double>& now,
               bool is_single_step = false) {
    const std::map<std::string, double> by_name(now.begin(), now.end());
    for (const auto& [name, old_value] : before) {
      const double value = by_name.contains(name) ? by_name.at(name) : NAN;
      if (value != old_value && !(std::isnan(value) && std::isnan(old_value))) {
        found(fmt::format("{} {} was {} and is now {}", where, name, old_value, value),
              is_single_step || std::abs(value - old_value) <= tolerance(name, old_value));
      }
    }
  }

  double tolerance(const std::string& name, double value) {
    const auto direction = info_.higher_is_better.find(name);
    if (direction != info_.higher_is_better.end() && direction->second) {
      return score_tolerance * std::max(1.0, std::abs(value));
    }
    return share_of_value * std::abs(value) + share_of_peak * peaks_[name];
  }

  void found(const std::string& difference, bool tolerable) {
    if (first_difference_.empty()) {
      first_difference_ = difference;
    }
    if (first_excess_.empty() && !tolerable) {
      first_excess_ = difference;
    }
  }

  const RunInfo& info_;
  std::map<std::string, double> peaks_;
  std::string first_difference_;
  std::string first_excess_;
};

/// Against every machine that had a part in the original.
std::vector<std::string> changes_of_platform(const Run& original, const Run& again) {
  std::vector<std::string> changes;
  for (const Session& session : original.info().provenance.sessions) {
    for (const std::string& change :
         platform_changes(session.platform, again.info().provenance.sessions.front().platform)) {
      if (std::ranges::count(changes, "provenance differs in " + change) == 0) {
        changes.push_back("provenance differs in " + change);
      }
    }
  }
  return changes;
}

/// Every stretch of the original had the portable arithmetic that this build has.
bool is_portable_here(const Run& original, const Run& again) {
  return is_portable(original) &&
         std::ranges::all_of(original.info().provenance.sessions, [&](const Session& session) {
           return have_same_portable_arithmetic(session.platform,
                                                again.info().provenance.sessions.front().platform);
         });
}

}  // namespace

bool is_portable(const Run& run) {
  const Value config = run.config();
  const Value* training = config.find("training");
  const Value* arithmetic = training == nullptr ? nullptr : training->find("arithmetic");
  return arithmetic != nullptr && arithmetic->text == "portable";
}

Reproduction judge_reproduction(const Run& original, const Run& again) {
  Reproduction result{Verdict::identical, changes_of_platform(original, again)};
  const bool must_be_same = result.findings.empty() || is_portable_here(original, again);
  if (must_be_same) {
    result.findings.emplace_back(
        result.findings.empty()
            ? "the CPU and the build are the same as the run's"
            : "the run's arithmetic is portable, so none of that may change a byte");
  }
  const auto find = [&result](const std::string& finding, bool tolerable) {
    result.findings.push_back(finding);
    result.verdict = std::max(result.verdict, tolerable ? Verdict::close : Verdict::different);
  };
  const auto& hashes = original.info().files;
  if (hashes.at(run_file::metrics) != sha256_of_path(original.folder() / run_file::metrics)) {
    find("the run's own metrics.jsonl was changed after it ended", false);
  }
  const FigureComparison figures(original, again);
  if (!figures.first_difference().empty()) {
    find("first difference at " + figures.first_difference(), !must_be_same);
  }
  if (!figures.first_excess().empty() && !must_be_same) {
    find("beyond the tolerance at " + figures.first_excess(), false);
  }
  for (const std::string name :
       {run_file::metrics, run_file::model, run_file::refit, run_file::figures}) {
    if (hashes.contains(name) && again.info().files.contains(name)) {
      if (hashes.at(name) == again.info().files.at(name)) {
        result.findings.push_back(name + " is the same, byte for byte");
      } else {
        find(name + " differs", !must_be_same);
      }
    }
  }
  if (result.verdict == Verdict::close) {
    result.findings.push_back(fmt::format(
        "another CPU or build rounds in its own way; every score is within {} of the run's, and "
        "every other figure within {}% of its value plus {}% of its peak",
        score_tolerance, 100 * share_of_value, 100 * share_of_peak));
  }
  return result;
}

std::string verdict_name(Verdict verdict) {
  constexpr std::array words{"identical", "close", "different"};
  return words.at(static_cast<std::size_t>(verdict));
}

std::string Reproduction::text() const {
  std::string text;
  for (const std::string& finding : findings) {
    text += printable(finding) + '\n';
  }
  return text + verdict_name(verdict) + '\n';
}

}  // namespace netkiln
