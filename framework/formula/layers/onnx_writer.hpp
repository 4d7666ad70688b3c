#pragma once

#include <netkiln/onnx.hpp>

#include "formula/layers/region.hpp"

namespace netkiln::formula {

/// Writes a region as ONNX operators, and returns its result. Its inputs have their channels last,
/// and an uneven one has any padding and its `lengths`. Throws InputError if ONNX cannot say it.
std::string write_onnx(const Region& region, bool mixes_rows, OnnxNode& node,
                       const std::vector<std::string>& inputs,
                       const std::vector<std::string>& lengths);

}  // namespace netkiln::formula
