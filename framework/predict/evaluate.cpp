#include "predict/evaluate.hpp"

#include <fmt/format.h>

#include <netkiln/host.hpp>
#include <nlohmann/json.hpp>

#include "archive/find_data.hpp"
#include "archive/records.hpp"
#include "archive/restore.hpp"
#include "data/sources/row_source.hpp"
#include "judge/baseline.hpp"
#include "judge/decision_choice.hpp"
#include "judge/exact_answers.hpp"
#include "judge/intervals.hpp"
#include "predict/class_report.hpp"
#include "predict/repeated_rows.hpp"
#include "predict/worst_series.hpp"
#include "support/hash.hpp"
#include "support/messages.hpp"
#include "support/text.hpp"

namespace netkiln {
namespace {

struct MeasuredRows {
  std::string name;
  std::shared_ptr<const Split> rows;
  /// Those that the baseline is taken from.
  std::shared_ptr<const Split> known;
};

MeasuredRows choose_split(const PreparedData& data, const std::string& name) {
  std::vector<std::string> present;
  for (const auto& [own, split] : data.splits) {
    const bool is_last =
        own == (data.find("test") != nullptr
                    ? "test"
                    : (data.find("validation") != nullptr ? "validation" : "train"));
    if (name.empty() ? is_last : name == own) {
      for (const Diagnostic& warning : data.warnings) {
        if (warning.option == own) {
          warn(warning.message + (data.find(own + "_unseen") != nullptr
                                      ? "; --split " + own + "_unseen measures the others"
                                      : ""));
        }
      }
      return {"the " + own + " split", split, data.splits.front().second};
    }
    present.insert(present.begin(), own);
  }
  throw InputError("this run has no split " + in_quotes(name), suggest(name, present));
}

/// Nothing if the run's data is not at hand.
std::optional<RepeatedRows> find_trained_rows(const Run& run, const Experiment& experiment,
                                              const Network& network, const Split& rows,
                                              const std::filesystem::path& data_folder) {
  try {
    for (std::size_t i = 0; i < run.info().provenance.data.size(); ++i) {
      find_data(run, i, data_folder).require();
    }
    return RepeatedRows::find(network, run_data(run, experiment, data_folder).train(), rows);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

void tell_of_trained_rows(const std::optional<RepeatedRows>& found, const MeasuredRows& rows,
                          bool is_runs_file) {
  const std::string remedy = "leave out --input to measure the rows that were held out";
  if (found && (found->is_beyond_chance || (is_runs_file && found->count > 0))) {
    warn(fmt::format(
        "the model was trained on {} of the {} of {}, so the figures are too good\n  "
        "take those out, or {}",
        with_commas(found->count), counted(rows.rows->rows(), "row"), rows.name, remedy));
  } else if (found && found->count > 0) {
    note(fmt::format("{} of the {} equal a training row, which is no more than chance gives",
                     with_commas(found->count), counted(rows.rows->rows(), "row")));
  } else if (!found && is_runs_file) {
    warn("the model was trained on rows of this very file, so the figures are too good; " + remedy);
  } else if (!found) {
    note(
        "these rows were not compared with the training rows, which are too many or not at hand; "
        "--data says where those are");
  }
}

MeasuredRows read_measured_rows(const Run& run, const Experiment& experiment,
                                const Predictor& predictor, const EvaluateRequest& request) {
  const InputFile& input = request.input;
  NewRowEncoder encoder(predictor, true);
  std::shared_ptr<const Split> rows;
  read_new_rows(predictor, input, true, false,
                [&](const RawRows& raw) { rows = encoder.encode(raw, true).split; });
  if (!rows) {
    throw file_error(input.path, 0, "there are no rows to measure");
  }
  std::ranges::for_each(encoder.warnings(), warn);
  const std::vector<RecordedFile>& data = run.info().provenance.data;
  MeasuredRows measured{input.path == "-" ? "standard input" : input.path, rows, rows};
  tell_of_trained_rows(
      find_trained_rows(run, experiment, predictor.network, *rows, request.data_folder), measured,
      !data.empty() && input.path != "-" && !input.path.ends_with(".npz") &&
          data[0].sha256 == sha256_of_path(input.path));
  return measured;
}

std::string figure_table(const Network& network, const Measurement& model,
                         std::vector<Baseline>& baselines) {
  std::vector<std::vector<std::string>> lines{{"", "model"}};
  for (const auto& [name, value] : model.values) {
    lines.push_back({name, fmt::format("{:.6g}", value)});
  }
  std::string answers;
  for (Baseline& baseline : baselines) {
    lines[0].push_back(baseline.name());
    const Measurement figures = baseline.take();
    for (std::size_t i = 0; i < figures.values.size(); ++i) {
      lines[i + 1].push_back(fmt::format("{:.6g}", figures.values[i].second));
    }
    if (!baseline.description().empty()) {
      answers += fmt::format("{}{} always answers {}\n", answers.empty() ? "the " : "",
                             baseline.name(), baseline.description());
    }
  }
  std::string text = format_table(lines, std::string(lines[0].size(), 'l')) + answers;
  for (const auto& lines : {describe_positive_classes(network), describe_decisions(network)}) {
    for (const std::string& line : lines) {
      text += line + '\n';
    }
  }
  return text;
}

std::string measurement_json(const Network& network, const Measurement& measurement, Index tokens,
                             const Entries<Entries<double>>& worst) {
  nlohmann::ordered_json json{{"rows", measurement.rows}};
  if (tokens > 0) {
    json["tokens"] = tokens;
  }
  for (const auto& [name, value] : measurement.values) {
    json[name] = stored_figure(value);
  }
  for (const Head& head : network.heads) {
    if (const auto& threshold = head.decision.threshold) {
      json.emplace(headed_name(head.name(), "threshold"), stored_figure(*threshold));
    }
  }
  for (const auto& [series, figures] : worst) {
    json["worst"].push_back({{"series", series}});
    for (const auto& [name, value] : figures) {
      json["worst"].back()[name] = stored_figure(value);
    }
  }
  return json.dump(-1, ' ', false, nlohmann::ordered_json::error_handler_t::replace) + '\n';
}

}  // namespace

std::string evaluate(const EvaluateRequest& request) {
  const InputFile& input = request.input;
  if (!request.split.empty() && !input.path.empty()) {
    throw InputError("--split and --input each choose the rows", "give one of the two");
  }
  if (input.path.empty() && (!input.settings.empty() || !input.targets.empty())) {
    throw InputError("--targets and settings describe a file to read", "add --input FILE");
  }
  const Run run(request.run);
  const Experiment experiment = run_experiment(run, request.loading);
  Predictor predictor = Predictor::of(run, experiment, true);
  predictor.network.model.fold_batch_norms();
  set_thresholds(predictor.network, request.thresholds);
  const Network& network = predictor.network;
  const MeasuredRows rows =
      input.path.empty()
          ? choose_split(run_data(run, experiment, request.data_folder), request.split)
          : read_measured_rows(run, experiment, predictor, request);
  std::vector<Baseline> baselines = baselines_of(network, *rows.known, *rows.rows);
  const bool has_tokens = answers_each_token(network) && network.heads[0].target_width() > 0;
  std::vector<ClassReport> classes;
  for (const Head& head : network.heads) {
    classes.emplace_back(
        head.target.shifts.empty() ? head.target.targets.classes : std::vector<std::string>(),
        has_tokens ? "tokens" : "rows");
  }
  Index tokens = 0;
  std::optional<SeriesErrors> series;
  if (request.worst) {
    series.emplace(network, *rows.rows);
  }
  ExactAnswers exact(network, *rows.rows);
  Measurement measurement = Evaluator(network).measure(*rows.rows, [&](const Answers& answers) {
    exact.add(answers);
    if (series) {
      series->add(answers);
    }
    std::ranges::for_each(baselines, [&answers](Baseline& each) { each.add(answers); });
    for_real_rows(has_tokens ? answers.heads[0].targets : ConstTensor(), true,
                  [&tokens](Index /*first*/, Index count) { tokens += count; });
    for (std::size_t head = 0; head < classes.size(); ++head) {
      classes[head].add(answers.heads[head]);
    }
  });
  measurement = exact.applied_to(std::move(measurement));
  for (const Baseline& baseline : baselines) {
    std::ranges::for_each(baseline.warnings(rows.name == "the train split"), warn);
  }
  if (request.as_json) {
    return measurement_json(
        network, measurement, tokens,
        series ? series->worst(request.worst.value_or(0)) : Entries<Entries<double>>());
  }
  std::string text =
      fmt::format("{} of {}\n\n{}",
                  has_tokens ? counted(tokens, "token")
                             : counted(measurement.rows, source_of(network.encoding).row_word()),
                  rows.name, figure_table(network, measurement, baselines));
  text += rows.rows->has_weights() ? describe_row_weights(network) + '\n' : "";
  for (const std::string& line : describe_coverage(network, measurement.values, rows.name)) {
    text += line + '\n';
  }
  text += series ? series->text(request.worst.value_or(0)) : "";
  for (std::size_t head = 0; head < classes.size(); ++head) {
    const std::string& name = network.heads[head].name();
    const std::string report = classes[head].text();
    text += (name.empty() || report.empty() ? "" : "\nthe head " + in_quotes(name) + ':') + report;
  }
  return text;
}

}  // namespace netkiln
