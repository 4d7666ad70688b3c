#include "sweep/sweep_json.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "support/file_lock.hpp"
#include "support/files.hpp"
#include "support/json.hpp"
#include "sweep/halving.hpp"
#include "sweep/ranking.hpp"
#include "sweep/settings.hpp"

namespace netkiln {
namespace {

using SweepJson = nlohmann::ordered_json;

constexpr int sweep_format = 1;

/// `007` is more likely a name than a number, and reads the same as text.
bool looks_like_number(const std::string& text) {
  const auto digit = [&text](std::size_t at) {
    return at < text.size() && std::isdigit(static_cast<unsigned char>(text[at])) != 0;
  };
  return text.find_first_not_of("0123456789+-._eE") == std::string::npos &&
         !(text.starts_with('0') && digit(1));
}

SweepJson json_of_scalar(const Value& value) {
  if (value.kind == Value::Kind::text || value.kind == Value::Kind::path) {
    return value.text;
  }
  if (value.text == "true" || value.text == "True" || value.text == "false" ||
      value.text == "False") {
    return value.boolean();
  }
  try {
    if (looks_like_number(value.text)) {
      const double number = value.number();
      const bool whole = number == std::floor(number) && std::abs(number) < 0x1p53;
      return whole ? SweepJson(value.integer()) : SweepJson(number);
    }
  } catch (const InputError&) {
    // It is text after all, such as 1.2.3.
  }
  return value.text;
}

SweepJson json_of_value(const Value& value) {
  if (value.is_scalar()) {
    return json_of_scalar(value);
  }
  SweepJson json = value.is_null()  ? SweepJson()
                   : value.is_map() ? SweepJson::object()
                                    : SweepJson::array();
  for (const Value& item : value.items) {
    (value.is_map() ? json[item.key] : json.emplace_back()) = json_of_value(item);
  }
  return json;
}

Value value_of_json(const SweepJson& json) {
  if (json.is_structured()) {
    Value value = json.is_object() ? Value::map() : Value::list();
    for (const auto& entry : json.items()) {
      value.items.push_back(value_of_json(entry.value()));
      value.items.back().key = json.is_object() ? entry.key() : "";
    }
    return value;
  }
  if (json.is_number_integer()) {
    return Value::of_integer(json.get<Index>());
  }
  if (json.is_number()) {
    return {.kind = Value::Kind::number, .text = fmt::format("{}", json.get<double>())};
  }
  if (json.is_boolean()) {
    return Value::of_boolean(json.get<bool>());
  }
  return json.is_null() ? Value() : Value::of_text(json.get<std::string>());
}

template <class Number>
SweepJson number_or_null(const std::optional<Number>& number) {
  return number ? SweepJson(*number) : SweepJson();
}

SweepJson json_of_summaries(const Study& study,
                            const std::map<std::string, SampleSummary>& summaries) {
  SweepJson metrics = SweepJson::object();
  for (const std::string& metric : study.metrics) {
    if (const auto entry = summaries.find(metric); entry != summaries.end()) {
      const auto [split, name] = split_metric(metric);
      metrics[split][name] = {{"mean", entry->second.mean},
                              {"std", number_or_null(entry->second.deviation)},
                              {"n", entry->second.count}};
    }
  }
  return metrics;
}

std::string run_path(const Study& study, const Member& member) {
  return study.folder.empty() ? member.path : member.path.lexically_relative(study.folder);
}

SweepJson json_of_refit(const Study& study, const Member& refit) {
  SweepJson json{
      {"run", run_path(study, refit)}, {"status", refit.status}, {"metrics", SweepJson::object()}};
  if (refit.completed()) {
    for (const SplitMetrics& measured : refit.run->info().metrics) {
      for (const auto& [name, value] : measured.values) {
        json["metrics"][measured.split][name] = value;
      }
    }
  }
  return json;
}

SweepJson json_of_group(const Study& study, const Group& group) {
  SweepJson runs = SweepJson::array();
  for (const Member& member : group.members) {
    if (member.run) {
      runs.push_back(run_path(study, member));
    }
  }
  return {{"parameters", json_of_value(group.parameters)},
          {"runs", runs},
          {"status", group.statuses()},
          {"metrics", json_of_summaries(study, group.metrics)},
          {"baseline", json_of_summaries(study, group.baseline)},
          {"warnings", group.warnings},
          {"dropped", group.dropped() ? SweepJson{{"step", group.standing->step},
                                                  {"value", group.standing->value}}
                                      : SweepJson()},
          {"p_value", number_or_null(group.p_value)},
          {"tied_with_best", group.tied()}};
}

SweepJson json_of_study(const Study& study) {
  SweepJson json{{"format", sweep_format},
                 {"name", study.name},
                 {"metric", study.metric.empty() ? SweepJson() : SweepJson(study.metric)},
                 {"test", {{"name", "Welch's two-sided t-test"}, {"level", significance_level}}},
                 {"groups", SweepJson::array()}};
  for (const Group& group : study.groups) {
    json["groups"].push_back(json_of_group(study, group));
  }
  const Member* best = study.ranked() || study.groups.size() == 1 ? study.best_member() : nullptr;
  json["finished"] = study.unsettled() == 0;
  json["best"] = best != nullptr ? SweepJson(run_path(study, *best)) : SweepJson();
  json["refit"] = study.refit ? json_of_refit(study, *study.refit) : SweepJson();
  return json;
}

std::string sweep_json_text(const SweepJson& json) {
  return json.dump(2, ' ', false, SweepJson::error_handler_t::replace) + '\n';
}

Trial trial_of_json(const SweepJson& json) {
  Trial trial{json.at("name"), value_of_json(json.at("parameters")), json.at("seed")};
  json.at("steps").get_to(trial.steps);
  trial.rungs = json.value("rungs", trial.rungs);
  if (!json.at("fold").is_null()) {
    trial.fold = json.at("fold").get<Index>();
  }
  if (!is_trial_name(trial.name) || !trial.parameters.is_map() ||
      !std::ranges::is_sorted(trial.rungs) ||
      (!trial.rungs.empty() && (trial.rungs.front() < 1 || trial.rungs.back() > trial.steps))) {
    throw std::invalid_argument("'" + trial.name.substr(0, 100) + "' is not a trial");
  }
  return trial;
}

}  // namespace

SweepRecord read_sweep(const SweepFolder& folder) {
  const std::string text = read_file(folder.record());
  try {
    const auto json = parse_json<SweepJson>(text);
    if (json.at("format") != sweep_format || json.at("trials").empty()) {
      throw std::invalid_argument("it is of another format, or has no trials");
    }
    const SweepJson& metric = json.at("metric");
    SweepRecord record{json.at("name"), metric.is_null() ? "" : metric.get<std::string>(),
                       json.at("command"), json.at("source")};
    for (const SweepJson& trial : json.at("trials")) {
      const std::size_t rungs = record.trials.emplace_back(trial_of_json(trial)).rungs.size();
      if (rungs != 0 && (rungs != record.trials.front().rungs.size() || rungs > most_rungs)) {
        throw std::invalid_argument("its trials do not have the same number of rungs");
      }
    }
    record.differences = json.value("differences", differing_keys(record.trials));
    record.refit = json.value("wants_refit", false);
    return record;
  } catch (const std::exception& error) {
    throw InputError(
        "cannot read " + folder.stored(folder.record()).path.string() + ": " + json_cause(error),
        "delete it and give the sweep's command again; finished runs are kept");
  }
}

Study write_sweep(const SweepFolder& folder, const SweepRecord* record) {
  // Tasks on a cluster end at any time, and the last one to write must have seen them all.
  const FileLock lock = FileLock::wait_for(folder.trials() / "record.lock");
  const SweepRecord current = record != nullptr ? *record : read_sweep(folder);
  Study study = study_of_sweep(folder, current);
  SweepJson json = json_of_study(study);
  json["command"] = current.command;
  json["source"] = current.source;
  json["wants_refit"] = current.refit;
  json["differences"] = current.differences;
  for (const Trial& trial : current.trials) {
    json["trials"].push_back({{"name", trial.name},
                              {"parameters", json_of_value(trial.parameters)},
                              {"seed", trial.seed},
                              {"fold", number_or_null(trial.fold)},
                              {"steps", trial.steps}});
    if (!trial.rungs.empty()) {
      json["trials"].back()["rungs"] = trial.rungs;
    }
  }
  write_file(folder.record(), sweep_json_text(json));
  return study;
}

bool record_holds(const SweepFolder& folder, const Study& study) {
  const auto stored = parse_json<nlohmann::json>(read_file(folder.record()));
  const auto now = nlohmann::json::parse(study_json(study));
  const nlohmann::json groups = stored.value("groups", nlohmann::json());
  bool holds = groups.is_array() && groups.size() == now["groups"].size();
  for (std::size_t i = 0; i < groups.size() && groups.is_array(); ++i) {
    if (!groups[i].contains("status")) {
      return false;
    }
    for (const auto& status : groups[i]["status"].items()) {
      if (!is_final_status(status.key())) {
        return true;
      }
    }
    for (const char* key : {"parameters", "runs", "status", "metrics", "dropped"}) {
      holds = holds && groups[i].value(key, nlohmann::json()) == now["groups"][i][key];
    }
  }
  const nlohmann::json refit = stored.value("refit", nlohmann::json());
  return holds &&
         (!refit.contains("status") || refit["status"] != "completed" || refit == now["refit"]);
}

std::string study_json(const Study& study) { return sweep_json_text(json_of_study(study)); }

std::string tree_json(const Value& tree) { return json_of_value(tree).dump(); }

Value typed_value(const Value& value) { return value_of_json(json_of_value(value)); }

}  // namespace netkiln
