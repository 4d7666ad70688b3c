#include <openssl/evp.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>

#include "weights/tokenizer/characters.hpp"
#include "weights/tokenizer/steps.hpp"

namespace netkiln {
namespace {

std::string in_normal_form(std::string text, int form) {
  if (std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; })) {
    return text;
  }
  utf8proc_uint8_t* result = nullptr;
  const auto size =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text),
                   &result, static_cast<utf8proc_option_t>(UTF8PROC_STABLE | form));
  const std::unique_ptr<void, void (*)(void*)> owner(result, std::free);
  return size < 0 ? text : std::string(result, result + size);
}

std::string in_lower_case(const std::string& text) {
  constexpr int dotted_capital_i = 0x130;
  std::string result;
  for_each_code_point(text, [&result](const CodePoint& next) {
    append_code_point(utf8proc_tolower(next.code), result);
    if (next.code == dotted_capital_i) {
      result += "\u0307";
    }
  });
  return result;
}

template <class IsDropped>
std::string without_code_points(std::string_view text, const IsDropped& is_dropped) {
  std::string result;
  for_each_code_point(text, [&](const CodePoint& next) {
    if (!is_dropped(next.code)) {
      result += next.bytes;
    }
  });
  return result;
}

/// BERT's list, which starts one block later than Unicode does.
bool is_chinese_character(int code) {
  constexpr std::array<std::pair<int, int>, 7> blocks{{{0x3400, 0x4DBF},
                                                       {0x4E00, 0x9FFF},
                                                       {0xF900, 0xFAFF},
                                                       {0x20000, 0x2A6DF},
                                                       {0x2A700, 0x2B81F},
                                                       {0x2B920, 0x2CEAF},
                                                       {0x2F800, 0x2FA1F}}};
  return std::ranges::any_of(
      blocks, [code](const auto& block) { return code >= block.first && code <= block.second; });
}

bool is_unprintable(int code) {
  const std::string_view category = old_category_of(code);
  return code == 0 || code == 0xFFFD ||
         (code != '\t' && code != '\n' && code != '\r' && category[0] == 'C' && category != "Cn");
}

struct BertNormalizer {
  bool cleans;
  bool parts_chinese;
  bool lowers;
  bool strips_accents;

  explicit BertNormalizer(const nlohmann::json& step)
      : cleans(value_or(step, "clean_text", true)),
        parts_chinese(value_or(step, "handle_chinese_chars", true)),
        lowers(value_or(step, "lowercase", true)),
        strips_accents(value_or(step, "strip_accents", lowers)) {}

  std::string operator()(const std::string& text) const {
    std::string result;
    for_each_code_point(text, [&](const CodePoint& next) {
      if (parts_chinese && is_chinese_character(next.code)) {
        result.append(" ").append(next.bytes).append(" ");
      } else if (!cleans || !is_unprintable(next.code)) {
        result += cleans && is_white_space(next.code) ? " " : next.bytes;
      }
    });
    if (strips_accents) {
      result = without_code_points(in_normal_form(std::move(result), UTF8PROC_DECOMPOSE),
                                   [](int code) { return old_category_of(code) == "Mn"; });
    }
    return lowers ? in_lower_case(result) : result;
  }
};

