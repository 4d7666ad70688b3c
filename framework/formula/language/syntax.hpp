#pragma once

#include <netkiln/value.hpp>

namespace netkiln::formula {

/// A part of a formula's text.
struct Syntax {
  enum class Kind {
    /// A bound of a slice that is left out.
    nothing,
    number,
    text,
    name,
    ellipsis,
    tuple,
    slice,
    /// `children[0].text`, `children[0](children[1], …)` and `children[0][children[1]]`.
    attribute,
    call,
    subscript,
    /// `text=children[0]` and `*children[0]`.
    keyword,
    starred,
    /// An operator, with the name of its function as `text`; or `and`, `or`, `is` or `is not`.
    operation,
    /// `children[0] if children[1] else children[2]`.
    conditional,
    /// The last child is the value, and the others are what it is given to.
    assignment,
    returned
  };

  Kind kind = Kind::nothing;
  std::string text = {};
  std::vector<Syntax> children = {};
  /// The bytes of the formula that a message marks.
  std::size_t start = 0;
  std::size_t length = 0;
  int depth = 0;
};

inline constexpr std::size_t longest_formula = 20'000;
inline constexpr int deepest_formula = 100;

/// The statements in the text of a value, without its first `before` and last `after` bytes.
/// Throws InputError, at the mistake's own line and column.
std::vector<Syntax> parse_formula(const Value& written, std::size_t before = 0,
                                  std::size_t after = 0);

/// Where some bytes of a value's text were written.
Place place_within(const Value& written, std::size_t start, std::size_t length);

}  // namespace netkiln::formula
