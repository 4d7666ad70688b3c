#include "data/tokens/vocabulary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "data/statistics.hpp"
#include "data/tokens/ngrams.hpp"
#include "data/tokens/sentence_piece.hpp"
#include "data/tokens/word_choice.hpp"
#include "formats/spelling.hpp"
#include "formats/step_rows.hpp"
#include "formats/text/cutting.hpp"

namespace netkiln {

NLOHMANN_JSON_SERIALIZE_ENUM(Tokens::Unit, {{Tokens::Unit::characters, "characters"},
                                            {Tokens::Unit::words, "words"},
                                            {Tokens::Unit::bpe, "bpe"},
                                            {Tokens::Unit::lines, "lines"},
                                            {Tokens::Unit::ngrams, "ngrams"}})

namespace {

/// A Dictionary that finds a piece of one byte without hashing it, as most characters are.
class PieceNumbers {
 public:
  PieceNumbers() { of_bytes_.fill(-1); }

  Index add(std::string_view piece) {
    if (piece.size() > 1) {
      return all_.add(piece);
    }
    Index& number = of_bytes_[static_cast<unsigned char>(piece[0])];
    return number >= 0 ? number : number = all_.add(piece);
  }

  PieceCounts count(const Column& prose, std::span<const Index> rows, const Tokens& tokens) {
    std::vector<Index> counts;
    for (const Index row : rows) {
      std::string_view text = prose.prose(row);
      for (std::string_view piece; !(piece = take_piece(text, tokens)).empty();) {
        const Index number = add(piece);
        counts.resize(all_.size());
        ++counts[number];
      }
    }
    return {all_.texts(), std::move(counts)};
  }

 private:
  Dictionary all_;
  std::array<Index, 256> of_bytes_;
};

Column one_text(std::string_view text) {
  StepRows<std::uint8_t> bytes;
  bytes.add_row(canonical_text(text));
  Column column;
  std::move(bytes).move_into(column);
  return column;
}

std::string hex_text(std::string_view bytes) {
  std::string text;
  for (const unsigned char byte : bytes) {
    fmt::format_to(std::back_inserter(text), "{:02x}", byte);
  }
  return text;
}

std::string bytes_of_hex(const std::string& text) {
  std::string bytes(text.size() / 2, '\0');
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    bytes[i] = static_cast<char>(std::stoi(text.substr(2 * i, 2), nullptr, 16));
  }
  return bytes;
}

}  // namespace

Vocabulary::Vocabulary(const Column& prose, std::span<const Index> rows) : tokens_(prose.tokens) {
  if (tokens_.unit == Tokens::Unit::ngrams) {
    labels_ = choose_ngrams(prose, rows);
  } else if (const PieceCounts counts = PieceNumbers().count(prose, rows, tokens_);
             tokens_.unit == Tokens::Unit::bpe) {
    model_ = learn_byte_pairs(counts, tokens_.most);
    loaded_model_ = std::make_shared<const PieceModel>(load_byte_pairs(model_));
    labels_ = loaded_model_->labels;
  } else {
    labels_ = choose_words(counts, tokens_);
  }
  index_labels();
}

Vocabulary::Vocabulary(const nlohmann::json& json)
    : tokens_{.unit = json.at("cut_into"), .is_written = json.at("written")},
      labels_(json.at("tokens").get<std::vector<std::string>>()),
      model_(bytes_of_hex(json.value("sentencepiece", ""))) {
  index_labels();
  if (size() == 0 || numbers_.size() != size() ||
      (tokens_.unit == Tokens::Unit::bpe && size() < first_learned_token)) {
    throw std::invalid_argument("its tokens are missing or repeated");
  }
  if (tokens_.unit == Tokens::Unit::bpe) {
    loaded_model_ = std::make_shared<const PieceModel>(load_byte_pairs(model_));
    if (loaded_model_->labels != labels_) {
      throw std::invalid_argument("its tokens are not those of its SentencePiece model");
    }
  }
}

void Vocabulary::index_labels() {
  for (const std::string& label : labels_) {
    numbers_.add(label);
  }
}

void Vocabulary::save(nlohmann::json& json) const {
  json.update({{"cut_into", tokens_.unit}, {"written", tokens_.is_written}, {"tokens", labels_}});
  if (!model_.empty()) {
    json["sentencepiece"] = hex_text(model_);
  }
}

std::vector<std::vector<int>> Vocabulary::look_up(const std::vector<std::string>& pieces) const {
  std::vector<std::vector<int>> tokens(pieces.size());
  std::ranges::transform(pieces, tokens.begin(), [this](const std::string& piece) {
    return loaded_model_ ? apply_byte_pairs(*loaded_model_, piece)
                         : std::vector{static_cast<int>(find_word(piece, tokens_, numbers_))};
  });
  return tokens;
}

// Each different piece is looked up once, and the tokens are counted before they are kept.
Column Vocabulary::encode(const Column& prose, Index rows) const {
  if (tokens_.unit == Tokens::Unit::ngrams) {
    return encode_ngrams(prose, rows, numbers_);
  }
  PieceNumbers numbers;
  const PieceCounts counts = numbers.count(prose, all_rows(rows), tokens_);
  const std::vector<std::vector<int>> tokens = look_up(counts.pieces);
  Index most = rows;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    most += counts.counts[i] * std::ssize(tokens[i]);
  }
  Column column = prose;
  const auto fill = [&]<class T>(StepRows<T> steps) {
    require_memory(static_cast<double>(most * sizeof(T)), "the text");
    steps.values.reserve(most);
    for (Index row = 0; row < rows; ++row) {
      const std::size_t before = steps.values.size();
      std::string_view text = prose.prose(row);
      for (std::string_view piece; !(piece = take_piece(text, tokens_)).empty();) {
        for (const int token : tokens[numbers.add(piece)]) {
          steps.values.push_back(static_cast<T>(token));
        }
      }
      steps.values.resize(std::max(steps.values.size(), before + 1), unknown);
      steps.end_row();
    }
    std::move(steps).move_into(column);
  };
  size() <= 256 ? fill(StepRows<std::uint8_t>()) : fill(StepRows<float>());
  return column;
}

std::vector<int> Vocabulary::encode(std::string_view text,
                                    std::vector<std::string>* unknown_pieces) const {
  const Column prose = one_text(text);
  if (unknown_pieces != nullptr && tokens_.unit != Tokens::Unit::bpe) {
    std::ranges::copy_if(PieceNumbers().count(prose, all_rows(1), tokens_).pieces,
                         std::back_inserter(*unknown_pieces), [this](const std::string& piece) {
                           return find_word(piece, tokens_, numbers_) == unknown;
                         });
  }
  const Column column = encode(prose, 1);
  std::vector<int> tokens(column.length(0));
  for (Index i = 0; i < std::ssize(tokens); ++i) {
    tokens[i] = static_cast<int>(column.cells.at(i));
  }
  return tokens;
}

std::string Vocabulary::spell(int token, int previous) const {
  std::string text = labels_.at(token);
  if (tokens_.unit == Tokens::Unit::bpe && token != unknown) {
    replace_every(text, space_mark, " ");
    return token < first_learned_token ? std::string(1, static_cast<char>(token - 1)) : text;
  }
  const bool has_space =
      tokens_.unit == Tokens::Unit::words && previous >= 0 && is_spaced(labels_.at(previous), text);
  return has_space ? ' ' + text : text;
}

}  // namespace netkiln
