#include "predict/open_model.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <netkiln/host.hpp>

#include "archive/restore.hpp"
#include "data/series/forecast_encoding.hpp"
#include "data/sources/dialogue.hpp"
#include "data/sources/row_source.hpp"
#include "formats/dictionary.hpp"
#include "formats/spelling.hpp"
#include "predict/answer_writer.hpp"
#include "predict/given_rows.hpp"
#include "predict/given_table.hpp"
#include "support/interrupts.hpp"
#include "support/messages.hpp"
#include "support/threads.hpp"

namespace netkiln {
namespace {

/// So many stay in the cache from reading to gathering. They are whole batches of any model, so
/// the answers have the bits of a file's.
constexpr Index rows_in_a_piece = 2048;

/// Gathers a table of answers as columns.
class ColumnSink : public CellSink {
 public:
  void add(const TableWriter& writer, const NewSplit& rows, Index first, Index count) {
    if (columns_.empty()) {
      for (const Heading& heading : writer.headings_for(rows.raw)) {
        columns_.push_back({heading.name, heading.kind});
        Dictionary& texts = texts_.emplace_back();
        for (std::size_t i = 0; heading.labels != nullptr && i < heading.labels->size(); ++i) {
          texts.add((*heading.labels)[i]);
        }
      }
    }
    writer.add_cells(rows, first, count, *this);
  }

  std::vector<AnswerColumn> columns(const std::string& source) && {
    if (columns_.empty()) {
      throw file_error(source, 0, "there are no rows to predict");
    }
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      columns_[i].labels = texts_[i].texts();
    }
    return std::move(columns_);
  }

  void add_text(std::string_view text) override {
    columns_[next_].values.classes.push_back(text.empty() ? -1 : texts_[next_].add(text));
    ++next_;
  }
  void add_number(double number, double detail) override {
    columns_[next_++].values.numbers.push_back(detail > 0 ? number : static_cast<float>(number));
  }
  void end_row() override { next_ = 0; }

