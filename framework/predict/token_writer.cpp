#include <fmt/format.h>

#include <algorithm>

#include "data/tokens/vocabulary.hpp"
#include "formats/spelling.hpp"
#include "formats/text/cutting.hpp"
#include "predict/answer_writer.hpp"

namespace netkiln {
namespace {

/// Beyond this, a line has only the probability of its prediction.
constexpr Index most_classes_listed = 100;

/// A reader of CSV may drop the spaces around a cell that has no quotes.
std::string token_cell(std::string_view token) {
  const std::string cell = csv_cell(std::string(token));
  return trimmed(cell) == cell ? cell : '"' + cell + '"';
}

class TokenWriter : public AnswerWriter {
 public:
  TokenWriter(const Network& network, const AnswerTable& table)
      : encoder_(*network.encoding.inputs[0].columns[0]),
        is_language_(network.encoding.is_language()),
        parts_(table.parts()),
        header_(is_language_ ? "token" : "sentence,token") {
    for (const AnswerPart& part : parts_) {
      const std::string& head = network.heads[part.output].name();
      header_ += ',' + csv_cell(headed_name(head, "prediction"));
      for (const std::string& label :
           lists_all(part) ? *part.labels : std::vector<std::string>(1)) {
        header_ +=
            ',' + csv_cell(headed_name(head, lists_all(part) ? "p_" + label : "probability"));
      }
    }
  }

  bool wrote(std::string_view start) const override {
    return start.starts_with(header_.substr(0, header_.find("prediction,") + 11));
  }

  void add(const NewSplit& rows, Index first, Index count, const Sink& write) override {
    std::string text = rows.first_row + first == 0 ? header_ + '\n' : "";
    const Column& column = rows.raw.columns[0];
    const Index context = encoder_.shape()[0];
    for (Index row = first; row < first + count; ++row) {
      std::string_view words = is_language_ ? "" : column.prose(row);
      for (Index step = 0; step < context; ++step) {
        if (is_language_ ? row * context + step >= rows.raw.count : words.empty()) {
          break;
        }
        text += is_language_
                    ? token_cell(encoder_.tokens()->labels().at(
                          static_cast<Index>(column.cells.at(row * context + step))))
                    : id_cell(rows.raw, row) + token_cell(take_piece(words, column.tokens));
        append_answers((row - first) * context + step, text);
      }
    }
    write(text);
  }

 private:
  bool lists_all(const AnswerPart& part) const {
    return !is_language_ && std::ssize(*part.labels) <= most_classes_listed;
  }

  void append_answers(Index position, std::string& text) const {
    text += ',';
    for (const AnswerPart& part : parts_) {
      const Index best = part.classes[position];
      const Index classes = std::ssize(*part.labels);
      text += token_cell((*part.labels)[best]) + ',';
      for (Index i = lists_all(part) ? 0 : best; i < (lists_all(part) ? classes : best + 1); ++i) {
        append_number(part.numbers[position * classes + i], 0, text);
      }
    }
    text.back() = '\n';
  }

  const Encoder& encoder_;
  bool is_language_;
  const std::vector<AnswerPart>& parts_;
  std::string header_;
};

}  // namespace

bool answers_each_token(const Network& network) {
  const InputEncoding& input = network.encoding.inputs[0];
  const Tokens& tokens = input.columns[0]->column().tokens;
  return (tokens.is_written || tokens.unit == Tokens::Unit::lines) &&
         std::ranges::all_of(network.heads, [&input](const Head& head) {
           return head.meaning == Head::Meaning::values ||
                  (head.meaning == Head::Meaning::classes && head.target.shape == input.shape());
         });
}

std::unique_ptr<AnswerWriter> token_writer(const Network& network, const AnswerTable& table) {
  return std::make_unique<TokenWriter>(network, table);
}

}  // namespace netkiln
