#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <queue>
#include <unordered_map>
#include <utility>

#include "support/messages.hpp"
#include "weights/tokenizer/characters.hpp"
#include "weights/tokenizer/steps.hpp"

namespace netkiln {
namespace {

/// From an object of labels and their numbers. A number that has none gets the empty label.
TokenTable read_numbered_labels(const nlohmann::json& vocabulary) {
  std::vector<std::string> labels(vocabulary.size());
  for (const auto& [label, entry] : vocabulary.get_ref<const nlohmann::json::object_t&>()) {
    const auto number = entry.get<std::size_t>();
    if (number > 2 * vocabulary.size() + 1000 ||
        (number < labels.size() && !labels[number].empty())) {
      throw std::invalid_argument(fmt::format("{} cannot be token {}", in_quotes(label), number));
    }
    labels.resize(std::max(labels.size(), number + 1));
    labels[number] = label;
  }
  return TokenTable(std::move(labels));
}

int known_token(const TokenTable& table, std::string_view label) {
  const int token = table.find(label);
  if (token < 0) {
    throw std::invalid_argument("its vocabulary lacks " + in_quotes(label));
  }
  return token;
}

/// Appends a token such as `<0x41>` for each byte, and returns whether the table has them all.
bool spell_as_bytes(const TokenTable& table, std::string_view text, std::vector<int>& tokens) {
  const std::size_t before = tokens.size();
  for (const unsigned char byte : text) {
    tokens.push_back(table.find(fmt::format("<0x{:02X}>", byte)));
    if (tokens.back() < 0) {
      tokens.resize(before);
      return false;
    }
  }
  return true;
}

/// Takes the longest known start of a word, again and again.
class WordPieceModel : public WordModel {
 public:
  explicit WordPieceModel(const nlohmann::json& model)
      : prefix_(model.at("continuing_subword_prefix")),
        most_characters_(model.at("max_input_chars_per_word")) {
    table = read_numbered_labels(model.at("vocab"));
    unknown = known_token(table, model.at("unk_token").get<std::string>());
  }

  void encode(std::string_view word, std::vector<int>& tokens) const override {
    const std::size_t before = tokens.size();
    Index characters = 0;
    for_each_code_point(word, [&characters](const CodePoint&) { ++characters; });
    std::string label;
    while (characters <= most_characters_ && !word.empty()) {
      const std::size_t lead = tokens.size() > before ? prefix_.size() : 0;
      label.assign(prefix_, 0, lead).append(word);
      while (label.size() > lead && table.find(label) < 0) {
        label.pop_back();
      }
      if (label.size() == lead) {
        break;
      }
      tokens.push_back(table.find(label));
      word.remove_prefix(label.size() - lead);
    }
    if (!word.empty()) {
      tokens.resize(before);
      tokens.push_back(unknown);
    }
  }

 private:
  std::string prefix_;
  Index most_characters_;
};

/// Starts from a word's characters, and joins neighbours in the order of its merges.
class BytePairModel : public WordModel {
 public:
  explicit BytePairModel(const nlohmann::json& model)
      : prefix_(value_or<std::string>(model, "continuing_subword_prefix", "")),
        suffix_(value_or<std::string>(model, "end_of_word_suffix", "")),
        fuses_unknown_(value_or(model, "fuse_unk", false)),
        falls_back_(value_or(model, "byte_fallback", false)),
        takes_whole_words_(value_or(model, "ignore_merges", false)) {
    if (value_or(model, "dropout", 0.0) != 0) {
      throw UnknownStep("option of BPE", "dropout");
    }
    table = read_numbered_labels(model.at("vocab"));
    if (const auto label = value_or<std::string>(model, "unk_token", ""); !label.empty()) {
      unknown = known_token(table, label);
    }
    merges_.reserve(model.at("merges").size());
    for (int rank = 0; const nlohmann::json& merge : model["merges"]) {
      const std::string text = merge.is_string() ? merge.get<std::string>() : "";
      const std::size_t space = text.find(' ');
      const std::string left =
          text.empty() ? merge.at(0).get<std::string>() : text.substr(0, space);
      const std::string right =
          text.empty() ? merge.at(1).get<std::string>() : text.substr(space + 1);
      merges_[pair_key(known_token(table, left), known_token(table, right))] = {
          rank++, known_token(table, left + right.substr(prefix_.size()))};
    }
  }

  void encode(std::string_view word, std::vector<int>& tokens) const override {
    if (const int whole = takes_whole_words_ ? table.find(word) : -1; whole >= 0) {
      tokens.push_back(whole);
      return;
    }
    std::vector<int> parts = tokens_of_characters(word);
    const auto count = static_cast<int>(parts.size());
    // A part that is merged away becomes -1, and the others are linked to their neighbours.
    std::vector<int> before(count);
    std::vector<int> after(count);
    using Candidate = std::pair<int, int>;
    std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>> ranks_and_places;
    const auto merge_at = [&](int at) {
      return at < 0 || parts[at] < 0 || after[at] == count
                 ? merges_.end()
                 : merges_.find(pair_key(parts[at], parts[after[at]]));
    };
    const auto offer = [&](int at) {
      if (const auto merge = merge_at(at); merge != merges_.end()) {
        ranks_and_places.emplace(merge->second.rank, at);
      }
    };
    for (int at = 0; at < count; ++at) {
      before[at] = at - 1;
      after[at] = at + 1;
      offer(at);
    }
    while (!ranks_and_places.empty()) {
      const auto [rank, at] = ranks_and_places.top();
      ranks_and_places.pop();
      if (const auto merge = merge_at(at); merge != merges_.end() && merge->second.rank == rank) {
        parts[at] = merge->second.token;
        parts[after[at]] = -1;
        after[at] = after[after[at]];
        if (after[at] < count) {
          before[after[at]] = at;
        }
        offer(before[at]);
        offer(at);
      }
    }
    std::ranges::copy_if(parts, std::back_inserter(tokens), [](int part) { return part >= 0; });
  }

