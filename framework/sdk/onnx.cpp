#include <netkiln/onnx.hpp>
#include <numeric>

namespace netkiln {

std::string OnnxNode::real_steps(Index steps) {
  std::vector<Index> numbers(steps);
  std::iota(numbers.begin(), numbers.end(), 0);
  return add("Less", {reshaped(integers(numbers), {1, steps, 1}), reshaped(lengths(), {-1, 1, 1})});
}

std::string OnnxNode::padded_with(const std::string& sequences, Index steps, float value) {
  return lengths().empty() ? sequences
                           : add("Where", {real_steps(steps), sequences, scalar(value)});
}

}  // namespace netkiln
