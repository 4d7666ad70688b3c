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

// Their arguments must outlive these.

std::unique_ptr<AnswerWriter> csv_writer(const Network& network, const AnswerTable& table);
/// One array of the numbers: in their own shape if they are one head's or layer's, and otherwise
/// flat.
std::unique_ptr<AnswerWriter> npy_writer(const AnswerTable& table);
/// The first rows' pictures beside the answers. Throws InputError if no answer is a picture.
std::unique_ptr<AnswerWriter> png_writer(const Predictor& predictor, const AnswerTable& table);

}  // namespace netkiln