 private:
  struct Merge {
    int rank;
    int token;
  };

  static Index pair_key(int left, int right) { return left * (Index{1} << 32U) + right; }

  /// Without a token for the unknown, such a character is dropped.
  std::vector<int> tokens_of_characters(std::string_view word) const {
    std::vector<int> parts;
    std::string label;
    bool owes_unknown = false;
    const auto settle = [&] {
      if (std::exchange(owes_unknown, false)) {
        parts.push_back(unknown);
      }
    };
    for_each_code_point(word, [&](const CodePoint& next) {
      label.assign(next.bytes.begin() == word.begin() ? "" : prefix_.c_str())
          .append(next.bytes)
          .append(next.bytes.end() == word.end() ? suffix_.c_str() : "");
      if (const int token = table.find(label); token >= 0) {
        settle();
        parts.push_back(token);
      } else if (!(falls_back_ && spell_as_bytes(table, label, parts)) && unknown >= 0) {
        if (!fuses_unknown_) {
          settle();
        }
        owes_unknown = true;
      }
    });
    settle();
    return parts;
  }

  std::string prefix_;
  std::string suffix_;
  bool fuses_unknown_;
  bool falls_back_;
  bool takes_whole_words_;
  std::unordered_map<Index, Merge> merges_;
};

/// Cuts a word so that the scores of its parts have the largest sum.
class UnigramModel : public WordModel {
 public:
  explicit UnigramModel(const nlohmann::json& model)
      : falls_back_(value_or(model, "byte_fallback", false)) {
    std::vector<std::string> labels;
    for (const nlohmann::json& entry : model.at("vocab")) {
      longest_ = std::max(longest_, labels.emplace_back(entry.at(0).get<std::string>()).size());
      scores_.push_back(entry.at(1).get<double>());
    }
    table = TokenTable(std::move(labels));
    unknown = value_or(model, "unk_id", -1);
    if (scores_.empty() || unknown < -1 || unknown >= table.size()) {
      throw std::invalid_argument("its unk_id is no token");
    }
    unknown_score_ = std::ranges::min(scores_) - 10;
  }

  void encode(std::string_view word, std::vector<int>& tokens) const override {
    const std::vector<Path> best = best_paths(word);
    std::vector<std::string_view> parts;
    for (std::size_t end = word.size(); end > 0;) {
      std::size_t start = best[end].start;
      while (best[end].token == unknown && start > 0 && best[start].token == unknown) {
        start = best[start].start;
      }
      parts.push_back(word.substr(start, end - start));
      end = start;
    }
    for (auto part = parts.rbegin(); part != parts.rend(); ++part) {
      if (const int token = table.find(*part); token >= 0) {
        tokens.push_back(token);
      } else if (!(falls_back_ && spell_as_bytes(table, *part, tokens))) {
        if (unknown < 0) {
          throw InputError("the tokenizer has no token for " + in_quotes(*part) +
                               ", and none for what is unknown",
                           "give its tokenizer.json an unk_id");
        }
        tokens.push_back(unknown);
      }
    }
  }

 private:
  /// The best way to cut a word up to some byte, by its last part.
  struct Path {
    double score = 0;
    std::size_t start = std::string::npos;
    int token = -1;
  };

  std::vector<Path> best_paths(std::string_view word) const {
    std::vector<Path> best(word.size() + 1);
    for_each_code_point(word, [&](const CodePoint& first) {
      const std::size_t start = first.bytes.data() - word.data();
      const auto offer = [&](std::size_t end, int token, double score) {
        if (best[end].start == std::string::npos || best[start].score + score > best[end].score) {
          best[end] = {best[start].score + score, start, token};
        }
      };
      for (std::size_t end = start; end < word.size() && end - start < longest_;) {
        end += first_code_point(word.substr(end)).bytes.size();
        if (const int token = table.find(word.substr(start, end - start)); token >= 0) {
          offer(end, token, scores_[token]);
        }
      }
      if (table.find(first.bytes) < 0) {
        offer(start + first.bytes.size(), unknown, unknown_score_);
      }
    });
    return best;
  }

  bool falls_back_;
  std::vector<double> scores_;
  double unknown_score_ = 0;
  std::size_t longest_ = 0;
};

}  // namespace

std::unique_ptr<WordModel> read_word_model(const nlohmann::json& model) {
  // Older files do not name the type.
  const char* seeming =
      model.contains("merges")
          ? "BPE"
          : (model.contains("max_input_chars_per_word") ? "WordPiece" : "Unigram");
  const auto type = value_or<std::string>(model, "type", seeming);
  if (type == "WordPiece") {
    return std::make_unique<WordPieceModel>(model);
  }
  if (type == "BPE") {
    return std::make_unique<BytePairModel>(model);
  }
  if (type == "Unigram") {
    return std::make_unique<UnigramModel>(model);
  }
  throw UnknownStep("model", type);
}

}  // namespace netkiln
