#include "config/limits.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "support/text.hpp"

namespace netkiln {

TreeSize TreeSize::of(const Value& tree) {
  TreeSize size{1, std::ssize(tree.text) + std::ssize(tree.key), 0};
  for (const Value& item : tree.items) {
    const TreeSize part = of(item);
    size.values += part.values;
    size.bytes += part.bytes;
    size.depth = std::max(size.depth, part.depth + 1);
  }
  return size;
}

void TreeSize::add(const TreeSize& more, const Place& place) {
  values += more.values;
  bytes += more.bytes;
  if (values > limits::values || bytes > limits::bytes) {
    throw too_large(place);
  }
  if (more.depth > limits::depth) {
    throw InputError(fmt::format("this is nested deeper than the limit of {}", limits::depth),
                     "look for a bracket that is never closed", place);
  }
}

InputError too_large(const Place& place) {
  return InputError(
      fmt::format("the experiment is too large: the limit is {} values and {}, counting each use "
                  "of an alias or an extended file",
                  with_commas(limits::values), format_bytes(limits::bytes)),
      "keep data in a file of its own, and repeat layers with a block", place);
}

}  // namespace netkiln
