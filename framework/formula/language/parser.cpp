#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "formula/language/syntax.hpp"
#include "formula/language/tokens.hpp"

namespace netkiln::formula {
namespace {

using Form = Syntax::Kind;

/// Python's, from the loosest to the tightest.
enum Binding {
  either,
  both,
  negation,
  comparison,
  bits_or,
  bits_xor,
  bits_and,
  terms,
  factors,
  sign
};

struct Operator {
  std::string_view symbol;
  const char* function;
  Binding binding;
};

constexpr std::array<Operator, 19> operators{{{"or", "or", either},
                                              {"and", "and", both},
                                              {"is", "is", comparison},
                                              {"<", "lt", comparison},
                                              {"<=", "le", comparison},
                                              {">", "gt", comparison},
                                              {">=", "ge", comparison},
                                              {"==", "eq", comparison},
                                              {"!=", "ne", comparison},
                                              {"|", "logical_or", bits_or},
                                              {"^", "logical_xor", bits_xor},
                                              {"&", "logical_and", bits_and},
                                              {"+", "add", terms},
                                              {"-", "sub", terms},
                                              {"*", "mul", factors},
                                              {"/", "div", factors},
                                              {"//", "floor_divide", factors},
                                              {"%", "remainder", factors},
                                              {"@", "matmul", factors}}};

constexpr std::array<std::string_view, 17> reserved_words{
    "and", "or",  "not",    "is",  "if",     "else",   "elif", "for",   "while",
    "in",  "def", "lambda", "try", "import", "return", "with", "assert"};

const Operator* operator_for(std::string_view symbol) {
  const auto* const found = std::ranges::find(operators, symbol, &Operator::symbol);
  return found == operators.end() ? nullptr : found;
}

class Parser {
 public:
  Parser(const Value& written, std::vector<Token> tokens)
      : written_(written), tokens_(std::move(tokens)) {}

  std::vector<Syntax> statements() {
    std::vector<Syntax> all;
    for (; token().kind != Token::Kind::end; next_ += token().kind == Token::Kind::end ? 0 : 1) {
      if (token().kind == Token::Kind::line_end) {
        continue;
      }
      if (!all.empty() && all.back().kind == Form::returned) {
        throw mistake("the formula has given its result before this line",
                      "assign each earlier line to a name, and return the last");
      }
      all.push_back(statement());
      if (token().kind != Token::Kind::line_end && token().kind != Token::Kind::end) {
        throw unexpected("an operator or the end of the line");
      }
    }
    if (all.empty() || all.back().kind != Form::returned) {
      throw mistake("the formula gives no result", "end it with a line such as 'return x'");
    }
    return all;
  }

 private:
  const Token& token() const { return tokens_[next_]; }
  bool is_at(std::string_view text) const {
    return token().kind != Token::Kind::text && token().text == text;
  }
  bool skip(std::string_view text) {
    const bool is_there = is_at(text);
    next_ += is_there ? 1 : 0;
    return is_there;
  }

  InputError mistake(std::string message, std::string hint) const {
    return InputError(std::move(message), std::move(hint),
                      place_within(written_, token().start, token().length));
  }

  InputError unexpected(const std::string& expected) const {
    if (is_at("for") || is_at("while") || is_at("if") || is_at("def") || is_at("lambda")) {
      return mistake(fmt::format("a formula has no '{}' here", token().text),
                     "choose with where(…) or 'a if option else b'; 'state' runs along a sequence, "
                     "and a block repeats layers");
    }
    const bool is_over = token().kind == Token::Kind::line_end || token().kind == Token::Kind::end;
    return mistake(
        fmt::format("expected {}, but found {}", expected,
                    is_over ? "the end of the line" : '\'' + token().text + '\''),
        "write it as in PyTorch; for several lines, start the formula with 'forward: |'");
  }

  void expect(const std::string& text) {
    if (!skip(text)) {
      throw unexpected('\'' + text + '\'');
    }
  }

  InputError too_deep() const {
    return mistake(
        fmt::format("the formula is nested deeper than the limit of {}", deepest_formula),
        "give some of its parts a line and a name of their own");
  }

  template <class... Children>
  Syntax made(Form form, std::string text, const Token& at, Children&&... children) const {
    Syntax node{form, std::move(text), {}, at.start, at.length};
    (adopt(node, std::forward<Children>(children)), ...);
    return node;
  }

  void adopt(Syntax& parent, Syntax child) const {
    parent.depth = std::max(parent.depth, child.depth + 1);
    if (parent.depth > deepest_formula) {
      throw too_deep();
    }
    parent.children.push_back(std::move(child));
  }

  Syntax statement() {
    const Token& first = token();
    if (skip("return")) {
      return made(Form::returned, "", first, several());
    }
    Syntax left = several();
    const Token& mark = token();
    if (mark.kind == Token::Kind::symbol && mark.text.size() > 1 && mark.text.back() == '=') {
      const std::string symbol = mark.text.substr(0, mark.text.size() - 1);
      ++next_;
      const char* function = symbol == "**" ? "pow" : operator_for(symbol)->function;
      Syntax value = made(Form::operation, function, mark, Syntax(left), several());
      return made(Form::assignment, "", mark, std::move(left), std::move(value));
    }
    Syntax line = made(is_at("=") ? Form::assignment : Form::returned, "", mark, std::move(left));
    while (skip("=")) {
      adopt(line, several());
    }
    return line;
  }

