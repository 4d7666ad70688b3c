#include "archive/run_json.hpp"

#include <fmt/format.h>

#include <cmath>

#include "archive/layout.hpp"
#include "support/files.hpp"
#include "support/json.hpp"

namespace netkiln {

using RunJson = nlohmann::ordered_json;

// The library finds these four by their names.

static void to_json(RunJson& json, const RecordedFile& file) {
  json = {{"path", file.path}, {"sha256", file.sha256}};
  if (file.bytes > 0) {
    json["bytes"] = file.bytes;
  }
  if (!file.option.empty()) {
    json["option"] = file.option;
  }
  if (file.files > 0) {
    json["files"] = file.files;
  }
  if (!file.table.empty()) {
    json["table"] = file.table;
  }
}

static void from_json(const RunJson& json, RecordedFile& file) {
  file = {json.value("option", ""),
          json.at("path"),
          json.at("sha256"),
          json.value("bytes", Index{}),
          json.value("files", Index{}),
          json.value("table", "")};
}

static void to_json(RunJson& json, const RecordedBase& base) {
  json = {{"name", base.name}, {"commit", base.commit}, {"files", base.files}};
}

static void from_json(const RunJson& json, RecordedBase& base) {
  base = {json.at("name"), json.at("commit"), {}};
  json.at("files").get_to(base.files);
}

static void to_json(RunJson& json, const Session& session) {
  json = {{"step", session.first_step},
          {"started", session.started},
          {"command", session.command},
          {"threads", session.threads},
          {"processes", session.processes}};
  for (const auto& [name, value] : session.platform) {
    json["platform"][name] = value;
  }
}

static void from_json(const RunJson& json, Session& session) {
  session = {json.at("step"),           json.at("started"), {}, json.at("threads"), {},
             json.value("processes", 1)};
  json.at("command").get_to(session.command);
  for (const auto& entry : json.at("platform").items()) {
    session.platform.emplace_back(entry.key(), entry.value().get<std::string>());
  }
}

namespace {

RunJson provenance_to_json(const Provenance& provenance) {
  RunJson json = provenance.sessions.front();
  json["git"] = nullptr;
  if (!provenance.git_commit.empty()) {
    json["git"] = {{"commit", provenance.git_commit}, {"dirty", provenance.git_dirty}};
  }
  json["data"] = provenance.data;
  json["plugins"] = provenance.plugins;
  json["weights"] = provenance.weights;
  json["bases"] = provenance.bases;
  json["resumes"] = std::vector(provenance.sessions.begin() + 1, provenance.sessions.end());
  return json;
}

Provenance provenance_from_json(const RunJson& json) {
  Provenance provenance;
  json.at("resumes").get_to(provenance.sessions);
  provenance.sessions.insert(provenance.sessions.begin(), json.get<Session>());
  if (const RunJson& git = json.at("git"); !git.is_null()) {
    git.at("commit").get_to(provenance.git_commit);
    git.at("dirty").get_to(provenance.git_dirty);
  }
  json.at("data").get_to(provenance.data);
  json.at("plugins").get_to(provenance.plugins);
  json.at("weights").get_to(provenance.weights);
  json.value("bases", RunJson::array()).get_to(provenance.bases);
  return provenance;
}

RunJson metrics_to_json(const SplitMetrics& measured) {
  RunJson json{{"rows", measured.rows}};
  for (const auto& [name, value] : measured.values) {
    json[name] = value;
  }
  return json;
}

SplitMetrics metrics_from_json(const std::string& split, const RunJson& json) {
  SplitMetrics measured{split, json.at("rows"), {}};
  for (const auto& entry : json.items()) {
    if (entry.key() != "rows") {
      measured.values.emplace_back(entry.key(),
                                   entry.value().is_null() ? NAN : entry.value().get<double>());
    }
  }
  return measured;
}

void read_confusion(const RunJson& json, RunInfo& info) {
  json.at("classes").get_to(info.classes);
  info.classes_head = json.value("head", "");
  const auto fits = [&info](const auto& list) { return list.size() == info.classes.size(); };
  for (SplitMetrics& measured : info.metrics) {
    json.at(measured.split).get_to(measured.confusion);
    if (!fits(measured.confusion) || !std::ranges::all_of(measured.confusion, fits)) {
      throw std::invalid_argument("'confusion' does not fit its classes");
    }
  }
}

RunStatus status_named(const std::string& name) {
  for (int status = 0; status <= static_cast<int>(RunStatus::failed); ++status) {
    if (status_name(static_cast<RunStatus>(status)) == name) {
      return static_cast<RunStatus>(status);
    }
  }
  throw std::invalid_argument("there is no status '" + name + "'");
}

RunInfo info_from_json(const RunJson& json) {
  RunInfo info;
  json.at("format").get_to(info.format);
  json.at("name").get_to(info.name);
  info.status = status_named(json.at("status"));
  info.error = json.value("error", "");
  json.at("steps").get_to(info.steps);
  json.at("planned_steps").get_to(info.planned_steps);
  json.at("steps_per_epoch").get_to(info.steps_per_epoch);
  if (!json.at("saved_step").is_null()) {
    info.saved_step = json.at("saved_step").get<Index>();
  }
  json.at("stopped_early").get_to(info.stopped_early);
  json.at("parameters").get_to(info.parameters);
  for (const auto& entry : json.at("metrics").items()) {
    info.metrics.push_back(metrics_from_json(entry.key(), entry.value()));
  }
  if (json.contains("confusion")) {
    read_confusion(json.at("confusion"), info);
  }
  if (json.contains("baseline")) {
    const RunJson& baseline = json.at("baseline");
    info.baseline = metrics_from_json(baseline.at("split"), baseline.at("metrics"));
    info.baseline_answer = baseline.at("answer");
    const RunJson guesses = baseline.value("guesses", RunJson::object());
    for (const auto& entry : guesses.items()) {
      info.guesses.push_back(metrics_from_json(entry.key(), entry.value()));
    }
  }
  info.remarks = json.value("remarks", info.remarks);
  info.decisions = json.value("decisions", info.decisions);
  info.warnings = json.value("warnings", info.warnings);
  if (json.contains("diagnosis")) {
    const RunJson& found = json.at("diagnosis");
    info.diagnosis = {found.at("layer").is_null() ? "" : found.at("layer").get<std::string>(),
                      found.at("cause"), found.at("remedy")};
  }
  json.at("higher_is_better").get_to(info.higher_is_better);
  json.at("timing").at("train_seconds").get_to(info.train_seconds);
  json.at("timing").at("total_seconds").get_to(info.total_seconds);
  info.provenance = provenance_from_json(json.at("provenance"));
  json.at("fingerprint").get_to(info.fingerprint);
  info.next_config = json.value("next_config", "");
  json.at("files").get_to(info.files);
  for (const auto& [name, hash] : info.files) {
    if (!stays_inside(name)) {
      throw std::invalid_argument("it lists '" + name + "', which is outside the run");
    }
  }
  return info;
}

double to_microseconds(double seconds) { return std::round(seconds * 1e6) / 1e6; }

}  // namespace

void write_run_info(const std::filesystem::path& folder, const RunInfo& info) {
  RunJson json{{"format", info.format}, {"name", info.name}, {"status", status_name(info.status)}};
  if (!info.error.empty()) {
    json["error"] = info.error;
  }
  json["steps"] = info.steps;
  json["planned_steps"] = info.planned_steps;
  json["steps_per_epoch"] = info.steps_per_epoch;
  json["saved_step"] = info.saved_step ? RunJson(*info.saved_step) : RunJson();
  json["stopped_early"] = info.stopped_early;
  json["parameters"] = info.parameters;
  json["metrics"] = RunJson::object();
  for (const SplitMetrics& measured : info.metrics) {
    json["metrics"][measured.split] = metrics_to_json(measured);
  }
  if (info.baseline) {
    json["baseline"] = {{"answer", info.baseline_answer},
                        {"split", info.baseline->split},
                        {"metrics", metrics_to_json(*info.baseline)}};
    for (const SplitMetrics& guess : info.guesses) {
      json["baseline"]["guesses"][guess.split] = metrics_to_json(guess);
    }
  }
  json["remarks"] = info.remarks;
  json["warnings"] = info.warnings;
  if (!info.decisions.empty()) {
    json["decisions"] = info.decisions;
  }
  if (const auto& found = info.diagnosis) {
    json["diagnosis"] = {{"layer", found->layer.empty() ? RunJson() : RunJson(found->layer)},
                         {"cause", found->cause},
                         {"remedy", found->remedy}};
  }
  json["higher_is_better"] = info.higher_is_better;
  json["timing"]["train_seconds"] = to_microseconds(info.train_seconds);
  json["timing"]["total_seconds"] = to_microseconds(info.total_seconds);
  json["provenance"] = provenance_to_json(info.provenance);
  json["fingerprint"] = info.fingerprint;
  if (!info.next_config.empty()) {
    json["next_config"] = info.next_config;
  }
  json["files"] = info.files;
  if (!info.classes.empty()) {
    json["confusion"]["classes"] = info.classes;
    if (!info.classes_head.empty()) {
      json["confusion"]["head"] = info.classes_head;
    }
    for (const SplitMetrics& measured : info.metrics) {
      json["confusion"][measured.split] = measured.confusion;
    }
  }
  write_file(folder / run_file::info,
             json.dump(2, ' ', false, RunJson::error_handler_t::replace) + '\n');
}

RunInfo parse_run_info(std::string_view text, const std::filesystem::path& file) {
  Index format = 0;
  try {
    const auto json = parse_json<RunJson>(text);
    if (json.at("format").get_to(format) <= run_format) {
      return info_from_json(json);
    }
  } catch (const std::exception& error) {
    throw InputError(fmt::format("'{}' is damaged: {}", file.string(), json_cause(error)),
                     "copy the run again");
  }
  throw InputError(fmt::format("'{}' has format {}, which is newer than this netkiln's format {}",
                               file.string(), format, run_format),
                   "read it with a newer version of netkiln");
}

}  // namespace netkiln
