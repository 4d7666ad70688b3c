#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "config/yaml.hpp"
#include "data/encoders/kinds.hpp"
#include "data/inherited_encoding.hpp"
#include "data/input_fit.hpp"
#include "data/pretrained_inputs.hpp"
#include "data/windows/text_windows.hpp"
#include "data/windows/timeline_preparer.hpp"
#include "support/messages.hpp"
#include "support/text.hpp"

namespace netkiln {
namespace {

std::string describe_unknown(Index unknown, Index tokens, const std::string& where) {
  return fmt::format("{} of the {} {} not in the vocabulary, and no such token counts as predicted",
                     with_commas(unknown), counted(tokens, where + "token"),
                     unknown == 1 ? "is" : "are");
}

int unknown_token(const Encoding& encoding) {
  return encoding.inputs[0].columns[0]->tokens()->traits().unknown;
}

class TextPreparer : TimelinePreparer {
 public:
  TextPreparer(const Experiment& experiment, const DataOptions& options, LoadedData loaded)
      : TimelinePreparer(experiment, options, std::move(loaded), "token") {}

  PreparedData prepare() && {
    prepare_text();
    return finish([this](std::size_t part) { return split_of(part); });
  }

 private:
  std::shared_ptr<const Encoder> reopened(std::shared_ptr<const Encoder> stored) const {
    Encoding encoding;
    encoding.add(std::move(stored));
    return with_open_tokenizers(experiment_, encoding).inputs[0].columns[0];
  }

  std::shared_ptr<const Encoder> fitted_text_encoder() {
    if (const Column& text = data_.train.columns[0]; text.tokens.type() == "pretrained") {
      return token_encoder(text, Vocabulary(text, {}));
    }
    const auto fit = [this] {
      auto [encoder, tokens] =
          fit_text(data_.train, [this](const RawRows& rows) { return divide(rows, {}); });
      tokens_of_fitting_ = std::move(tokens);
      return Conversion{{}, {save_encoder(*encoder).dump()}};
    };
    const Value* split = experiment_.tree.find("split");
    const Conversion fitted =
        derive_once(loaded_, split != nullptr ? to_flow_yaml(*split) : "", fit);
    return reopened(load_encoder(nlohmann::json::parse(fitted.remarks[0])));
  }

  /// Puts the text's tokens in its place.
  void cut_into_tokens(const Encoder& encoder) {
    const auto cut = [&] {
      Conversion tokens;
      tokens.data.train = tokens_of_fitting_.count > 0 ? std::exchange(tokens_of_fitting_, {})
                                                       : token_rows(data_.train, encoder);
      return tokens;
    };
    const std::string source = data_.train.source;
    data_.train = derive_once(loaded_, save_encoder(encoder).dump(), cut).data.train;
    data_.train.source = source;
  }

  /// The earlier vocabulary, and after it this text's new tokens, which are cut as the old were.
  std::shared_ptr<const Encoder> inherited_text_encoder(const Vocabulary& known) const {
    auto encoder = token_encoder(data_.train.columns[0], known);
    if (options_.encoding != nullptr || experiment_.preprocess.new_values != "learned" ||
        known.has_model()) {
      return encoder;
    }
    RawRows text = data_.train;
    if (Tokens& tokens = text.columns[0].tokens; tokens.type() != known.tokens().type()) {
      tokens = known.tokens();
    }
    return extend_encoder(
        encoder, *fit_text(text, [this](const RawRows& rows) { return divide(rows, {}); }).encoder);
  }

