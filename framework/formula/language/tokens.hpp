#pragma once

#include <netkiln/value.hpp>

namespace netkiln::formula {

struct Token {
  enum class Kind { name, number, text, symbol, line_end, end };

  Kind kind;
  std::string text;
  std::size_t start;
  std::size_t length;
};

/// As Python's: a line that ends within brackets goes on. The last is Kind::end.
std::vector<Token> tokens_of(const Value& written, std::size_t start, std::size_t end);

}  // namespace netkiln::formula
