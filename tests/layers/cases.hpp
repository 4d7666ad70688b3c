#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "probe/probe.hpp"
#include "support/components.hpp"

namespace netkiln::test {

/// Options that the defaults do not reach. A component that is not here is still tested.
inline const std::vector<std::string> unusual_layers{
    "{type: dense, units: 17, bias: false}",
    "{type: linear, units: 700, bias: false}",
    "{type: embedding, size: 5000, count: 13}",
    "{type: token_bag, units: 5000, count: 29, weight_init: normal}",
    "{type: number_embedding, size: 19, waves: 5, limit: 0.5}",
    "{type: member_linear, units: 37}",
    "{type: lstm, units: 19, bidirectional: true}",
    "{type: lstm, units: 5, bidirectional: true, output: last}",
    "{type: gru, units: 23, bidirectional: true}",
    "{type: gru, units: 5, output: last}",
    "{type: attention, heads: 2, causal: true, bias: false}",
    "{type: attention, heads: 2, dropout: 0.3, rotary: true}",
    "{type: attention, heads: 1, causal: true, rotary: true}",
    "{type: conv1d, filters: 5, kernel: 4, padding: 'same', bias: false}",
    "{type: conv1d, filters: 4, kernel: 3, dilation: 2, groups: 2, padding: 'causal'}",
    "{type: conv1d, filters: 38, kernel: 2, stride: 3, padding: 4, groups: 2}",
    "{type: max_pool1d, kernel: 3, stride: 2, padding: 1}",
    "{type: avg_pool1d, kernel: 4, stride: 1, padding: 1}",
    "{type: conv2d, filters: 16, kernel: 5, padding: 2}",
    "{type: conv2d, filters: 5, kernel: [2, 4], padding: 'same', bias: false}",
    "{type: conv2d, filters: 6, kernel: [3, 2], stride: [2, 3], padding: [1, 2]}",
    "{type: conv2d, filters: 8, kernel: 3, dilation: [2, 3], padding: 'same'}",
    "{type: conv2d, filters: 6, kernel: 3, groups: 2, padding: 1}",
    "{type: conv2d, filters: 24, kernel: 3, groups: 24, stride: 2}",
    "{type: conv2d, filters: 32, kernel: 1, stride: 2}",
    "{type: conv2d, filters: 3, kernel: 2, padding: 3}",
    "{type: conv2d, filters: 3, kernel: 2, stride: 4}",
    "{type: conv_transpose2d, filters: 1, kernel: 4, stride: 2, padding: 1}",
    "{type: conv_transpose2d, filters: 16, kernel: 3, stride: 2, padding: 'same', bias: false}",
    "{type: conv_transpose2d, filters: 3, kernel: [1, 2], stride: 3, padding: 'same'}",
    "{type: conv_transpose2d, filters: 6, kernel: 2, stride: [3, 2], output_padding: [2, 1]}",
    "{type: conv_transpose2d, filters: 6, kernel: 3, dilation: 2, groups: 2, padding: [1, 2]}",
    "{type: conv_transpose2d, filters: 24, kernel: 2, stride: 2, groups: 24}",
    "{type: conv_transpose2d, filters: 5, kernel: 1, stride: 2}",
    "{type: upsample2d, factor: [1, 3]}",
    "{type: upsample2d, factor: [3, 2], mode: bilinear}",
    "{type: group_norm, groups: 1, epsilon: 0.1}",
    "{type: group_norm, groups: 4}",
    "{type: max_pool2d, kernel: 2}",
    "{type: max_pool2d, kernel: 3, stride: 2, padding: 1}",
    "{type: max_pool2d, kernel: [2, 3], stride: [3, 1], padding: [1, 0]}",
    "{type: avg_pool2d, kernel: 2}",
    "{type: avg_pool2d, kernel: 3, stride: 2, padding: 1}",
    "{type: avg_pool2d, kernel: [2, 3], stride: [3, 1], padding: [1, 0]}",
    "{type: batch_norm, momentum: 0.5, epsilon: 0.1}",
    "{type: layer_norm, epsilon: 0.1}",
    "{type: dropout, rate: 0}",
    "{type: dropout, rate: 0.8}",
    "{type: leaky_relu, slope: 0.3}",
    "{type: leaky_relu, slope: -0.5}",
    "{type: reshape, shape: [12]}",
    "{type: reshape, shape: [3, 2, 2]}",
    "{type: reshape, shape: [4, 1, 3]}",
    "{type: reshape, shape: [2, 6]}",
};

/// Each registered component of the kind with guessed options, and then the unusual ones.
template <class Interface>
std::vector<std::pair<std::string, Choice<Interface>>> every_case(
    const std::vector<std::string>& unusual, const std::vector<std::string>& not_guessed) {
  std::vector<std::pair<std::string, Choice<Interface>>> cases;
  for (const Registration& registration : builtins()->all()) {
    if (registration.kind == Interface::kind &&
        std::ranges::count(not_guessed, registration.name) == 0) {
      cases.emplace_back(registration.name,
                         Choice<Interface>(guess_options(registration), *builtins()));
    }
  }
  for (const std::string& text : unusual) {
    cases.emplace_back(text, choose<Interface>(text));
  }
  return cases;
}

/// The engine expands a block or a formula, so neither runs itself.
inline auto every_layer() {
  return every_case<Layer>(unusual_layers, {"block", "formula", "reshape"});
}

}  // namespace netkiln::test