/// SentencePiece's table of replacements: the size of a double-array trie, the trie, and then the
/// texts that its leaves point to, each with a zero at its end.
class PrecompiledNormalizer {
 public:
  explicit PrecompiledNormalizer(const std::string& base64) {
    std::string bytes(base64.size(), '\0');
    const int size = EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()),
                                     reinterpret_cast<const unsigned char*>(base64.data()),
                                     static_cast<int>(base64.size()));
    std::uint32_t trie_bytes = 0;
    bytes.copy(reinterpret_cast<char*>(&trie_bytes), sizeof trie_bytes);
    if (trie_bytes < sizeof trie_bytes || Index{trie_bytes} + 4 > size) {
      throw std::invalid_argument("its precompiled_charsmap is cut short");
    }
    units_.resize(trie_bytes / sizeof(std::uint32_t));
    std::memcpy(units_.data(), &bytes[sizeof trie_bytes], units_.size() * sizeof(std::uint32_t));
    texts_ = bytes.substr(sizeof trie_bytes + trie_bytes);
  }

  /// A short cluster of characters is replaced as a whole if it can be, and any other one by one.
  std::string operator()(const std::string& text) const {
    constexpr std::size_t longest_cluster = 5;
    std::string result;
    for (std::string_view rest = text; !rest.empty();) {
      const std::string_view cluster = rest.substr(0, cluster_bytes(rest));
      rest.remove_prefix(cluster.size());
      if (const auto whole = cluster.size() <= longest_cluster ? find(cluster) : std::nullopt) {
        result += *whole;
        continue;
      }
      for_each_code_point(
          cluster, [&](const CodePoint& next) { result += find(next.bytes).value_or(next.bytes); });
    }
    return result;
  }

 private:
  static std::size_t cluster_bytes(std::string_view text) {
    CodePoint last = first_code_point(text);
    std::size_t end = last.bytes.size();
    for (utf8proc_int32_t state = 0; end < text.size(); end += last.bytes.size()) {
      const CodePoint next = first_code_point(text.substr(end));
      if (utf8proc_grapheme_break_stateful(last.code, next.code, &state)) {
        break;
      }
      last = next;
    }
    return end;
  }

  std::uint32_t unit(std::size_t node) const { return node < units_.size() ? units_[node] : 0; }
  std::size_t offset(std::size_t node) const {
    return std::size_t{unit(node) >> 10U} << ((unit(node) & 0x200U) >> 6U);
  }

  /// That of the key's shortest start that has one.
  std::optional<std::string_view> find(std::string_view key) const {
    std::size_t node = offset(0);
    for (const unsigned char byte : key) {
      node ^= byte;
      if (byte == 0 || (unit(node) & 0x800000FFU) != byte) {
        break;
      }
      const bool has_leaf = (unit(node) & 0x100U) != 0;
      node ^= offset(node);
      if (has_leaf) {
        return texts_.c_str() + std::min<std::size_t>(unit(node) & 0x7FFFFFFFU, texts_.size());
      }
    }
    return std::nullopt;
  }

  std::vector<std::uint32_t> units_;
  std::string texts_;
};

}  // namespace

Normalizer read_normalizer(const nlohmann::json& step) {
  const std::map<std::string, int> forms{{"NFC", UTF8PROC_COMPOSE},
                                         {"NFD", UTF8PROC_DECOMPOSE},
                                         {"NFKC", UTF8PROC_COMPOSE | UTF8PROC_COMPAT},
                                         {"NFKD", UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT}};
  const std::string type = step.is_null() ? "Sequence" : step.at("type").get<std::string>();
  if (type == "Sequence") {
    std::vector<Normalizer> parts;
    for (const nlohmann::json& part : step.is_null() ? step : step.at("normalizers")) {
      parts.push_back(read_normalizer(part));
    }
    return [parts](std::string text) {
      for (const Normalizer& part : parts) {
        text = part(std::move(text));
      }
      return text;
    };
  }
  if (forms.contains(type)) {
    return
        [form = forms.at(type)](std::string text) { return in_normal_form(std::move(text), form); };
  }
  if (type == "BertNormalizer") {
    return BertNormalizer(step);
  }
  if (type == "Precompiled") {
    return PrecompiledNormalizer(step.at("precompiled_charsmap").get<std::string>());
  }
  if (type == "Lowercase") {
    return in_lower_case;
  }
  if (type == "StripAccents") {
    return [](const std::string& text) {
      return without_code_points(text, [](int code) { return old_category_of(code)[0] == 'M'; });
    };
  }
  if (type == "Strip") {
    return [left = step.at("strip_left").get<bool>(),
            right = step.at("strip_right").get<bool>()](std::string_view text) {
      text = left ? without_leading_space(text) : text;
      return std::string(right ? without_trailing_space(text) : text);
    };
  }
  if (type == "Replace") {
    return [pattern = read_pattern(step.at("pattern")),
            content = step.at("content").get<std::string>()](const std::string& text) {
      return with_matches_replaced(text, pattern, content);
    };
  }
  if (type == "Prepend") {
    return [start = step.at("prepend").get<std::string>()](const std::string& text) {
      return text.empty() ? text : start + text;
    };
  }
  throw UnknownStep("normalizer", type);
}

}  // namespace netkiln
