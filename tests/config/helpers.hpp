#pragma once

#include <string>
#include <vector>

#include "config/load.hpp"
#include "config/tree.hpp"
#include "support/catch.hpp"
#include "support/components.hpp"

namespace netkiln::test {

/// A whole experiment of four lines, to add to or override.
inline const std::string minimal =
    "dataset: mnist\n"
    "model: {layers: [{type: dense, name: hidden, units: 8}, relu, {type: dense, units: 10}]}\n"
    "loss: softmax_cross_entropy\n"
    "optimizer: {type: sgd, learning_rate: 0.5, momentum: 0.9}\n";

inline Value overridden(const std::string& text, const std::vector<std::string>& overrides) {
  Value tree = yaml(text);
  apply_overrides(tree, overrides);
  return tree;
}

inline Experiment checked(const std::string& text, const std::vector<std::string>& overrides = {}) {
  return check_experiment(overridden(text, overrides), builtins());
}

/// What is under a dotted key, on one line.
inline std::string at(const Value& tree, const std::string& key_path) {
  const Value* value = &tree;
  for (const std::string& key : split_key_path(key_path)) {
    value = value->is_list() ? &value->items.at(std::stoul(key)) : value->find(key);
    if (value == nullptr) {
      return "absent";
    }
  }
  return to_flow_yaml(*value);
}

template <class Step>
std::vector<Diagnostic> diagnostics_of(Step step) {
  try {
    step();
  } catch (const InputError& error) {
    return error.diagnostics();
  }
  return {};
}

inline bool same_tree(const Value& a, const Value& b) {
  return a.kind == b.kind && a.key == b.key && a.text == b.text &&
         std::equal(a.items.begin(), a.items.end(), b.items.begin(), b.items.end(), same_tree);
}

inline std::string repeated(const std::string& text, int count) {
  std::string all;
  for (int i = 0; i < count; ++i) {
    all += text;
  }
  return all;
}

/// Some input, and a part of the message that it must give.
struct Refusal {
  std::string input;
  std::string message;
};

}  // namespace netkiln::test
