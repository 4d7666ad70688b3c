#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "report/page/html.hpp"
#include "report/page/sections.hpp"
#include "report/table.hpp"
#include "report/table_notes.hpp"
#include "support/messages.hpp"
#include "support/text.hpp"
#include "sweep/ranking.hpp"

namespace netkiln {
namespace {

std::string status_badge(const std::string& status, const std::string& text) {
  const bool broke = status == "diverged" || status == "failed";
  return element("span", text,
                 broke ? "badge broke" : (status == "completed" ? "badge done" : "badge")) +
         ' ';
}

std::string training_text(const RunInfo& info) {
  std::string text = counted(info.steps, "step");
  if (info.steps != info.planned_steps) {
    text += fmt::format(" of {}{}", with_commas(info.planned_steps),
                        info.stopped_early ? ", stopped early," : "");
  }
  text += fmt::format(" in {}; {}.", format_seconds(info.train_seconds),
                      counted(info.parameters, "parameter"));
  if (info.saved_step && *info.saved_step != info.steps) {
    text += fmt::format(" The saved weights are those of step {}.", with_commas(*info.saved_step));
  }
  return text;
}

std::string size_line(const PageSubject& subject) {
  if (subject.is_one_run() && subject.member != nullptr) {
    return status_badge(subject.member->status, subject.member->status) +
           element("span", training_text(subject.member->run->info()));
  }
  std::map<std::string, Index> counts;
  Index runs = 0;
  for (const Group& group : subject.study.groups) {
    for (const Member& member : group.members) {
      ++counts[member.status];
      ++runs;
    }
  }
  std::string html = element("span", counted(runs, "run") + " of " +
                                         counted(std::ssize(subject.study.groups), "setting")) +
                     ' ';
  for (const auto& [status, count] : counts) {
    html += status_badge(status, with_commas(count) + ' ' + status);
  }
  if (const std::optional<Member>& refit = subject.study.refit) {
    html += status_badge(refit->status, "refit " + refit->status);
  }
  return html;
}

/// A loss means least to a reader, so it is shown only for lack of others.
std::vector<std::string> headline_metrics(const Study& study, const Group& group) {
  constexpr std::size_t most = 4;
  std::vector<std::string> splits;
  splits.reserve(group.metrics.size());
  for (const auto& entry : group.metrics) {
    splits.push_back(split_metric(entry.first).first);
  }
  const std::string split = headline_split(splits);
  std::vector<std::string> metrics;
  std::ranges::copy_if(study.metrics, std::back_inserter(metrics), [&](const std::string& metric) {
    return group.metrics.contains(metric) && split_metric(metric).first == split;
  });
  const auto is_loss = [](const std::string& metric) { return metric.ends_with(".loss"); };
  if (!std::ranges::all_of(metrics, is_loss)) {
    std::erase_if(metrics, is_loss);
  }
  metrics.resize(std::min(most, metrics.size()));
  return metrics;
}

std::string card(const std::string& metric, const SampleSummary& figure, const std::string& html) {
  const auto [split, name] = split_metric(metric);
  return wrapped("div", element("span", fmt::format("{} {}", split, name)) +
                            element("b", sample_text(figure)) + html);
}

/// The baselines, and the best run or its refit, which is what the sweep's folder stands for.
std::string beside_card(const Study& study, const std::string& metric) {
  std::string html;
  const auto add = [&html](const std::string& name, double figure) {
    html += element("span", name + ' ' + sample_text({1, figure}));
  };
  if (const Member* best = study.best_member();
      best != nullptr && study.ranked() && study.groups.front().completed() > 1) {
    if (const std::optional<double> own = result_of(*best, metric)) {
      add("its best run", *own);
    }
  }
  if (const auto refitted = study.refit ? result_of(*study.refit, metric) : std::nullopt;
      refitted && !is_rescaled_in_refit(study, split_metric(metric).second)) {
    add("after the refit", *refitted);
  }
  for (const std::string& name : study.baseline_names()) {
    const auto& figures = study.groups.front().baseline_named(name);
    if (const auto figure = figures.find(metric); figure != figures.end()) {
      add(name, figure->second.mean);
    }
  }
  return html;
}

std::string headline_cards(const Study& study) {
  const Group& group = study.groups.front();
  if (group.metrics.empty() || (study.groups.size() > 1 && !study.ranked())) {
    return {};
  }
  std::string cards;
  for (const std::string& metric : headline_metrics(study, group)) {
    cards += card(metric, group.metrics.at(metric), beside_card(study, metric));
  }
  const std::string best = study.groups.size() > 1
                               ? wrapped("p",
                                         element("span", "Best by " + study.metric + ": ") +
                                             setting_element("b", group_label(study, group)),
                                         "winner")
                               : "";
  return best + wrapped("div", cards, "cards");
}

}  // namespace

std::string sample_text(const SampleSummary& sample) {
  const double size = std::abs(sample.mean);
  const int decimals =
      size > 0 ? std::max(3 - static_cast<int>(std::floor(std::log10(size))), 0) : 0;
  const auto text = [&](double number) {
    return size >= 1e7 || decimals > 8 ? fmt::format("{:.3e}", number)
                                       : fmt::format("{:.{}f}", number, decimals);
  };
  return text(sample.mean) + (sample.deviation ? " ± " + text(*sample.deviation) : "");
}

std::string summary_section(const PageSubject& subject) {
  std::string html = wrapped("p", size_line(subject), "size") + headline_cards(subject.study);
  for (const std::string& warning :
       StudyWarnings(subject.study, true).sentences(&subject.study.groups.front())) {
    html += element("p", warning, "warning");
  }
  for (const std::string& fault : subject.faults) {
    html += element("p", sentence(fault), "warning");
  }
  return html + '\n';
}

}  // namespace netkiln
