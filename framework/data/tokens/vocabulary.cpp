#include "data/tokens/vocabulary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "config/load.hpp"
#include "formats/spelling.hpp"
#include "formats/step_rows.hpp"

namespace netkiln {
namespace {

/// Ends an answer, and parts it from its prompt.
constexpr std::string_view end_label = "<end>";

const char* model_key(const Tokens& tokens) {
  return tokens.type() == "bpe" ? "sentencepiece" : "model";
}

/// Holds what a run has stored, until the experiment says what opens it.
struct ClosedTokenizer : Tokenizer {
  void fit(const Column& /*prose*/, std::span<const Index> /*rows*/) override {}

  std::vector<int> encode(std::string_view /*piece*/) const override {
    throw InputError(fmt::format("the stored tokens need the tokenizer {}", in_quotes(use.type())),
                     "give the experiment the 'dataset.tokens' or the pretrained layer that the "
                     "run had");
  }
};

}  // namespace

std::unique_ptr<Tokenizer> make_tokenizer(const Tokens& tokens) {
  const AnyChoice& chosen = tokens.tokenizer;
  std::unique_ptr<Tokenizer> tokenizer =
      Choice<Tokenizer>(chosen ? chosen.value() : Value::of_text(tokens.type()),
                        chosen.has_registry() ? chosen.registry() : *builtin_registry())
          .make();
  tokenizer->use = tokens;
  return tokenizer;
}

Vocabulary::Vocabulary(const Column& prose, std::span<const Index> rows) {
  std::unique_ptr<Tokenizer> tokenizer = make_tokenizer(prose.tokens);
  tokenizer->fit(prose, rows);
  if (prose.tokens.is_dialogue && !tokenizer->traits().is_pretrained) {
    tokenizer->table.add(end_label);
  }
  take(std::move(tokenizer));
}

Vocabulary::Vocabulary(const nlohmann::json& json) : is_plugin_(json.value("plugin", false)) {
  const std::string type = json.at("cut_into");
  const Tokens tokens{AnyChoice(type == "lines" ? "words" : type), json.at("written"),
                      type == "lines" || json.value("cut", false), json.value("dialogue", false)};
  const bool is_pretrained = json.contains("token_count");
  is_open_ = !is_plugin_ && !is_pretrained;
  std::unique_ptr<Tokenizer> tokenizer =
      is_open_ ? make_tokenizer(tokens) : std::make_unique<ClosedTokenizer>();
  tokenizer->use = tokens;
  tokenizer->model = json.value(model_key(tokens), "");
  if (is_pretrained) {
    constexpr Index most = 1 << 24;
    std::vector<std::string> numbers(std::clamp<Index>(json.at("token_count"), 1, most));
    for (std::size_t token = 0; token < numbers.size(); ++token) {
      numbers[token] = std::to_string(token);
    }
    tokenizer->table = TokenTable(std::move(numbers));
  } else {
    tokenizer->table = TokenTable(json.at("tokens").get<std::vector<std::string>>());
  }
  const TokenTable& table = tokenizer->table;
  for (int token = 0; token == 0 || token < table.size(); ++token) {
    if (table.size() == 0 || table.find(table.labels()[token]) != token) {
      throw std::invalid_argument("its tokens are missing or repeated");
    }
  }
  take(std::move(tokenizer));
  traits_.is_pretrained = is_pretrained;
}

Vocabulary Vocabulary::opened_by(const AnyChoice& tokenizer) const {
  Tokens use = tokens();
  use.tokenizer = tokenizer;
  std::unique_ptr<Tokenizer> opened = make_tokenizer(use);
  opened->table = tokenizer_->table;
  opened->model = tokenizer_->model;
  return Vocabulary(std::move(opened));
}

void Vocabulary::take(std::unique_ptr<Tokenizer> tokenizer) {
  tokenizer->setup();
  tokenizer_ = std::move(tokenizer);
  traits_ = tokenizer_->traits();
  if (const int end = tokenizer_->table.find(end_label);
      tokens().is_dialogue && !traits_.is_pretrained && end >= 0) {
    traits_.ends = {end};
  }
  if (const AnyChoice& chosen = tokens().tokenizer; chosen.has_registry()) {
    is_plugin_ = !chosen.registry().find(Kind::tokenizer, tokens().type())->origin.empty();
  }
  if (size() == 0) {
    throw InputError(fmt::format("the tokenizer {} has no tokens", in_quotes(tokens().type())),
                     "add them to its table in fit()");
  }
}

void Vocabulary::save(nlohmann::json& json) const {
  const Tokens& use = tokens();
  const bool is_lines = use.is_cut && use.type() == "words";
  json.update({{"cut_into", is_lines ? "lines" : use.type()}, {"written", use.is_written}});
  if (traits_.is_pretrained) {
    json["token_count"] = size();
  } else {
    json["tokens"] = labels();
  }
  if (has_model()) {
    json[model_key(use)] = tokenizer_->model;
  }
  for (const auto& [key, is_so] : {std::pair{"cut", use.is_cut && !is_lines},
                                   {"dialogue", use.is_dialogue},
                                   {"plugin", is_plugin_}}) {
    if (is_so) {
      json[key] = true;
    }
  }
}

std::vector<int> Vocabulary::look_up(std::string_view piece) const {
  std::vector<int> found = tokenizer_->encode(piece);
  if (std::ranges::any_of(found, [this](int token) { return token < 0 || token >= size(); })) {
    throw InputError(fmt::format("the tokenizer {} gives {} a token that its table lacks",
                                 in_quotes(tokens().type()), in_quotes(piece)),
                     "make encode() give only numbers of the table");
  }
  // A word needs a step to carry its tag.
  if (found.empty() && tokens().is_cut) {
    found.push_back(std::max(traits_.unknown, 0));
  }
  return found;
}

// Each different piece is looked up once, and the tokens are counted before they are kept. A piece
// that is its row's whole text will hardly come again.
Column Vocabulary::encode(const Column& prose, Index rows) const {
  const auto for_each_piece = [&](Index row, const auto& visit) {
    std::string_view text = prose.prose(row);
    for (std::string_view piece; !(piece = tokenizer_->next_piece(text)).empty();) {
      visit(piece, std::ssize(piece) == prose.length(row));
    }
  };
  PieceCounts counts;
  for (Index row = 0; row < rows; ++row) {
    for_each_piece(row, [&counts](std::string_view piece, bool is_whole) {
      if (!is_whole) {
        counts.add(piece);
      }
    });
  }
  const TokenizerTraits around = tokens().keeps_form() ? TokenizerTraits() : traits_;
  std::vector<std::vector<int>> known;
  Index most = rows * (1 + std::ssize(around.before) + std::ssize(around.after));
  for (const std::string& piece : counts.pieces.labels()) {
    known.push_back(look_up(piece));
    most += counts.counts[known.size() - 1] * std::ssize(known.back());
  }
  Column column = prose;
  const auto fill = [&]<class T>(StepRows<T> steps) {
    require_memory(static_cast<double>(most * sizeof(T)), "the text");
    steps.values.reserve(most);
    const auto add = [&steps](const std::vector<int>& numbers) {
      steps.make_room(numbers.size(), "the text");
      for (const int token : numbers) {
        steps.values.push_back(static_cast<T>(token));
      }
    };
    for (Index row = 0; row < rows; ++row) {
      const std::size_t before = steps.values.size();
      add(around.before);
      for_each_piece(row, [&](std::string_view piece, bool is_whole) {
        if (is_whole) {
          add(look_up(piece));
        } else {
          add(known[counts.pieces.find(piece)]);
        }
      });
      add(around.after);
      if (steps.values.size() == before) {
        add({traits_.ends.empty() ? std::max(traits_.unknown, 0) : traits_.ends[0]});
      }
      steps.end_row();
    }
    std::move(steps).move_into(column);
  };
  size() <= 256 ? fill(StepRows<std::uint8_t>()) : fill(StepRows<float>());
  return column;
}

std::vector<int> Vocabulary::encode(std::string_view text,
                                    std::vector<std::string>* unknown_pieces) const {
  const std::string read = traits_.is_pretrained ? std::string(text) : canonical_text(text);
  std::string_view rest = read;
  std::vector<int> all;
  TokenTable strange;
  for (std::string_view piece; !(piece = tokenizer_->next_piece(rest)).empty();) {
    const std::vector<int> found = look_up(piece);
    if (found == std::vector{traits_.unknown}) {
      strange.add(piece);
    }
    all.insert(all.end(), found.begin(), found.end());
  }
  if (unknown_pieces != nullptr) {
    *unknown_pieces = strange.labels();
  }
  return all;
}

}  // namespace netkiln
