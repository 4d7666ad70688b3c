#include "predict/predict.hpp"

#include <fmt/format.h>

#include <iostream>

#include "archive/experiment_file.hpp"
#include "archive/restore.hpp"
#include "data/sources/dialogue.hpp"
#include "formats/byte_stream.hpp"
#include "formats/spelling.hpp"
#include "judge/decision_choice.hpp"
#include "support/console.hpp"
#include "support/descriptor.hpp"
#include "support/messages.hpp"
#include "train/formula_loss.hpp"

namespace netkiln {
namespace {

namespace fs = std::filesystem;

std::string ending_of(const PredictRequest& request) {
  return folded(fs::path(request.out).extension().string());
}

/// A layer's output and a loss belong to a whole row, and not to a token or a date.
bool gives_only_predictions(const PredictRequest& request) {
  return request.layer.empty() && !request.with_losses;
}

bool draws_forecast(const PredictRequest& request, const Network& network) {
  const std::string ending = ending_of(request);
  return request.forecast_chart && network.encoding.forecast && gives_only_predictions(request) &&
         (ending == ".svg" || ending == ".png" || ending == ".pdf");
}

std::unique_ptr<AnswerWriter> writer_for(const PredictRequest& request, const Predictor& predictor,
                                         const AnswerTable& table) {
  const std::string ending = ending_of(request);
  if ((ending == ".npy" || ending == ".png") && is_dialogue(predictor.network.encoding) &&
      request.layer.empty()) {
    throw InputError("this model's answers are texts", "give --out a name that ends in .csv");
  }
  if (ending == ".npy" || ending == ".png") {
    return ending == ".npy" ? npy_writer(table) : png_writer(predictor, table);
  }
  for (const char* other :
       {".npz", ".jpg",  ".jpeg",        ".tif",     ".tiff",    ".bmp",   ".webp",
        ".gif", ".svg",  ".pdf",         ".html",    ".json",    ".jsonl", ".tsv",
        ".xls", ".xlsx", ".ods",         ".parquet", ".feather", ".h5",    ".pkl",
        ".pt",  ".mat",  ".safetensors", ".onnx",    ".yaml",    ".gz",    ".zip"}) {
    if (ending == other) {
      throw InputError(fmt::format("predict cannot write {} files", ending),
                       "give --out a name that ends in .csv, .npy or .png");
    }
  }
  const Network& network = predictor.network;
  return gives_only_predictions(request) ? table_writer(network, table)
                                         : row_writer(network, table);
}

/// Only earlier answers are replaced, so that a slip cannot destroy data.
void require_replaceable(const PredictRequest& request, const AnswerWriter& writer) {
  std::error_code absent;
  if (fs::is_regular_file(request.out, absent) && fs::file_size(request.out) > 0 &&
      (fs::equivalent(request.out, request.input.path, absent) ||
       !writer.wrote(FileStream(request.out).read_up_to(1 << 16)))) {
    throw InputError(fmt::format("'{}' exists, and does not hold earlier predictions", request.out),
                     "give --out another name, or delete the file");
  }
}

/// Returns how many rows there were.
Index write_answers(const Predictor& predictor, const PredictRequest& request, AnswerTable& table,
                    AnswerWriter& writer, const AnswerWriter::Sink& write) {
  Evaluator evaluator(predictor.network);
  evaluator.hold_weights();
  NewRowEncoder encoder(predictor, request.with_losses);
  Index count = 0;
  const auto answer = [&](const RawRows& raw) {
    const NewSplit rows = encoder.encode(raw);
    count += rows.split->rows();
    if (writer.runs_model()) {
      writer.add(rows, 0, rows.split->rows(), write);
      return;
    }
    evaluator.predict(
        *rows.split,
        [&](const Answers& answers) {
          table.fill(answers);
          writer.add(rows, answers.first_row, answers.rows, write);
        },
        request.with_losses);
  };
  if (request.feed.empty()) {
    read_new_rows(predictor, request.input, request.with_losses, true, answer);
  } else {
    answer(read_feed(predictor, request.feed, request.with_losses));
  }
  if (count == 0) {
    throw file_error(request.input.path, 0, "there are no rows to predict");
  }
  writer.finish(write);
  std::ranges::for_each(encoder.warnings(), warn);
  return count;
}

void predict_with(Predictor predictor, const PredictRequest& request) {
  Network& network = predictor.network;
  if (request.with_losses && !network.heads[0].loss) {
    throw InputError("--loss needs a model that has a loss", "give a trained run");
  }
  for (const Head& head : network.heads) {
    if (request.with_losses && wanted_loss(head) && !head.loss_model) {
      throw InputError("--loss cannot compute a formula that reads other layers than its output",
                       "'netkiln evaluate' gives its mean");
    }
  }
  set_thresholds(network, request.thresholds);
  AnswerTable table(network, request.layer.empty() ? -1 : network.model.watch(request.layer),
                    request.with_losses);
  network.model.fold_batch_norms();
  if (!request.with_losses) {
    predictor.needed = network.inputs_behind(table.outputs());
  }
  if (draws_forecast(request, network)) {
    write_answers(predictor, request, table, *request.forecast_chart(network, table, request.out),
                  {});
    return;
  }
  const std::unique_ptr<AnswerWriter> writer = writer_for(request, predictor, table);
  if (request.out.empty()) {
    const bool is_terminal = terminal_columns(1) > 0;
    write_answers(predictor, request, table, *writer, [is_terminal](std::string_view text) {
      is_terminal ? std::cout << printable(text) : std::cout << text;
    });
    return;
  }
  require_replaceable(request, *writer);
  Index rows = 0;
  replace_file(request.out, [&](OutputFile& file) {
    rows = write_answers(predictor, request, table, *writer,
                         [&file](std::string_view bytes) { file.write(bytes); });
  });
  note(fmt::format(
      "wrote {} to {}",
      answers_each_token(network) ? "a prediction for each token" : counted(rows, "prediction"),
      request.out));
}

}  // namespace

void predict(const PredictRequest& given) {
  if (given.feed.empty() == given.input.path.empty()) {
    throw InputError("predict needs either --input FILE or --feed NAME=VALUE",
                     "give one of the two");
  }
  if (!given.input.targets.empty() && (!given.with_losses || given.input.path.empty())) {
    throw InputError("--targets gives the targets of --input's rows for --loss",
                     "add those, or leave it out");
  }
  const bool is_experiment = is_experiment_file(given.model);
  PredictRequest request = given;
  std::vector<std::string> overrides;
  const auto is_override = [&](const std::string& word) {
    return is_experiment && word.find('.') < word.find('=') &&
           (!word.starts_with("dataset.") || !given.feed.empty());
  };
  std::ranges::copy_if(given.input.settings, std::back_inserter(overrides), is_override);
  std::erase_if(request.input.settings, is_override);
  if (!request.feed.empty() && !request.input.settings.empty()) {
    throw InputError(in_quotes(request.input.settings[0]) + " must come right after --feed",
                     "settings are only for --input");
  }
  if (is_experiment) {
    const Experiment experiment = open_experiment_file(request.model, overrides, request.loading);
    predict_with({untrained_network(experiment), experiment.dataset}, request);
  } else {
    const Run run(request.model);
    const Experiment experiment = run_experiment(run, request.loading);
    predict_with(Predictor::of(run, experiment), request);
  }
}

}  // namespace netkiln