 private:
  std::vector<AnswerColumn> columns_;
  std::vector<Dictionary> texts_;
  std::size_t next_ = 0;
};

void require_given_rows(std::span<const TypedColumn> columns, Index rows) {
  if (rows < 1) {
    throw file_error(given_source, 0, "there are no rows to predict");
  }
  std::ranges::for_each(columns, &TypedColumn::require_sound);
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

  /// Hears of each batch, once `table_` has been filled for it.
  using Visitor = std::function<void(const NewSplit&, Index first, Index count)>;

  std::vector<AnswerValues> predict(std::span<const TypedColumn> columns, Index rows) {
    std::vector<AnswerValues> answers = room_for(predictor_.network.encoding.forecast ? 1 : rows);
    answer_columns(columns, rows, [&](const NewSplit& given, Index /*first*/, Index /*count*/) {
      if (const std::size_t count = given.raw.timeline.starts.size(); count > 1) {
        throw file_error(given_source, 0, fmt::format("they are of {} series", count),
                         "give one series at a time, or ask for a table of answers");
      }
      for (std::size_t i = 0; i < answers.size(); ++i) {
        const AnswerPart& part = table_.parts()[i];
        auto& [classes, numbers] = answers[i];
        classes.insert(classes.end(), part.classes.begin(), part.classes.end());
        numbers.insert(numbers.end(), part.numbers.begin(), part.numbers.end());
      }
    });
    return answers;
  }

  std::vector<AnswerColumn> tabulate(std::span<const TypedColumn> columns, Index rows) {
    ColumnSink sink;
    answer_columns(columns, rows, std::bind_front(&ColumnSink::add, &sink, std::cref(writer())));
    return std::move(sink).columns(given_source);
  }

  std::vector<AnswerColumn> tabulate(const InputFile& file) {
    ColumnSink sink;
    encoder_.start_over();
    read_new_rows(predictor_, file, false, true, [&](const RawRows& raw) {
      answer(encoder_.encode(raw), std::bind_front(&ColumnSink::add, &sink, std::cref(writer())));
    });
    std::ranges::for_each(encoder_.warnings(), warn);
    return std::move(sink).columns(file.path);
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

  const TableWriter& writer() {
    if (!writer_) {
      writer_ = table_writer(predictor_.network, table_);
    }
    return *writer_;
  }

  /// Otherwise each row stands for itself, and holds all that the model needs.
  bool needs_whole_table(std::span<const TypedColumn> columns) const {
    const auto names_pictures = [columns](const Column& wanted) {
      return wanted.kind == Column::Kind::array &&
             std::ranges::any_of(columns, [&wanted](const TypedColumn& given) {
               return given.is_text() && name_key(given.name) == name_key(wanted.name);
             });
    };
    const Encoding& encoding = predictor_.network.encoding;
    return !source_of(encoding).rows_stand_alone() || answers_each_token(predictor_.network) ||
           (!encoding.file_columns.empty() &&
            std::ranges::any_of(given_.rows().columns, names_pictures));
  }

  void answer_columns(std::span<const TypedColumn> columns, Index rows, const Visitor& visit) {
    encoder_.start_over();
    if (needs_whole_table(columns)) {
      read_given(predictor_, {given_source, rows, {columns.begin(), columns.end()}}, false,
                 [&](const RawRows& raw) { answer(encoder_.encode(raw), visit); });
    } else {
      given_.match(columns);
      for (Index first = 0; first < rows; first += rows_in_a_piece) {
        encode_piece(first, std::min(rows_in_a_piece, rows - first));
        answer(piece_, visit);
      }
    }
    std::ranges::for_each(encoder_.warnings(), warn);
  }

  void encode_piece(Index first, Index count) {
    if (given_.read(first, count) && piece_.shares_cells && count <= piece_.raw.count) {
      piece_.split = encoder_.encode_again(piece_.raw, longest_piece_, count);
      return;
    }
    piece_ = encoder_.encode(given_.rows());
    longest_piece_ = piece_.split;
    if (piece_.split->rows() != count) {
      throw file_error(given_source, 0, "together they are one row of the model's",
                       "give them as one row, with the shape that the model takes");
    }
  }

  void answer(const NewSplit& rows, const Visitor& visit) {
    if (writer_ && writer_->runs_model()) {
      visit(rows, 0, rows.split->rows());
      return;
    }
    evaluator_.predict(*rows.split, [&](const Answers& batch) {
      stop_if_caller_asks();
      table_.fill(batch);
      visit(rows, batch.first_row, batch.rows);
    });
  }

  const Predictor& predictor_;
  GivenRows given_;
  NewRowEncoder encoder_;
  NewSplit piece_{};
  /// Of all the rows that `piece_` has cells for.
  std::shared_ptr<const Split> longest_piece_;
  Evaluator evaluator_;
  AnswerTable table_;
  std::unique_ptr<TableWriter> writer_;
};

OpenModel::OpenModel(const std::filesystem::path& path, const LoadOptions& loading)
    : run_(path),
      predictor_(Predictor::of(run_, run_experiment(run_, loading))),
      table_(predictor_.network, -1, false) {
  predictor_.network.model.fold_batch_norms();
  predictor_.needed = predictor_.network.inputs_behind(table_.outputs());
  for (const InputEncoding& input : predictor_.read_encoding().inputs) {
    for (const auto& encoder : input.columns) {
      inputs_.push_back(encoder->column());
    }
  }
  if (const auto& forecast = predictor_.network.encoding.forecast) {
    const bool is_count = forecast->layout.step.unit == TimeStep::Unit::numbers;
    const Column::Kind time_kind = is_count ? Column::Kind::number : Column::Kind::date;
    for (const std::string& name : forecast->time_names) {
      inputs_.push_back({.name = name, .kind = time_kind, .role = Column::Role::order});
    }
  }
}

OpenModel::~OpenModel() = default;

template <class Work>
auto OpenModel::in_session(const Work& work) const {
  std::unique_ptr<Session> session;
  if (const std::lock_guard lock(mutex_); !idle_.empty()) {
    session = std::move(idle_.back());
    idle_.pop_back();
  }
  if (!session || session->threads != thread_count()) {
    session = std::make_unique<Session>(predictor_);
  }
  // One that throws is dropped, since it may have stopped halfway.
  auto answers = work(*session);
  const std::lock_guard lock(mutex_);
  idle_.push_back(std::move(session));
  return answers;
}

std::vector<AnswerValues> OpenModel::predict(std::span<const TypedColumn> columns,
                                             Index rows) const {
  if (answers_each_token(predictor_.network)) {
    throw InputError("this model answers each token of a text, and not each row",
                     "ask for a table of answers");
  }
  if (is_dialogue(predictor_.network.encoding)) {
    throw InputError("this model's answers are texts", "ask for a table of answers");
  }
  require_given_rows(columns, rows);
  return in_session([&](Session& session) { return session.predict(columns, rows); });
}

std::vector<AnswerColumn> OpenModel::tabulate(std::span<const TypedColumn> columns,
                                              Index rows) const {
  require_given_rows(columns, rows);
  return in_session([&](Session& session) { return session.tabulate(columns, rows); });
}

std::vector<AnswerColumn> OpenModel::tabulate(const InputFile& file) const {
  return in_session([&](Session& session) { return session.tabulate(file); });
}

}  // namespace netkiln
