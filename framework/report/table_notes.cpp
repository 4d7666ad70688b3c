#include "report/table_notes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "archive/restore.hpp"
#include "config/tree.hpp"
#include "report/chart.hpp"
#include "report/table.hpp"
#include "support/messages.hpp"
#include "support/text.hpp"
#include "sweep/ranking.hpp"

namespace netkiln {
namespace {

using MetricHeadings = std::map<std::string, std::string>;

std::string metric_heading(const MetricHeadings& headings, const std::string& metric) {
  return headings.contains(metric) ? one_line(headings.at(metric)) : metric;
}

/// The different texts of all groups, in their order.
std::vector<std::string> gathered(const Study& study, std::vector<std::string> Group::*texts) {
  std::vector<std::string> all;
  for (const Group& group : study.groups) {
    std::ranges::copy_if(group.*texts, std::back_inserter(all),
                         [&all](auto& text) { return std::ranges::count(all, text) == 0; });
  }
  return all;
}

Index runs_warned(const Group& group, const std::string& warning) {
  return std::ranges::count_if(group.members, [&warning](const Member& member) {
    return member.completed() && std::ranges::count(member.run->info().warnings, warning) > 0;
  });
}

std::string holders_of(const Study& study, const std::string& warning) {
  const std::vector<Group>& groups = study.groups;
  if (groups.size() == 1) {
    return fmt::format(" for {} of the {} runs", runs_warned(groups[0], warning),
                       groups[0].completed());
  }
  std::vector<std::size_t> rows;
  for (std::size_t row = 1; row <= groups.size(); ++row) {
    if (runs_warned(groups[row - 1], warning) > 0) {
      rows.push_back(row);
    }
  }
  if (rows.size() == 1) {
    return fmt::format(" for the setting in row {} ({})", rows[0],
                       group_label(study, groups[rows[0] - 1]));
  }
  std::vector<std::string> stretches;
  for (std::size_t first = 0, end = 1; first < rows.size(); first = end++) {
    while (end < rows.size() && rows[end] == rows[end - 1] + 1) {
      ++end;
    }
    stretches.push_back(end == first + 1 ? std::to_string(rows[first])
                                         : fmt::format("{} to {}", rows[first], rows[end - 1]));
  }
  return fmt::format(" for the {} settings in rows {}", rows.size(), joined(stretches));
}

std::string ranking_note(const Study& study, const MetricHeadings& headings) {
  if (study.metrics.empty()) {
    return "Not ranked: no run has completed.";
  }
  if (differ_in_tokens(study.differences)) {
    return fmt::format("Not ranked: {}.", tokens_differ);
  }
  const auto lacks_validation = [](const Group& group) {
    return !group.metrics.empty() && !group.metrics.contains("validation.loss");
  };
  if (!study.ranked() && std::ranges::any_of(study.groups, lacks_validation)) {
    return "Not ranked: without a validation split, the training rows would favour the setting "
           "that overfits most. split.validation=0.2 or --folds 5 makes one.";
  }
  if (!study.ranked()) {
    return "Not ranked: there is no metric that the settings measure alike.";
  }
  return fmt::format("Ranked by {}, {} first{}.", metric_heading(headings, study.metric),
                     study.higher_is_better ? "highest" : "lowest",
                     study.metric.starts_with("train.") ? " (measured on the training rows)" : "");
}

std::vector<std::string> ranking_notes(const Study& study, const MetricHeadings& headings) {
  const auto any_group = [&study](auto test) { return std::ranges::any_of(study.groups, test); };
  std::vector<std::string> notes;
  if (any_group([](const Group& group) { return group.statuses().contains("altered"); })) {
    notes.emplace_back("An altered run was resumed to another length than its sweep's.");
  }
  if (study.groups.size() == 1) {
    return notes;
  }
  notes.push_back(ranking_note(study, headings));
  if (any_group([](const Group& group) { return group.p_value.has_value(); })) {
    notes.push_back(
        fmt::format("* the best; ≈ cannot be told from it (Welch's two-sided t-test, p ≥ {}).",
                    significance_level));
  }
  if (any_group([](const Group& group) {
        return group.is_outclassed && group.p_value >= significance_level;
      })) {
    notes.emplace_back("A setting that does not beat the baseline is never level with the best.");
  }
  if (any_group([&study](const Group& group) {
        return group.metrics.contains(study.metric) && group.metrics.at(study.metric).count < 2;
      })) {
    notes.emplace_back("With n = 1, a gap cannot be told from seed noise.");
  }
  if (any_group([&study](const Group& group) {
        return group.metrics.contains(study.metric) &&
               std::ranges::any_of(group.members, &Member::broke);
      })) {
    notes.emplace_back("A setting with a diverged or failed run ranks below those with none.");
  }
  if (!study.measures_alike("loss") && !differ_in_tokens(study.differences)) {
    notes.emplace_back(
        "The settings differ in their loss or data, so their losses cannot be compared.");
  }
  if (study.varies("dataset") || study.varies("split")) {
    notes.emplace_back("The settings differ in their data, so they may be measured on other rows.");
  }
  return notes;
}

void add_halving_notes(const Study& study, const MetricHeadings& headings,
                       std::vector<std::string>& notes) {
  Index trained = 0;
  Index planned = 0;
  bool has_stopped_any = false;
  for (const Group& group : study.groups) {
    for (const Member& member : group.members) {
      trained += member.run ? member.run->info().steps : 0;
      planned += member.trial.steps;
      has_stopped_any = has_stopped_any || member.dropped() || member.status == "paused";
    }
  }
  if (!has_stopped_any) {
    return;
  }
  notes.push_back(fmt::format(
      "A run that halving stopped is in no mean; 'then' is its setting's {} at that step.",
      study.sweep_metric.empty() ? "ranking metric"
                                 : metric_heading(headings, study.sweep_metric)));
  if (!study.folder.empty()) {
    notes.push_back(fmt::format("The runs trained {} of their {} steps.", with_commas(trained),
                                with_commas(planned)));
  }
}

void add_refit_notes(const Study& study, const Member& refit, const MetricHeadings& headings,
                     std::vector<std::string>& notes) {
  if (!refit.completed()) {
    notes.push_back("The refit of the best run is not complete: its status is " + refit.status +
                    '.');
    return;
  }
  const RunInfo& info = refit.run->info();
  std::vector<std::string> figures;
  bool omits_loss = false;
  for (const SplitMetrics& measured : info.metrics) {
    for (const auto& [name, value] :
         measured.split != "train" ? measured.values : Entries<double>()) {
      if (is_rescaled_in_refit(study, name)) {
        omits_loss = true;
      } else {
        figures.push_back(fmt::format(
            "{} {:#.4g}", metric_heading(headings, measured.split + '.' + name), value));
      }
    }
  }
  const char* nothing = omits_loss ? "no metric" : "no held-out rows to measure";
  notes.push_back(
      fmt::format("The best run, refitted with its validation rows for {} steps, has {}.",
                  with_commas(info.steps), figures.empty() ? nothing : one_line(joined(figures))));
  if (omits_loss) {
    notes.emplace_back(
        "Its loss is left out: the target's scale was fitted again, so it has other units.");
  }
  for (const std::string& warning : info.warnings) {
    notes.push_back(fmt::format("Warning for the refit: {}.", one_line(warning)));
  }
}

}  // namespace

StudyWarnings::StudyWarnings(const Study& study, bool names_rows) {
  for (const std::string& warning : gathered(study, &Group::warnings)) {
    const bool is_shared = std::ranges::all_of(study.groups, [&warning](const Group& group) {
      return runs_warned(group, warning) == group.completed();
    });
    if (is_shared) {
      shared_.push_back(warning);
    } else {
      numbered_.push_back(warning);
      holders_.push_back(names_rows ? holders_of(study, warning) : "");
    }
  }
}

std::string StudyWarnings::marks(const Group& group) const {
  std::vector<std::string> marks;
  for (std::size_t i = 0; i < numbered_.size(); ++i) {
    if (const Index runs = runs_warned(group, numbered_[i]); runs > 0) {
      marks.push_back(runs == group.completed()
                          ? fmt::format("[{}]", i + 1)
                          : fmt::format("[{}] in {} of {}", i + 1, runs, group.completed()));
    }
  }
  return joined(marks);
}

std::vector<std::string> StudyWarnings::sentences(const Group* group) const {
  std::vector<std::string> lines;
  lines.reserve(shared_.size() + numbered_.size());
  for (const std::string& warning : shared_) {
    lines.push_back(fmt::format("Warning: {}.", one_line(warning)));
  }
  for (std::size_t i = 0; i < numbered_.size(); ++i) {
    if (group == nullptr || runs_warned(*group, numbered_[i]) > 0) {
      lines.push_back(
          fmt::format("Warning [{}]{}: {}.", i + 1, holders_[i], one_line(numbered_[i])));
    }
  }
  return lines;
}

bool is_rescaled_in_refit(const Study& study, const std::string& figure) {
  const Member* best = study.best_member();
  if (split_key_path(figure).back() != "loss" || best == nullptr || !study.refit) {
    return false;
  }
  const auto keeps_units = [&figure](const TargetEncoding& before, const TargetEncoding& after) {
    return before.scale == after.scale || (figure != "loss" && figure != before.head + ".loss");
  };
  return !std::ranges::equal(run_encoding(*best->run).targets,
                             run_encoding(*study.refit->run).targets, keeps_units);
}

std::vector<std::string> table_notes(const Study& study, std::optional<Index> runs,
                                     const MetricHeadings& headings) {
  std::vector<std::string> notes{fmt::format(
      "Mean ± standard deviation over {}.", runs ? counted(*runs, "run") : "the n completed runs")};
  std::ranges::move(ranking_notes(study, headings), std::back_inserter(notes));
  add_halving_notes(study, headings, notes);
  if (const auto answers = gathered(study, &Group::baseline_answers); answers.size() == 1) {
    notes.push_back("The baseline always answers " + one_line(answers[0]) + '.');
  } else if (!answers.empty()) {
    notes.emplace_back("The baseline always answers the training rows' most common class or mean.");
  }
  if (std::ranges::any_of(study.groups, [](const Group& group) {
        return std::ranges::any_of(group.members, [](const Member& member) {
          return member.completed() && member.run->info().format == 1 &&
                 !member.run->info().baseline;
        });
      })) {
    notes.emplace_back("Runs of format 1 stored no baseline or warnings; evaluate gives them.");
  }
  for (const std::string& remark : gathered(study, &Group::remarks)) {
    notes.push_back(one_line(remark) + '.');
  }
  if (study.refit) {
    add_refit_notes(study, *study.refit, headings, notes);
  }
  return notes;
}

}  // namespace netkiln
