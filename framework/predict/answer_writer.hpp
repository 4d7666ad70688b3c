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
  /// The table has been filled for `count` of the rows, from `first` on.
  virtual void add(const NewSplit& rows, Index first, Index count, const Sink& write) = 0;
  virtual void finish(const Sink& /*write*/) {}
};

/// With a comma after it, and as many digits as 32 bits keep of its distance from the targets'
/// mean.
void append_number(double number, double detail, std::string& text);
/// A row's id and a comma, or nothing if the rows have no ids.
std::string id_cell(const RawRows& rows, Index row);

// Their arguments must outlive these.

std::unique_ptr<AnswerWriter> csv_writer(const Network& network, const AnswerTable& table);
/// CSV with a line for each token.
std::unique_ptr<AnswerWriter> token_writer(const Network& network, const AnswerTable& table);
/// CSV with a line for each step of a forecast, which starts with its time.
std::unique_ptr<AnswerWriter> forecast_table(const Network& network, const AnswerTable& table);
/// Forecasts beside their history. It saves the file itself, as plots are saved.
std::unique_ptr<AnswerWriter> forecast_chart(const Network& network, const AnswerTable& table,
                                             const std::filesystem::path& file);
/// One array of the numbers: in their own shape if they are one head's or layer's, and otherwise
/// flat.
std::unique_ptr<AnswerWriter> npy_writer(const AnswerTable& table);
/// The first rows' pictures beside the answers. Throws InputError if no answer is a picture.
std::unique_ptr<AnswerWriter> png_writer(const Predictor& predictor, const AnswerTable& table);

}  // namespace netkiln
