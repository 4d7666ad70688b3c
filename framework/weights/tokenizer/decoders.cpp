#include <charconv>
#include <nlohmann/json.hpp>

#include "weights/tokenizer/characters.hpp"
#include "weights/tokenizer/steps.hpp"

namespace netkiln {
namespace {

/// An added token that has other characters stays as it is.
std::string bytes_of_characters(const std::string& label, bool /*is_first*/) {
  static const TokenTable bytes(byte_characters());
  std::string text;
  bool is_all_bytes = true;
  for_each_code_point(label, [&](const CodePoint& next) {
    const int byte = bytes.find(next.bytes);
    is_all_bytes = is_all_bytes && byte >= 0;
    text += static_cast<char>(byte);
  });
  return is_all_bytes ? text : label;
}

/// `<0x41>` is "A".
std::string byte_of_number(const std::string& label, bool /*is_first*/) {
  unsigned char byte = 0;
  const bool is_byte = label.size() == 6 && label.starts_with("<0x") && label.ends_with('>') &&
                       std::from_chars(&label[3], &label[5], byte, 16).ptr == &label[5];
  return is_byte ? std::string(1, static_cast<char>(byte)) : label;
}

Decoder read_word_piece_decoder(const nlohmann::json& step) {
  return [prefix = step.at("prefix").get<std::string>(), cleans = value_or(step, "cleanup", true)](
             std::string label, bool is_first) {
    if (is_first) {
      return label;
    }
    if (label.starts_with(prefix)) {
      return label.substr(prefix.size());
    }
    for (const char* tight : {".", "?", "!", ",", "n't", "'m", "'s", "'ve", "'re"}) {
      if (cleans && label.starts_with(tight)) {
        return label;
      }
    }
    return ' ' + label;
  };
}

/// After `Fuse`, the steps see one text in place of its tokens.
Decoder read_decoder_step(const nlohmann::json& step, bool& is_fused) {
  const std::string type = step.at("type");
  if (type == "Sequence" || type == "Fuse") {
    is_fused = is_fused || type == "Fuse";
    std::vector<Decoder> parts;
    for (const nlohmann::json& part : step.value("decoders", nlohmann::json())) {
      parts.push_back(read_decoder_step(part, is_fused));
    }
    return [parts](std::string label, bool is_first) {
      for (const Decoder& part : parts) {
        label = part(std::move(label), is_first);
      }
      return label;
    };
  }
  if (type == "ByteLevel") {
    is_fused = true;
    return bytes_of_characters;
  }
  if (type == "ByteFallback") {
    return byte_of_number;
  }
  if (type == "WordPiece") {
    return read_word_piece_decoder(step);
  }
  if (type == "Metaspace") {
    return [marks = text_pattern(step.at("replacement").get<std::string>()),
            prepends = prepend_scheme(step) != "never"](const std::string& label, bool is_first) {
      return with_matches_replaced(label, marks, is_first && prepends ? "" : " ");
    };
  }
  if (type == "Replace" && step.at("pattern").contains("String")) {
    return
        [pattern = read_pattern(step["pattern"]), content = step.at("content").get<std::string>()](
            const std::string& label, bool /*is_first*/) {
          return with_matches_replaced(label, pattern, content);
        };
  }
  if (type == "Strip" && step.at("stop") == 0) {
    return [content = step.at("content").get<std::string>(), most = step.at("start").get<int>(),
            strips_each = !is_fused](std::string label, bool is_first) {
      for (int i = 0; i < most && (is_first || strips_each) && label.starts_with(content); ++i) {
        label.erase(0, content.size());
      }
      return label;
    };
  }
  const bool is_known = type == "Replace" || type == "Strip";
  throw UnknownStep("decoder", is_known ? step.dump() : type);
}

}  // namespace

Decoder read_decoder(const nlohmann::json& step) {
  if (step.is_null()) {
    return [](const std::string& label, bool is_first) { return is_first ? label : ' ' + label; };
  }
  bool is_fused = false;
  return read_decoder_step(step, is_fused);
}

}  // namespace netkiln