  void prepare_text() {
    const Encoding* earlier = options_.encoding != nullptr || prepared_.ancestry.empty()
                                  ? options_.encoding
                                  : &prepared_.ancestry.back().encoding;
    const Vocabulary* known = earlier != nullptr && earlier->is_language()
                                  ? earlier->inputs[0].columns[0]->tokens()
                                  : stored_byte_pairs(options_.tokenizers, data_.train.columns[0]);
    if (data_.train.columns[0].tokens.type() == "pretrained") {
      known = nullptr;
    }
    const std::shared_ptr<const Encoder> encoder =
        known != nullptr ? inherited_text_encoder(*known) : fitted_text_encoder();
    cut_into_tokens(*encoder);
    if (encoder->vocabulary() < 3) {
      throw file_error(data_.train.source, 0, "the training part has too few different tokens",
                       "give a longer text, or use 'tokens: characters'");
    }
    encoding_.add(encoder);
    divide_data();
    encoding_.targets = targets_of_kind(TargetKind::classes,
                                        {"the target of a text is its next token, which is a class",
                                         "use the loss softmax_cross_entropy"});
    for (TargetEncoding& target : encoding_.targets) {
      if (!target.is_penalty()) {
        target.targets.classes = encoder->tokens()->labels();
        target.shape = encoder->shape();
        target.shifts = encoding_.inputs[0].name;
      }
    }
    prepared_.summary.push_back("vocabulary: " + encoder->describe());
    if (known != nullptr && earlier != options_.encoding && earlier->is_language()) {
      const Index added = encoder->vocabulary() - known->size();
      prepared_.summary.back() += ", from the starting weights" +
                                  (added > 0 ? " but for " + counted(added, "new one") : "");
    }
    for (std::size_t part = 0; part < division_.size(); ++part) {
      if (const Index unknown =
              count_token(data_.train, division_[part][0], unknown_token(encoding_));
          unknown > 0) {
        prepared_.summary.push_back(describe_unknown(unknown, count_rows(division_[part]),
                                                     std::string(split_words[part]) + ' '));
      }
    }
  }

  std::shared_ptr<const Split> split_of(std::size_t part) const {
    std::shared_ptr<const Split> split = text_windows(
        data_.train, division_[part][0],
        experiment_.preprocess.unknown_tokens == "skipped" ? unknown_token(encoding_) : -1);
    if (split->rows() == 0) {
      throw InputError(
          size_of_split(part),
          part > 0 ? "make it larger, or the horizon or the window shorter"
                   : "hold out less, make the horizon or the window shorter, or give more data",
          place_of_split(part));
    }
    if (!has_targets(*split)) {
      throw InputError(size_of_split(part) + ", and no window of them has its target",
                       "none of its tokens is in the vocabulary: use 'tokens: {bpe: 4000}', or mix "
                       "the text's parts",
                       place_of_split(part));
    }
    return split;
  }

  RawRows tokens_of_fitting_;
};

class TextSource : public RowSource {
 public:
  PreparedData prepare(const Experiment& experiment, const DataOptions& options,
                       LoadedData loaded) const override {
    return TextPreparer(experiment, options, std::move(loaded)).prepare();
  }

  bool prepares_columns() const override { return false; }

  /// The text becomes its tokens. Without targets, the split asks what follows each.
  std::shared_ptr<const Split> new_split(RowSet& set, const Encoding& encoding,
                                         const NewRowUse& use,
                                         std::vector<std::string>& warnings) const override {
    RawRows& rows = set.raw;
    rows = token_rows(rows, *encoding.inputs[0].columns[0]);
    if (use.with_targets && rows.count < 2) {
      throw file_error(rows.source, 0, "a text of one token has no target", "give a longer one");
    }
    if (use.with_targets &&
        count_token(rows, {0, 1, rows.count}, unknown_token(encoding)) == rows.count - 1) {
      throw file_error(rows.source, 0, "none of its tokens is in the model's vocabulary",
                       "give a text like the one that it was trained on");
    }
    if (const Index unknown = count_token(rows, {0, 0, rows.count}, unknown_token(encoding));
        unknown > 0) {
      warnings.push_back(describe_unknown(unknown, rows.count, ""));
    }
    return text_windows(rows, {0, 0, rows.count + (use.with_targets ? 0 : 1)},
                        unknown_token(encoding));
  }

  Lines lines() const override { return Lines::tokens; }

  /// One pass over a long text can take far longer than the steps that were trained on it.
  Index most_measured_rows(const Encoding& encoding) const override {
    const bool is_pretrained = encoding.inputs[0].columns[0]->tokens()->traits().is_pretrained;
    const Index most_tokens = is_pretrained ? 1 << 13 : 1 << 17;
    return most_tokens / encoding.inputs[0].shape().size();
  }
};

}  // namespace

const RowSource& text_source() {
  static const TextSource source;
  return source;
}

}  // namespace netkiln
