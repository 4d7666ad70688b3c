#include "predict/open_model.hpp"

#include <algorithm>
#include <netkiln/host.hpp>

#include "archive/restore.hpp"
#include "predict/given_rows.hpp"
#include "predict/predict.hpp"
#include "support/messages.hpp"
#include "support/threads.hpp"

namespace netkiln {
namespace {

/// So many stay in the cache from reading to gathering. They are whole batches of any model, so
/// the answers have the bits of a file's.
constexpr Index rows_in_a_piece = 2048;

Predictor predictor_of(const Run& run, const LoadOptions& loading) {
  const Experiment experiment = run_experiment(run, loading);
  return {run_network(run, experiment), experiment.dataset};
}

}  // namespace

/// All that one call writes to.
class OpenModel::Session {
 public:
  explicit Session(const Predictor& predictor)
      : predictor_(predictor),
        given_(predictor),
        encoder_(predictor, false),
        evaluator_(predictor.network),
        table_(predictor.network, -1, false) {
    evaluator_.hold_weights();
  }

  std::vector<AnswerValues> predict(std::span<const GivenColumn> columns, Index rows) {
    const bool is_forecast = predictor_.network.encoding.forecast.has_value();
    std::vector<AnswerValues> answers = room_for(is_forecast ? 1 : rows);
    encoder_.start_over();
    if (is_forecast) {
      answer(*encoder_.encode(read_given_series(predictor_, columns, rows)).split, answers);
    } else {
      given_.match(columns);
      for (Index first = 0; first < rows; first += rows_in_a_piece) {
        answer(*encode_piece(first, std::min(rows_in_a_piece, rows - first)), answers);
      }
    }
    std::ranges::for_each(encoder_.warnings(), warn);
    return answers;
  }

  const int threads = thread_count();

 private:
  std::vector<AnswerValues> room_for(Index rows) const {
    std::vector<AnswerValues> answers(table_.parts().size());
    for (std::size_t i = 0; i < answers.size(); ++i) {
      const AnswerPart& part = table_.parts()[i];
      if (rows > rows_in_a_piece) {
        require_memory(static_cast<double>(rows) * static_cast<double>(part.shape.size()) * 8,
                       given_source);
      }
      answers[i].classes.reserve(rows * part.label_headings.size());
      answers[i].numbers.reserve(rows * part.shape.size());
    }
    return answers;
  }

  std::shared_ptr<const Split> encode_piece(Index first, Index count) {
    if (given_.read(first, count) && piece_.shares_cells && count <= piece_.raw.count) {
      return encoder_.encode_again(piece_, count);
    }
    piece_ = encoder_.encode(given_.rows());
    if (piece_.split->rows() != count) {
      throw file_error(given_source, 0, "together they are one row of the model's",
                       "give them as one row, with the shape that the model takes");
    }
    return piece_.split;
  }

  void answer(const Split& split, std::vector<AnswerValues>& answers) {
    evaluator_.predict(split, [&](const Answers& batch) {
      table_.fill(batch);
      for (std::size_t i = 0; i < answers.size(); ++i) {
        const AnswerPart& part = table_.parts()[i];
        auto& [classes, numbers] = answers[i];
        classes.insert(classes.end(), part.classes.begin(), part.classes.end());
        numbers.insert(numbers.end(), part.numbers.begin(), part.numbers.end());
      }
    });
  }

  const Predictor& predictor_;
  GivenRows given_;
  NewRowEncoder encoder_;
  NewSplit piece_{};
  Evaluator evaluator_;
  AnswerTable table_;
};

OpenModel::OpenModel(const std::filesystem::path& path, const LoadOptions& loading)
    : run_(path), predictor_(predictor_of(run_, loading)), table_(predictor_.network, -1, false) {
  predictor_.needed = predictor_.network.inputs_behind(table_.outputs());
  for (const InputEncoding& input : predictor_.read_encoding().inputs) {
    for (const auto& encoder : input.columns) {
      inputs_.push_back(encoder->column());
    }
  }
  if (const auto& forecast = predictor_.network.encoding.forecast) {
    const bool is_count = forecast->step.unit == TimeStep::Unit::numbers;
    const Column::Kind time_kind = is_count ? Column::Kind::number : Column::Kind::date;
    for (const std::string& name : forecast->time_names) {
      inputs_.push_back({.name = name, .kind = time_kind, .role = Column::Role::order});
    }
  }
}

OpenModel::~OpenModel() = default;

std::unique_ptr<OpenModel::Session> OpenModel::take_session() const {
  std::unique_ptr<Session> session;
  if (const std::lock_guard lock(mutex_); !idle_.empty()) {
    session = std::move(idle_.back());
    idle_.pop_back();
  }
  return session && session->threads == thread_count() ? std::move(session)
                                                       : std::make_unique<Session>(predictor_);
}

std::vector<AnswerValues> OpenModel::predict(std::span<const GivenColumn> columns,
                                             Index rows) const {
  if (answers_each_token(predictor_.network)) {
    throw InputError("this model answers each token of a text, and not each row",
                     "give the text to 'netkiln predict' or 'netkiln generate'");
  }
  if (rows < 1) {
    throw file_error(given_source, 0, "there are no rows to predict");
  }
  std::ranges::for_each(columns, &GivenColumn::require_sound);
  // One that throws is dropped, since it may have stopped halfway.
  std::unique_ptr<Session> session = take_session();
  std::vector<AnswerValues> answers = session->predict(columns, rows);
  const std::lock_guard lock(mutex_);
  idle_.push_back(std::move(session));
  return answers;
}

std::string OpenModel::predict_csv(const InputFile& file) const {
  return predict_text(predictor_, file);
}

}  // namespace netkiln
