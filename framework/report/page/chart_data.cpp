#include "report/page/chart_data.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "report/escape.hpp"
#include "report/layer_curves.hpp"
#include "report/page/effects.hpp"
#include "report/table.hpp"
#include "sweep/halving.hpp"
#include "sweep/ranking.hpp"
#include "train/layer_log.hpp"

namespace netkiln {
namespace {

using PageJson = nlohmann::ordered_json;
using CurvesByMetric = std::map<std::string, std::vector<CurvePoint>>;

PageJson or_null(const std::optional<double>& number) {
  return number ? PageJson(*number) : PageJson();
}

/// Keeps a page within some megabytes, however many runs and lines there are.
std::size_t points_a_curve(std::size_t curves) {
  constexpr std::size_t points_a_page = 300'000;
  return std::clamp<std::size_t>(points_a_page / std::max<std::size_t>(curves, 1), 20, 1000);
}

/// By step, in one pass however many metrics there are.
CurvesByMetric curves_of(std::span<const Record> records) {
  CurvesByMetric curves;
  for (const Record& record : records) {
    for (const auto& [name, value] : record.values) {
      if (std::isfinite(value)) {
        curves[record.split + '.' + name].push_back({static_cast<double>(record.step), value});
      }
    }
  }
  return curves;
}

PageJson points_json(const std::vector<CurvePoint>& points, std::size_t most) {
  PageJson json = PageJson::array();
  for (const CurvePoint& point : thinned(points, most)) {
    json.push_back({static_cast<Index>(point.x), point.y});
  }
  return json;
}

class ChartData {
 public:
  ChartData(const PageSubject& subject, const RunExamples* examples)
      : subject_(subject), examples_(examples) {
    for (const auto& group : subject.history.records) {
      std::ranges::transform(group, std::back_inserter(curves_.emplace_back()), curves_of);
      runs_ += group.size();
    }
    std::ranges::copy_if(subject.history.metrics, std::back_inserter(metrics_),
                         [this](const std::string& metric) {
                           const auto [split, name] = split_logged(metric);
                           return split != layers_split && name != subject_.repeated_loss &&
                                  (metric != "train.learning_rate" || has_schedule());
                         });
    if (study_.ranked() && !study_.keys.empty()) {
      standings_ = standings_of(study_);
    }
  }

  PageJson json() const {
    PageJson json{{"x_label", subject_.history.x_label()},
                  {"all_broke", all_broke(study_.groups)},
                  {"metrics", PageJson::array()}};
    for (const unsigned colour : chart_palette) {
      json["palette"].push_back(fmt::format("#{:06x}", colour));
    }
    std::ranges::transform(metrics_, std::back_inserter(json["metrics"]),
                           [this](auto& metric) { return metric_json(metric); });
    for (std::size_t group = 0; group < study_.groups.size(); ++group) {
      const auto mean = study_.groups[group].metrics.find(study_.metric);
      PageJson entry{
          {"label", group_label(study_, study_.groups[group])},
          {"mean",
           mean != study_.groups[group].metrics.end() ? PageJson(mean->second.mean) : PageJson()}};
      for (std::size_t index = 0; index < curves_[group].size(); ++index) {
        entry["runs"].push_back(run_json(group, index));
      }
      json["groups"].push_back(std::move(entry));
    }
    json["ranking"] = standings_.empty() ? PageJson() : ranking_json();
    json["layers"] = layers_json();
    for (const HeadFigures& head : subject_.figures.heads) {
      json["heads"].push_back(head_json(head));
    }
    json["halving"] = halving_json();
    return json;
  }

 private:
  PageJson head_json(const HeadFigures& head) const {
    PageJson json{{"values", PageJson::array()},
                  {"forecasts", PageJson::array()},
                  {"horizon", head.horizon},
                  {"error_name", head.scaled_errors_ahead.empty() ? "RMSE" : "MASE"},
                  {"errors_ahead", head.scaled_errors_ahead.empty() ? head.errors_ahead
                                                                    : head.scaled_errors_ahead}};
    for (const ValueFigure& values : head.values) {
      json["values"].push_back(
          {{"name", values.name}, {"truth", values.truth}, {"prediction", values.prediction}});
    }
    for (const ForecastFigure& forecast : head.forecasts) {
      const ForecastContext context =
          examples_ != nullptr ? examples_->context(forecast) : ForecastContext();
      json["forecasts"].push_back({{"name", forecast.name},
                                   {"truth", forecast.truth},
                                   {"prediction", forecast.prediction},
                                   {"intervals", forecast.intervals},
                                   {"series", context.series},
                                   {"past", context.past},
                                   {"first_row", context.first_row},
                                   {"times", context.times}});
    }
    return json;
  }

  /// For each setting, its step and figure in each round that it got through, and how many did.
  PageJson halving_json() const {
    if (standings_.empty() || study_.folder.empty() || !is_validation_metric(study_.metric) ||
        std::ranges::none_of(study_.groups, &Group::dropped)) {
      return {};
    }
    std::vector<Index> rounds;
    PageJson settings = PageJson::array();
    for (const Group& group : study_.groups) {
      PageJson& figures = settings.emplace_back(PageJson::array());
      for (std::size_t rung = 0; group.standing && rung <= group.standing->rung; ++rung) {
        const Standing standing = standing_at(group, rung, study_.metric).value_or(Standing());
        figures.push_back({standing.step, standing.value});
      }
      const Trial& trial = group.members.front().trial;
      if (const auto end = group.metrics.find(study_.metric);
          end != group.metrics.end() && !group.dropped() && !figures.empty() &&
          figures.size() == trial.rungs.size()) {
        figures.push_back({trial.steps, end->second.mean});
      }
      rounds.resize(std::max(rounds.size(), trial.rungs.size() + 1));
      for (std::size_t round = 0; round < figures.size(); ++round) {
        ++rounds[round];
      }
    }
    return {{"rounds", rounds}, {"settings", settings}};
  }