  bool ends_list() const {
    return is_at(")") || is_at("]") || is_at("=") || token().kind == Token::Kind::line_end ||
           token().kind == Token::Kind::end;
  }

  /// One item, or with commas a tuple.
  template <class Item>
  Syntax listed(const Item& item, bool is_tuple = false) {
    Syntax tuple = made(Form::tuple, "", token());
    do {
      if (ends_list() && is_tuple) {
        break;
      }
      adopt(tuple, item());
      is_tuple = is_tuple || is_at(",");
    } while (skip(","));
    return is_tuple ? tuple : std::move(tuple.children[0]);
  }

  Syntax several(bool is_tuple = false) {
    return listed([this] { return item(); }, is_tuple);
  }

  Syntax item() {
    const Token& star = token();
    return skip("*") ? made(Form::starred, "", star, expression()) : expression();
  }

  Syntax argument() {
    const Token& name = token();
    if (name.kind != Token::Kind::name || tokens_[next_ + 1].text != "=") {
      return item();
    }
    next_ += 2;
    return made(Form::keyword, name.text, name, expression());
  }

  Syntax index() {
    Syntax slice = made(Form::slice, "", token());
    do {
      adopt(slice, is_at(":") || (!slice.children.empty() && (is_at(",") || is_at("]")))
                       ? Syntax()
                       : expression());
    } while (slice.children.size() < 3 && skip(":"));
    return slice.children.size() > 1 ? slice : std::move(slice.children[0]);
  }

  Syntax expression() {
    Syntax value = operations(either);
    const Token& word = token();
    if (!skip("if")) {
      return value;
    }
    Syntax condition = operations(either);
    expect("else");
    return made(Form::conditional, "", word, std::move(value), std::move(condition),
                deeper([this] { return expression(); }));
  }

  template <class Part>
  Syntax deeper(const Part& part) {
    if (++depth_ > 2 * deepest_formula) {
      throw too_deep();
    }
    Syntax node = part();
    --depth_;
    return node;
  }

  /// All that is joined by operators which bind at least so tightly.
  Syntax operations(int loosest) {
    Syntax left = deeper([&] { return prefixed(loosest); });
    for (bool has_compared = false;;) {
      const Token& at = token();
      const Operator* found = at.kind == Token::Kind::text ? nullptr : operator_for(at.text);
      if (found == nullptr || found->binding < loosest) {
        return left;
      }
      if (found->binding == comparison && std::exchange(has_compared, true)) {
        throw mistake("comparisons cannot be chained", "write (a < b) & (b < c)");
      }
      ++next_;
      std::string function = at.text == "is" && skip("not") ? "is not" : found->function;
      left = made(Form::operation, std::move(function), at, std::move(left),
                  operations(found->binding + 1));
    }
  }

  Syntax prefixed(int loosest) {
    const Token& at = token();
    if (loosest <= negation && skip("not")) {
      return made(Form::operation, "logical_not", at, operations(negation));
    }
    if (skip("-") || skip("~")) {
      return made(Form::operation, at.text == "-" ? "neg" : "logical_not", at, operations(sign));
    }
    if (skip("+")) {
      return operations(sign);
    }
    Syntax base = suffixed();
    const Token& stars = token();
    return skip("**") ? made(Form::operation, "pow", stars, std::move(base), operations(sign))
                      : base;
  }

  Syntax suffixed() {
    for (Syntax value = atom();;) {
      const Token& at = token();
      if (skip(".")) {
        if (token().kind != Token::Kind::name) {
          throw unexpected("a name");
        }
        value = made(Form::attribute, token().text, token(), std::move(value));
        ++next_;
      } else if (skip("(")) {
        Syntax call{Form::call, "", {}, value.start, value.length};
        adopt(call, std::move(value));
        for (Syntax& given : listed([this] { return argument(); }, true).children) {
          adopt(call, std::move(given));
        }
        expect(")");
        value = std::move(call);
      } else if (skip("[")) {
        value = made(Form::subscript, "", at, std::move(value), listed([this] { return index(); }));
        expect("]");
      } else {
        return value;
      }
    }
  }

  Syntax atom() {
    const Token& at = token();
    if (skip("(") || skip("[")) {
      Syntax inner = several(at.text == "[" || is_at(")"));
      inner.text = at.text == "[" ? at.text : inner.text;
      expect(at.text == "[" ? "]" : ")");
      return inner;
    }
    if (skip("...")) {
      return made(Form::ellipsis, "", at);
    }
    const bool is_name =
        at.kind == Token::Kind::name && std::ranges::count(reserved_words, at.text) == 0;
    if (!is_name && at.kind != Token::Kind::number && at.kind != Token::Kind::text) {
      throw unexpected("a value");
    }
    ++next_;
    return made(is_name ? Form::name : (at.kind == Token::Kind::text ? Form::text : Form::number),
                at.text, at);
  }

  const Value& written_;
  std::vector<Token> tokens_;
  std::size_t next_ = 0;
  int depth_ = 0;
};

}  // namespace

std::vector<Syntax> parse_formula(const Value& written, std::size_t before, std::size_t after) {
  if (!written.is_scalar()) {
    throw InputError("a formula is text, but YAML has read this as something else",
                     "put it in quotes, or on lines of its own after 'forward: |'", written.place);
  }
  if (written.text.size() > longest_formula) {
    throw InputError("the formula is longer than the limit of 20,000 bytes",
                     "make modules of its parts", written.place);
  }
  return Parser(written, tokens_of(written, before, written.text.size() - after)).statements();
}

}  // namespace netkiln::formula
