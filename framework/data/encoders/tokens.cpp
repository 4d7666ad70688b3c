#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "data/encoders/kinds.hpp"
#include "data/tokens/vocabulary.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

/// Prose becomes the numbers of its first tokens. The windows of a text that the model is to write
/// are all of one length.
class TokenEncoder : public StepEncoder {
 public:
  TokenEncoder(const Column& column, Vocabulary vocabulary)
      : StepEncoder(column), vocabulary_(std::move(vocabulary)) {
    column_.tokens = vocabulary_.tokens();
  }

  void save(nlohmann::json& json) const override {
    json["context"] = column_.shape[0];
    vocabulary_.save(json);
  }

  Index vocabulary() const override { return vocabulary_.size(); }
  const Vocabulary* tokens() const override { return &vocabulary_; }
  bool is_uneven() const override { return !column_.tokens.is_written; }

  std::string describe() const override {
    return fmt::format(
        "{} for {}, {} at a time",
        counted(vocabulary(), vocabulary_.traits().is_pretrained ? "pretrained token" : "token"),
        vocabulary_.traits().units,
        (is_uneven() ? "up to " : "") + std::to_string(column_.shape[0]));
  }

  Column prepare(const Column& cells, Index count) const override {
    return vocabulary_.encode(cells, count);
  }

  ColumnGather bind(const Column& cells) const override {
    return [cells, most = column_.shape[0], after = vocabulary_.traits().after](
               std::span<const Index> rows, float* out, Index stride) {
      cells.cells.visit([&](const auto* tokens) {
        for (const Index row : rows) {
          const Index length = std::min(cells.length(row), most);
          std::fill(std::copy_n(tokens + cells.start(row), length, out), out + most, 0.0F);
          // A text that is cut still ends as the model expects.
          if (length < cells.length(row) && std::ssize(after) < most) {
            std::ranges::copy(after, out + most - after.size());
          }
          out += stride;
        }
      });
    };
  }

 private:
  Vocabulary vocabulary_;
};

}  // namespace

EncoderPointer token_encoder(const Column& column, Vocabulary vocabulary) {
  return std::make_shared<TokenEncoder>(column, std::move(vocabulary));
}

EncoderPointer fit_tokens(const Fitting& fitting) {
  return token_encoder(fitting.column, Vocabulary(fitting.column, fitting.rows));
}

EncoderPointer load_tokens(const Column& column, const nlohmann::json& json) {
  Column sized = column;
  sized.shape = {json.at("context").get<Index>()};
  if (sized.shape[0] < 1) {
    throw std::invalid_argument("an input's shape holds nothing");
  }
  return token_encoder(sized, Vocabulary(json));
}

}  // namespace netkiln
