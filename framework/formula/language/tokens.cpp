#include "formula/language/tokens.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <utility>

#include "formula/language/syntax.hpp"

namespace netkiln::formula {
namespace {

constexpr std::array<std::string_view, 14> long_symbols{
    "...", "**=", "//=", "**", "//", "<=", ">=", "==", "!=", "+=", "-=", "*=", "/=", "@="};
constexpr std::string_view short_symbols = "+-*/%@<>=&|^~.,:()[]";

bool is_digit(char symbol) { return symbol >= '0' && symbol <= '9'; }

/// Bytes past ASCII are letters, so that names may be Greek.
bool is_in_name(char symbol) {
  const auto byte = static_cast<unsigned char>(symbol);
  return byte >= 0x80 || std::isalnum(byte) != 0 || symbol == '_';
}

std::size_t number_length(std::string_view rest) {
  std::size_t length = 0;
  bool has_point = false;
  for (; length < rest.size(); ++length) {
    const char symbol = rest[length];
    const bool signs_exponent = (symbol == '-' || symbol == '+') && length > 0 &&
                                (rest[length - 1] == 'e' || rest[length - 1] == 'E');
    if (!is_in_name(symbol) && !signs_exponent &&
        (symbol != '.' || std::exchange(has_point, true))) {
      break;
    }
  }
  return length;
}

Token token_at(const Value& written, std::string_view rest, std::size_t at) {
  const auto token = [&](Token::Kind kind, std::size_t length) {
    return Token{kind, std::string(rest.substr(0, length)), at, length};
  };
  if (is_digit(rest[0]) || (rest[0] == '.' && rest.size() > 1 && is_digit(rest[1]))) {
    return token(Token::Kind::number, number_length(rest));
  }
  if (is_in_name(rest[0])) {
    return token(Token::Kind::name, std::ranges::find_if_not(rest, is_in_name) - rest.begin());
  }
  if (rest[0] == '"' || rest[0] == '\'') {
    const std::size_t close = rest.find_first_of(std::string{rest[0], '\n'}, 1);
    if (close == rest.npos || rest[close] == '\n') {
      throw InputError("this quote is never closed", "close it on the same line",
                       place_within(written, at, 1));
    }
    return {Token::Kind::text, std::string(rest.substr(1, close - 1)), at, close + 1};
  }
  const auto* const symbol = std::ranges::find_if(
      long_symbols, [rest](std::string_view each) { return rest.starts_with(each); });
  if (symbol == long_symbols.end() && short_symbols.find(rest[0]) == rest.npos) {
    throw InputError("a formula has no use for this sign",
                     rest[0] == '$' ? "within a formula or an expression, write a name without $(…)"
                                    : "write it as in Python",
                     place_within(written, at, 1));
  }
  return token(Token::Kind::symbol, symbol == long_symbols.end() ? 1 : symbol->size());
}

}  // namespace

std::vector<Token> tokens_of(const Value& written, std::size_t start, std::size_t end) {
  const std::string_view text = std::string_view(written.text).substr(0, end);
  std::vector<Token> tokens;
  std::vector<std::size_t> open;
  for (std::size_t at = start; at < end;) {
    const std::string_view rest = text.substr(at);
    if (rest[0] == '#') {
      at += std::min(rest.find('\n'), rest.size());
    } else if ((rest[0] == '\n' || rest[0] == ';') && open.empty()) {
      tokens.push_back({Token::Kind::line_end, "", at++, 0});
    } else if (std::isspace(static_cast<unsigned char>(rest[0])) != 0 || rest.starts_with("\\\n")) {
      at += rest[0] == '\\' ? 2 : 1;
    } else {
      tokens.push_back(token_at(written, rest, at));
      if (rest[0] == '(' || rest[0] == '[') {
        open.push_back(at);
      } else if ((rest[0] == ')' || rest[0] == ']') && !open.empty()) {
        open.pop_back();
      }
      at += tokens.back().length;
    }
  }
  if (!open.empty()) {
    throw InputError("this bracket is never closed",
                     "close it; inside {} or [], YAML needs quotes around a formula that has a "
                     "comma or a bracket",
                     place_within(written, open.back(), 1));
  }
  tokens.push_back({Token::Kind::end, "", end, 0});
  return tokens;
}

Place place_within(const Value& written, std::size_t start, std::size_t length) {
  const Place& whole = written.place;
  if (!whole.source || whole.line == 0) {
    return whole;
  }
  // YAML has dropped quotes, indentation and some ends of lines, so the two texts are matched by
  // their other bytes.
  const std::string& source = whole.source->text;
  const auto is_blank = [](char symbol) {
    return symbol == ' ' || symbol == '\n' || symbol == '\t';
  };
  std::size_t at = 0;
  for (int line = 1; line < whole.line && at != source.npos; ++line) {
    at = source.find('\n', at);
    at += at == source.npos ? 0 : 1;
  }
  at = at == source.npos ? at : at + whole.column - 1;
  if (at < source.size() && (source[at] == '|' || source[at] == '>')) {
    at = source.find('\n', at);
  }
  start = std::min(start, written.text.find_last_not_of(" \n"));
  for (std::size_t i = 0; i <= start && at < source.size(); ++i) {
    if (i < start && is_blank(written.text[i])) {
      continue;
    }
    at = source.find(written.text[i], at);
    at += i < start && at != source.npos ? 1 : 0;
  }
  if (at >= source.size()) {
    return whole;
  }
  const std::size_t line_start = at == 0 ? 0 : source.rfind('\n', at - 1) + 1;
  return {whole.source,
          1 + static_cast<int>(std::count(source.begin(), source.begin() + line_start, '\n')),
          1 + static_cast<int>(at - line_start),
          static_cast<int>(
              std::clamp<std::size_t>(std::min(length, source.find('\n', at) - at), 1, 200))};
}

}  // namespace netkiln::formula
