#include <algorithm>

#include "data/tokens/subwords.hpp"
#include "predict/answer_writer.hpp"

namespace netkiln {
namespace {

/// Beyond this, a line has only the probability of its prediction.
constexpr Index most_classes_listed = 100;

class TokenWriter : public TableWriter {
 public:
  TokenWriter(const Network& network, const AnswerTable& table)
      : encoder_(*network.encoding.inputs[0].columns[0]),
        is_language_(network.encoding.is_language()),
        parts_(table.parts()) {
    headings_.push_back({"token", Column::Kind::prose});
    for (const AnswerPart& part : parts_) {
      const std::string& head = network.heads[part.output].name();
      headings_.push_back({headed_name(head, "prediction"),
                           is_language_ ? Column::Kind::prose : Column::Kind::text, part.labels});
      for (const std::string& label :
           lists_all(part) ? *part.labels : std::vector<std::string>(1)) {
        headings_.push_back({headed_name(head, lists_all(part) ? "p_" + label : "probability")});
      }
    }
  }

  bool wrote(std::string_view start) const override {
    const std::string header = (is_language_ ? "" : "sentence,") + header_of(headings_);
    return start.starts_with(header.substr(0, header.find("prediction,") + 11));
  }

  void add_cells(const NewSplit& rows, Index first, Index count, CellSink& cells) const override {
    const Column& column = rows.raw.columns[0];
    const Index context = encoder_.shape()[0];
    for (Index row = first; row < first + count; ++row) {
      if (is_language_) {
        for (Index at = row * context; at < std::min((row + 1) * context, rows.raw.count); ++at) {
          cells.add_text(encoder_.tokens()->labels().at(static_cast<Index>(column.cells.at(at))));
          add_answers(at - first * context, cells);
        }
        continue;
      }
      std::string_view words = column.prose(row);
      for (const Index step : word_steps(*encoder_.tokens(), words)) {
        if (step < context) {
          cells.add_id(rows.raw, row);
          cells.add_text(take_line(words));
          add_answers((row - first) * context + step, cells);
        }
      }
    }
  }

 private:
  bool lists_all(const AnswerPart& part) const {
    return !is_language_ && std::ssize(*part.labels) <= most_classes_listed;
  }

  void add_answers(Index position, CellSink& cells) const {
    for (const AnswerPart& part : parts_) {
      const Index best = part.classes[position];
      const Index classes = std::ssize(*part.labels);
      cells.add_text((*part.labels)[best]);
      for (Index i = lists_all(part) ? 0 : best; i < (lists_all(part) ? classes : best + 1); ++i) {
        cells.add_number(part.numbers[position * classes + i], 0);
      }
    }
    cells.end_row();
  }

  const Encoder& encoder_;
  bool is_language_;
  const std::vector<AnswerPart>& parts_;
};

}  // namespace

bool answers_each_token(const Network& network) {
  const InputEncoding& input = network.encoding.inputs[0];
  const Tokens& tokens = input.columns[0]->column().tokens;
  return (tokens.is_written || tokens.is_cut) &&
         std::ranges::all_of(network.heads, [&input](const Head& head) {
           return head.meaning == Head::Meaning::values ||
                  (head.meaning == Head::Meaning::classes && head.target.shape == input.shape());
         });
}

std::unique_ptr<TableWriter> token_writer(const Network& network, const AnswerTable& table) {
  return std::make_unique<TokenWriter>(network, table);
}

}  // namespace netkiln
