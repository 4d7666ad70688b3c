#include "data/labels.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <span>

#include "config/yaml.hpp"
#include "formats/dictionary.hpp"
#include "formats/messages.hpp"
#include "formats/numbers.hpp"
#include "formats/spelling.hpp"

namespace netkiln {
namespace {

constexpr Index most_classes = 100'000;
constexpr Index most_fractional_classes = 30;

std::string number_label(double number) {
  return number == std::floor(number) ? fmt::format("{:.0f}", number + 0.0)
                                      : fmt::format("{}", static_cast<float>(number));
}

void undo_one_hot(Examples& examples) {
  const Index width = examples.target_width;
  for (Index row = 0; row < examples.rows(); ++row) {
    const std::span<const double> values(examples.targets.data() + row * width, width);
    if (!examples.labels.empty() || std::ranges::count(values, 1) != 1 ||
        std::ranges::count(values, 0) != width - 1) {
      throw file_error(
          examples.source, 0,
          fmt::format("the loss needs one class a row, but the targets at index {} are "
                      "{} values that are not one-hot",
                      row, width),
          "give one label a row, or use a loss for numbers such as mse");
    }
    examples.targets[row] = static_cast<double>(std::ranges::find(values, 1) - values.begin());
  }
  examples.targets.resize(examples.rows());
  examples.target_width = 1;
}

void label_numbers(Examples& examples) {
  std::map<double, double> positions;
  for (double& target : examples.targets) {
    const auto [entry, is_new] = positions.emplace(target, positions.size());
    if (is_new) {
      examples.labels.push_back(number_label(target));
    }
    target = entry->second;
  }
}

void number_labels(Examples& examples) {
  for (double& target : examples.targets) {
    const std::string& label = examples.labels[static_cast<Index>(target)];
    const std::optional<double> number = plain_number(label);
    if (!number) {
      throw file_error(examples.source, 0,
                       "the loss needs numbers, but a target is " + in_quotes(label),
                       "for classes, use the loss softmax_cross_entropy");
    }
    target = *number;
  }
  examples.labels.clear();
}

std::string loose_label(const std::string& label) {
  const std::string text = folded(label);
  return text.substr(0, text.find_last_not_of(" .,;:!") + 1);
}

}  // namespace

void read_targets_as(TargetKind kind, Examples& examples) {
  if (kind == TargetKind::numbers) {
    if (!examples.labels.empty()) {
      number_labels(examples);
    }
    return;
  }
  if (examples.target_width > 1) {
    undo_one_hot(examples);
  }
  if (examples.labels.empty()) {
    label_numbers(examples);
  }
}

std::string label_key(const std::string& label) {
  const std::optional<double> number = plain_number(label);
  const bool is_whole = number && *number == std::floor(*number) && std::abs(*number) < 0x1p53;
  return is_whole ? number_label(*number) : label;
}

std::vector<std::string> list_classes(const Data& data) {
  Dictionary seen;
  std::vector<std::pair<double, std::string>> ordered;
  bool fractional = false;
  bool numeric = true;
  for (const Examples* examples : {&data.train, &data.validation, &data.test}) {
    for (const std::string& label : examples->labels) {
      if (seen.add(label_key(label)) == std::ssize(ordered)) {
        const std::optional<double> number = plain_number(label);
        numeric = numeric && number;
        fractional = fractional || (number && *number != std::floor(*number));
        ordered.emplace_back(number.value_or(0), label);
      }
    }
  }
  if (seen.size() > (numeric && fractional ? most_fractional_classes : most_classes)) {
    throw file_error(data.train.source, 0,
                     "the loss reads the targets as classes, but there are " +
                         counted(seen.size(), "different value"),
                     "for a quantity, use a loss such as mse");
  }
  if (seen.size() < 2) {
    throw file_error(data.train.source, 0,
                     "every row has the class " + in_quotes(ordered[0].second),
                     "a classifier needs two classes or more: check the target");
  }
  std::ranges::sort(ordered, [numeric](const auto& a, const auto& b) {
    return numeric ? a < b : a.second < b.second;
  });
  std::vector<std::string> classes(ordered.size());
  std::ranges::transform(ordered, classes.begin(), [](const auto& each) { return each.second; });
  return classes;
}

std::vector<Index> match_classes(const std::vector<std::string>& labels,
                                 const std::vector<std::string>& classes) {
  Dictionary known;
  for (const std::string& name : classes) {
    known.add(label_key(name));
  }
  std::vector<Index> numbers(labels.size());
  std::ranges::transform(labels, numbers.begin(), [&known](const std::string& label) {
    return known.find(label_key(label));
  });
  return numbers;
}

Entries<std::string> respelled_labels(const std::vector<std::string>& labels,
                                      const std::vector<std::string>& known) {
  std::multimap<std::string, std::string> loose;
  for (const std::string& label : known) {
    loose.emplace(loose_label(label), label);
  }
  const std::vector<Index> numbers = match_classes(labels, known);
  Entries<std::string> mapping;
  for (std::size_t i = 0; i < labels.size(); ++i) {
    if (const std::string key = loose_label(labels[i]); numbers[i] < 0 && loose.count(key) == 1) {
      mapping.emplace_back(labels[i], loose.find(key)->second);
    }
  }
  return mapping;
}

std::optional<std::string> describe_alike_labels(const std::vector<std::string>& labels,
                                                 std::string_view plural) {
  std::map<std::string, std::string> firsts;
  Entries<std::string> alike;
  for (const std::string& name : labels) {
    if (const auto [first, is_new] = firsts.try_emplace(loose_label(name), name); !is_new) {
      alike.emplace_back(name, first->second);
    }
  }
  if (alike.empty()) {
    return std::nullopt;
  }
  return fmt::format("{} and {} are different {}{}", in_quotes(alike[0].second),
                     in_quotes(alike[0].first), plural,
                     alike.size() > 1 ? ", as are others that differ as little" : "");
}

InputError unknown_labels(const Examples& examples, const std::vector<std::string>& known) {
  const std::vector<Index> numbers = match_classes(examples.labels, known);
  std::vector<std::string> unknown;
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    if (numbers[i] < 0) {
      unknown.push_back(examples.labels[i]);
    }
  }
  const Value mapping =
      OptionTraits<Entries<std::string>>::write(respelled_labels(examples.labels, known));
  return file_error(
      examples.source, 0,
      fmt::format("it has the labels {}, but the training data has {}", some_of(unknown),
                  some_of(known)),
      mapping.items.empty()
          ? "correct or remove those rows; a table's dataset.labels maps one spelling to another"
          : "they differ only in spelling: correct them, or for a table set dataset.labels to " +
                to_flow_yaml(mapping));
}

}  // namespace netkiln
