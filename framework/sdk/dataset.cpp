#include <algorithm>
#include <netkiln/dataset.hpp>

namespace netkiln {

void Examples::add(const std::vector<float>& input, double target) {
  if (shape.dims.empty()) {
    shape = {std::ssize(input)};
  }
  if (std::ssize(input) != shape.size()) {
    throw InputError("row " + std::to_string(rows() + 1) + " has " + std::to_string(input.size()) +
                         " values, but the dataset's rows have " + std::to_string(shape.size()),
                     "give every row the same shape");
  }
  inputs.insert(inputs.end(), input.begin(), input.end());
  targets.push_back(target);
}

void Examples::add(const std::vector<float>& input, const std::string& label) {
  const Index position = std::ranges::find(labels, label) - labels.begin();
  if (position == std::ssize(labels)) {
    labels.push_back(label);
  }
  add(input, static_cast<double>(position));
}

Index Examples::rows() const {
  const Index width = shape.size();
  return width > 0 ? (std::ssize(inputs) + std::ssize(bytes)) / width : 0;
}

}  // namespace netkiln
