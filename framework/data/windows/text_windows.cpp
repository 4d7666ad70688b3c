#include "data/windows/text_windows.hpp"

#include <algorithm>
#include <cmath>

#include "data/encoders/kinds.hpp"
#include "data/statistics.hpp"

namespace netkiln {
namespace {

class TextWindows : public Split {
 public:
  TextWindows(const RawRows& tokens, Stretch stretch, int skipped)
      : tokens_(tokens.columns[0].cells),
        context_(tokens.timeline.window),
        first_(std::max(stretch.begin, stretch.start + 1)),
        end_(stretch.end),
        count_(tokens.count),
        skipped_(skipped),
        has_skipped_(count_token(tokens, {0, first_, std::min(end_, count_)}, skipped) > 0) {}

  Index rows() const override { return (end_ - first_ + context_ - 1) / context_; }

  void gather_input(Index /*input*/, std::span<const Index> chosen, Tensor values) const override {
    gather(first_ - 1, end_ - 1, Vocabulary::unknown, chosen, values);
  }

  void gather_target(Index /*head*/, std::span<const Index> chosen, Tensor values) const override {
    gather(first_, std::min(end_, count_), NAN, chosen, values);
    if (has_skipped_) {
      for (Index i = 0; i < std::ssize(chosen); ++i) {
        std::replace(&values(i, 0), &values(i, 0) + context_, static_cast<float>(skipped_), NAN);
      }
    }
  }

  bool has_gaps(Index /*head*/) const override {
    return has_skipped_ || first_ + rows() * context_ > std::min(end_, count_);
  }

 private:
  void gather(Index first, Index end, float filling, std::span<const Index> chosen,
              Tensor values) const {
    tokens_.visit([&](const auto* tokens) {
      for (Index i = 0; i < std::ssize(chosen); ++i) {
        const Index from = first + chosen[i] * context_;
        float* out = &values(i, 0);
        std::fill(std::copy_n(tokens + from, std::min(context_, end - from), out), out + context_,
                  filling);
      }
    });
  }

  Cells tokens_;
  Index context_;
  Index first_;
  Index end_;
  Index count_;
  int skipped_;
  bool has_skipped_;
};

/// How many of a text's first pieces lie within both limits, and their bytes.
struct FirstPieces {
  Index count = 0;
  Index bytes = 0;

  FirstPieces(const Column& prose, Index most_pieces, Index most_bytes) {
    const std::unique_ptr<Tokenizer> tokenizer = make_tokenizer(prose.tokens);
    std::string_view rest = prose.prose(0);
    while (count < most_pieces && !tokenizer->next_piece(rest).empty() &&
           prose.length(0) - std::ssize(rest) <= most_bytes) {
      ++count;
      bytes = prose.length(0) - std::ssize(rest);
    }
  }
};

/// Parts of words spell the text exactly.
Index bytes_of_tokens(const Vocabulary& vocabulary, const Cells& tokens, Index count) {
  std::vector<Index> sizes(vocabulary.size());
  for (int token = 0; token < vocabulary.size(); ++token) {
    sizes[token] = std::ssize(vocabulary.spell(token, -1));
  }
  Index bytes = 0;
  for (Index i = 0; i < count; ++i) {
    bytes += sizes[static_cast<Index>(tokens.at(i))];
  }
  return bytes;
}

}  // namespace

RawRows token_rows(const RawRows& text, const Encoder& encoder) {
  const Column tokens = encoder.prepare(*text.find(Column::Role::input), 1);
  const Index context = encoder.shape()[0];
  return {.count = tokens.length(0),
          .columns = {{.name = tokens.name, .cells = tokens.cells},
                      {.kind = Column::Kind::text,
                       .texts = encoder.tokens()->labels(),
                       .role = Column::Role::target,
                       .cells = tokens.cells}},
          .source = text.source,
          .timeline = {context}};
}

// Characters and words are pieces, and so show at once where training ends. Parts of words are
// known only after fitting, and bytes stand in for them. If the tokens of training then end before
// the text that was fitted on, it is fitted again on less.
FittedText fit_text(const RawRows& text,
                    const std::function<TimeDivision(const RawRows&)>& divide) {
  const Column& prose = *text.find(Column::Role::input);
  const Index all = prose.length(0);
  const bool are_pieces = make_tokenizer(prose.tokens)->traits().keeps_pieces;
  const Index units = are_pieces ? std::max<Index>(FirstPieces(prose, all, all).count, 1) : all;
  for (Index trained = divide({.count = units})[0][0].end;;) {
    const Index fitted =
        are_pieces ? FirstPieces(prose, trained, all).bytes
                   : FirstPieces(prose, all, trained - std::min(all - trained, trained) / 8).bytes;
    Column part = prose;
    part.starts = Cells::of(std::vector{0.0, static_cast<double>(fitted)});
    auto encoder = token_encoder(prose, Vocabulary(part, all_rows(1)));
    if (are_pieces) {
      return {encoder};
    }
    RawRows rows = token_rows(text, *encoder);
    trained = bytes_of_tokens(*encoder->tokens(), rows.columns[0].cells, divide(rows)[0][0].end);
    if (trained >= fitted) {
      return {encoder, std::move(rows)};
    }
  }
}

std::shared_ptr<const Split> text_windows(const RawRows& tokens, Stretch stretch, int skipped) {
  return std::make_shared<const TextWindows>(tokens, stretch, skipped);
}

Index count_token(const RawRows& tokens, Stretch stretch, int token) {
  return tokens.columns[0].cells.visit([stretch, token](const auto* values) -> Index {
    return std::count(values + stretch.begin, values + stretch.end, token);
  });
}

}  // namespace netkiln
