#include <limits>
#include <netkiln/shape.hpp>

namespace netkiln {

Index Shape::size() const {
  Index product = 1;
  for (const Index extent : dims) {
    if (__builtin_mul_overflow(product, extent, &product)) {
      return std::numeric_limits<Index>::max();
    }
  }
  return product;
}

std::string Shape::text() const {
  std::string text;
  for (const Index extent : dims) {
    text += text.empty() ? "" : "×";
    text += std::to_string(extent);
  }
  return text.empty() ? "1" : text;
}

}  // namespace netkiln
