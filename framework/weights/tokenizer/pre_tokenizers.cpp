#include <algorithm>
#include <cctype>
#include <nlohmann/json.hpp>

#include "weights/tokenizer/characters.hpp"
#include "weights/tokenizer/steps.hpp"

namespace netkiln {
namespace {

/// Each such character is a match of its own.
Pattern character_pattern(bool (*matches)(int code)) {
  return [matches](std::string_view text) {
    std::vector<std::string_view> found;
    for_each_code_point(text, [&](const CodePoint& next) {
      if (matches(next.code)) {
        found.push_back(next.bytes);
      }
    });
    return found;
  };
}

bool is_punctuation(int code) {
  return code < 0x80 ? std::ispunct(code) != 0 : old_category_of(code)[0] == 'P';
}

bool is_numeral(int code) { return category_of(code)[0] == 'N'; }

/// What becomes of the matches, or with `inverts` of what lies between them.
struct Splitter {
  enum class Behavior { removed, isolated, with_previous, with_next, contiguous };

  Pattern pattern;
  Behavior behavior;
  bool inverts = false;

  /// Whether a stretch goes on with the one before it.
  bool joins(bool follows_match, bool is_match) const {
    return (behavior == Behavior::with_previous && is_match && !follows_match) ||
           (behavior == Behavior::with_next && follows_match && !is_match) ||
           (behavior == Behavior::contiguous && follows_match == is_match);
  }

  void operator()(std::string_view text, bool is_first, const PartSink& take) const {
    const char* start = text.data();
    const char* end = start;
    bool was_match = false;
    const auto finish = [&] {
      if (end > start && !(was_match && behavior == Behavior::removed)) {
        take({start, end}, is_first && start == text.data());
      }
      start = end;
    };
    const auto go_on = [&](const char* to, bool is_match) {
      if (to > end) {
        if (!joins(was_match, is_match)) {
          finish();
        }
        end = to;
        was_match = is_match;
      }
    };
    for (const std::string_view match : pattern(text)) {
      go_on(match.data(), inverts);
      go_on(match.data() + match.size(), !inverts);
    }
    go_on(text.data() + text.size(), inverts);
    finish();
  }
};

Splitter::Behavior read_behavior(const nlohmann::json& step) {
  const std::vector<std::string> names{"Removed", "Isolated", "MergedWithPrevious",
                                       "MergedWithNext", "Contiguous"};
  const auto name = value_or<std::string>(step, "behavior", "Isolated");
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) {
    throw UnknownStep("way to split", name);
  }
  return static_cast<Splitter::Behavior>(found - names.begin());
}

void keep_whole(std::string_view text, bool is_first, const PartSink& take) {
  take(text, is_first);
}

PreTokenizer one_after_another(PreTokenizer first, PreTokenizer second) {
  return [first = std::move(first), second = std::move(second)](
             std::string_view text, bool is_first, const PartSink& take) {
    first(text, is_first, [&](std::string_view part, bool starts) { second(part, starts, take); });
  };
}

PreTokenizer read_byte_level(const nlohmann::json& step) {
  PreTokenizer steps = keep_whole;
  if (value_or(step, "add_prefix_space", true)) {
    steps = [](std::string_view text, bool is_first, const PartSink& take) {
      take((text.starts_with(' ') ? "" : " ") + std::string(text), is_first);
    };
  }
  if (value_or(step, "use_regex", true)) {
    const char* words =
        R"('(?:[stmd]|re|ve|ll)| ?(?:\p{L}+|\p{N}+|[^\s\p{L}\p{N}]+)|\s+(?!\S)|\s+)";
    steps = one_after_another(steps, Splitter{regex_pattern(words), Splitter::Behavior::isolated});
  }
  return one_after_another(steps, [](std::string_view text, bool is_first, const PartSink& take) {
    std::string spelled;
    for (const unsigned char byte : text) {
      spelled += byte_characters()[byte];
    }
    take(spelled, is_first);
  });
}

PreTokenizer read_metaspace(const nlohmann::json& step) {
  const std::string mark = step.at("replacement");
  PreTokenizer marking = [mark, scheme = prepend_scheme(step), spaces = text_pattern(" ")](
                             std::string_view text, bool is_first, const PartSink& take) {
    std::string marked = with_matches_replaced(text, spaces, mark);
    if (!marked.starts_with(mark) && (scheme == "always" || (scheme == "first" && is_first))) {
      marked.insert(0, mark);
    }
    take(marked, is_first);
  };
  if (!value_or(step, "split", true)) {
    return marking;
  }
  return one_after_another(marking, Splitter{text_pattern(mark), Splitter::Behavior::with_next});
}

}  // namespace

std::string prepend_scheme(const nlohmann::json& step) {
  auto scheme = value_or<std::string>(step, "prepend_scheme", "always");
  if (scheme != "always" && scheme != "first" && scheme != "never") {
    throw UnknownStep("prepend_scheme", scheme);
  }
  return value_or(step, "add_prefix_space", true) ? scheme : "never";
}

PreTokenizer read_pre_tokenizer(const nlohmann::json& step) {
  using Behavior = Splitter::Behavior;
  const Splitter at_spaces{character_pattern(is_white_space), Behavior::removed};
  const std::string type = step.is_null() ? "Sequence" : step.at("type").get<std::string>();
  if (type == "Sequence") {
    constexpr std::size_t most_steps = 100;
    const nlohmann::json& parts = step.is_null() ? step : step.at("pretokenizers");
    if (parts.size() > most_steps) {
      throw std::invalid_argument("it has more than 100 pre-tokenizers");
    }
    PreTokenizer steps = keep_whole;
    for (const nlohmann::json& part : parts) {
      steps = one_after_another(std::move(steps), read_pre_tokenizer(part));
    }
    return steps;
  }
  if (type == "WhitespaceSplit") {
    return at_spaces;
  }
  if (type == "BertPreTokenizer") {
    return one_after_another(at_spaces,
                             Splitter{character_pattern(is_punctuation), Behavior::isolated});
  }
  if (type == "Whitespace") {
    const std::string word = R"(\p{Alphabetic}\p{M}\p{Nd}\p{Pc}\p{Join_Control})";
    return Splitter{regex_pattern('[' + word + "]+|[^" + word + "\\s]+"), Behavior::removed, true};
  }
  if (type == "Punctuation") {
    return Splitter{character_pattern(is_punctuation), read_behavior(step)};
  }
  if (type == "Digits") {
    return Splitter{character_pattern(is_numeral), value_or(step, "individual_digits", false)
                                                       ? Behavior::isolated
                                                       : Behavior::contiguous};
  }
  if (type == "Split") {
    return Splitter{read_pattern(step.at("pattern")), read_behavior(step),
                    value_or(step, "invert", false)};
  }
  if (type == "ByteLevel") {
    return read_byte_level(step);
  }
  if (type == "Metaspace") {
    return read_metaspace(step);
  }
  throw UnknownStep("pre-tokenizer", type);
}

}  // namespace netkiln
