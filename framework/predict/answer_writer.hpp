#pragma once

#include "predict/answer_table.hpp"
#include "predict/predictor.hpp"

namespace netkiln {

/// Writes `predict`'s answers in one format, a batch at a time.
struct AnswerWriter {
  using Sink = std::function<void(std::string_view bytes)>;

  virtual ~AnswerWriter() = default;

  /// Whether a file that starts so holds earlier answers, and so may be replaced.
  virtual bool wrote(std::string_view start) const = 0;
  /// It decodes answers itself, so no table is filled for it.
  virtual bool runs_model() const { return false; }
  /// The table has been filled for `count` of the rows, from `first` on.
  virtual void add(const NewSplit& rows, Index first, Index count, const Sink& write) = 0;
  virtual void finish(const Sink& /*write*/) {}
};

/// One column of a table of answers.
struct Heading {
  std::string name;
  /// A number, a text that names something, or prose.
  Column::Kind kind = Column::Kind::number;
  /// All the texts that it can have, if they are known.
  const std::vector<std::string>* labels = nullptr;
};

/// Takes a table a cell at a time, row after row. An empty text and NaN are missing values.
struct CellSink {
  virtual ~CellSink() = default;

  virtual void add_text(std::string_view text) = 0;
  /// `detail` is that of its AnswerPart.
  virtual void add_number(double number, double detail) = 0;
  virtual void end_row() = 0;

  /// Adds the row's id, unless the rows have none.
  void add_id(const RawRows& rows, Index row);
};

/// Lays answers out as a table, which becomes CSV or a caller's columns.
class TableWriter : public AnswerWriter {
 public:
  /// First that of the rows' id, if they have one.
  std::vector<Heading> headings_for(const RawRows& rows) const;
  virtual void add_cells(const NewSplit& rows, Index first, Index count, CellSink& cells) const = 0;

  void add(const NewSplit& rows, Index first, Index count, const Sink& write) final;

 protected:
  /// The headings as a line of CSV.
  static std::string header_of(const std::vector<Heading>& headings);

  /// Without the id's.
  std::vector<Heading> headings_;

 private:
  bool has_header_ = false;
};

// Their arguments must outlive these.

/// The one of the next four that suits the network's own predictions.
std::unique_ptr<TableWriter> table_writer(const Network& network, const AnswerTable& table);
/// A line for each row.
std::unique_ptr<TableWriter> row_writer(const Network& network, const AnswerTable& table);
/// A line for each token.
std::unique_ptr<TableWriter> token_writer(const Network& network, const AnswerTable& table);
/// A line for each step of a forecast, which starts with its time.
std::unique_ptr<TableWriter> forecast_writer(const Network& network, const AnswerTable& table);
/// A line for each prompt, with the answer that the model writes.
std::unique_ptr<TableWriter> dialogue_writer(const Network& network);
/// One array of the numbers: in their own shape if they are one head's or layer's, and otherwise
/// flat.
std::unique_ptr<AnswerWriter> npy_writer(const AnswerTable& table);
/// The first rows' pictures beside the answers. Throws InputError if no answer is a picture.
std::unique_ptr<AnswerWriter> png_writer(const Predictor& predictor, const AnswerTable& table);

}  // namespace netkiln