  bool has_schedule() const {
    for (const auto& group : curves_) {
      for (const CurvesByMetric& run : group) {
        const auto rates = run.find("train.learning_rate");
        if (rates != run.end() &&
            std::ranges::adjacent_find(rates->second, std::not_equal_to(), &CurvePoint::y) !=
                rates->second.end()) {
          return true;
        }
      }
    }
    return false;
  }

  PageJson metric_json(const std::string& metric) const {
    const auto [split, name] = split_logged(metric);
    std::string label = name == "learning_rate" ? "learning rate" : name;
    for (const auto& [head, how] : subject_.scaled_heads) {
      label += name == headed_name(head, "loss") ? " (" + how + " units)" : "";
    }
    return {{"key", metric},
            {"split", split},
            {"name", name},
            {"label", label},
            {"baseline", or_null(shared_baseline_of(study_, name))}};
  }

  PageJson run_json(std::size_t group, std::size_t index) const {
    const Member& member = study_.groups[group].members[index];
    PageJson run{{"label", member.label()},
                 {"status", member.status},
                 {"broke", member.broke()},
                 {"curves", PageJson::object()}};
    if (member.run) {
      const RunInfo& info = member.run->info();
      run["steps"] = info.steps;
      run["steps_per_epoch"] = info.steps_per_epoch;
      run["saved_step"] = info.saved_step && *info.saved_step != info.steps
                              ? PageJson(*info.saved_step)
                              : PageJson();
    }
    if (!standings_.empty()) {
      constexpr std::array kinds{"result", "off scale", "dropped", "diverged", "none"};
      run["standing"] = kinds.at(static_cast<std::size_t>(standings_[group][index].kind));
      run["result"] = or_null(standings_[group][index].value);
    }
    for (const std::string& metric : metrics_) {
      if (const auto curve = curves_[group][index].find(metric);
          curve != curves_[group][index].end()) {
        run["curves"][metric] = points_json(curve->second, points_a_curve(runs_ * metrics_.size()));
      }
    }
    return run;
  }

  PageJson ranking_json() const {
    PageJson json = metric_json(study_.metric);
    json["higher_is_better"] = study_.higher_is_better;
    for (const Effect& effect : effects_of(study_, standings_)) {
      json["effects"].push_back({{"key", effect.key},
                                 {"scale", effect.scale},
                                 {"labels", effect.labels},
                                 {"positions", effect.positions},
                                 {"share", or_null(effect.share)}});
    }
    return json;
  }

  /// The runs that logged their layers: the one whose model is shown, then a run of each setting,
  /// by preference one that went wrong.
  std::vector<std::pair<std::size_t, std::size_t>> runs_with_layers() const {
    constexpr std::size_t most_runs = 24;
    std::vector<std::pair<std::size_t, std::size_t>> runs;
    for (std::size_t group = 0; group < curves_.size(); ++group) {
      const std::vector<Member>& members = study_.groups[group].members;
      const auto merit = [this](const Member& member) {
        return std::pair(&member == study_.best_member(),
                         member.run && member.run->info().diagnosis);
      };
      const std::size_t index = std::ranges::max_element(members, {}, merit) - members.begin();
      if (std::ranges::count(subject_.history.records[group][index], layers_split, &Record::split) >
          0) {
        runs.emplace_back(group, index);
      }
    }
    // The best and the worst tell most.
    if (runs.size() > most_runs) {
      runs.erase(runs.begin() + most_runs / 2, runs.end() - most_runs / 2);
    }
    return runs;
  }

  PageJson layers_json() const {
    const auto runs = runs_with_layers();
    const std::size_t most = points_a_curve(runs.size() * subject_.history.metrics.size());
    PageJson json = PageJson::array();
    for (const auto& [group, index] : runs) {
      PageJson figures;
      for (const char* figure : layer_figures) {
        PageJson curves = PageJson::array();
        for (const std::string& metric : layer_metrics(subject_.history.metrics, figure)) {
          if (const auto curve = curves_[group][index].find(metric);
              curve != curves_[group][index].end()) {
            curves.push_back(
                {{"layer", layer_of(metric)}, {"points", points_json(curve->second, most)}});
          }
        }
        figures.push_back(
            {{"name", figure}, {"label", layer_figure_label(figure)}, {"curves", curves}});
      }
      json.push_back({{"group", group}, {"run", index}, {"figures", figures}});
    }
    return json;
  }

  const PageSubject& subject_;
  const RunExamples* examples_;
  const Study& study_ = subject_.study;
  /// By group and then by member.
  std::vector<std::vector<CurvesByMetric>> curves_;
  Standings standings_;
  std::size_t runs_ = 0;
  std::vector<std::string> metrics_;
};

}  // namespace

std::string chart_data(const PageSubject& subject, const RunExamples* examples) {
  return escape_script_json(
      ChartData(subject, examples).json().dump(-1, ' ', false, PageJson::error_handler_t::replace));
}

}  // namespace netkiln
