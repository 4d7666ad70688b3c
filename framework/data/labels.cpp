#include "data/labels.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "config/yaml.hpp"
#include "formats/dictionary.hpp"
#include "formats/numbers.hpp"
#include "formats/spelling.hpp"
#include "formats/table/cells.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

constexpr Index most_classes = 100'000;
constexpr Index most_fractional_classes = 30;

std::string loose_label(const std::string& label) {
  const std::string text = folded(label);
  return text.substr(0, text.find_last_not_of(" .,;:!") + 1);
}

std::string label_key(const std::string& label) {
  const std::optional<double> number = plain_number(label);
  const bool is_whole = number && *number == std::floor(*number) && std::abs(*number) < 0x1p53;
  return is_whole ? number_label(*number) : label;
}

}  // namespace

std::string number_label(double number) {
  return number == std::floor(number) ? fmt::format("{:.0f}", number + 0.0)
                                      : fmt::format("{}", static_cast<float>(number));
}

std::vector<std::string> list_classes(const std::vector<std::string>& labels,
                                      const std::string& source) {
  Dictionary seen;
  std::vector<std::pair<double, std::string>> ordered;
  bool fractional = false;
  bool numeric = true;
  for (const std::string& label : labels) {
    if (seen.add(label_key(label)) == std::ssize(ordered)) {
      const std::optional<double> number = plain_number(label);
      numeric = numeric && number;
      fractional = fractional || (number && *number != std::floor(*number));
      ordered.emplace_back(number.value_or(0), label);
    }
  }
  if (seen.size() > (numeric && fractional ? most_fractional_classes : most_classes)) {
    throw file_error(source, 0,
                     "the loss reads the targets as classes, but there are " +
                         counted(seen.size(), "different value"),
                     "for a quantity, use a loss such as mse");
  }
  if (seen.size() < 2) {
    throw file_error(source, 0,
                     ordered.empty() ? "no row has a class"
                                     : "every row has the class " + in_quotes(ordered[0].second),
                     "a classifier needs two classes or more: check the target");
  }
  std::ranges::sort(ordered, [numeric](const auto& a, const auto& b) {
    return numeric ? a < b : a.second < b.second;
  });
  std::vector<std::string> classes(ordered.size());
  std::ranges::transform(ordered, classes.begin(), [](const auto& each) { return each.second; });
  return classes;
}

std::optional<Index> true_class(const std::vector<std::string>& classes) {
  std::array<std::optional<Index>, 2> found;
  for (Index i = 0; i < std::ssize(classes); ++i) {
    // As the perceptron's labels are.
    const std::optional<bool> truth =
        classes[i] == "-1" ? false : written_truth(label_key(classes[i]));
    if (!classes[i].empty() && (!truth || std::exchange(found.at(*truth ? 1 : 0), i))) {
      return std::nullopt;
    }
  }
  return found[0] ? found[1] : std::nullopt;
}

std::vector<Index> match_classes(const std::vector<std::string>& labels,
                                 const std::vector<std::string>& classes) {
  std::unordered_map<std::string, Index> known;
  for (Index i = 0; i < std::ssize(classes); ++i) {
    known.emplace(label_key(classes[i]), i);
  }
  const bool are_truths = true_class(classes).has_value();
  std::vector<Index> numbers;
  for (const std::string& label : labels) {
    const auto same = known.find(label_key(label));
    const auto truth = are_truths && same == known.end() ? written_truth(label) : std::nullopt;
    const auto alike = truth ? std::ranges::find(classes, truth, written_truth) : classes.end();
    numbers.push_back(same != known.end()
                          ? same->second
                          : (alike != classes.end() ? alike - classes.begin() : -1));
  }
  return numbers;
}

std::vector<Index> match_loosely(const std::vector<std::string>& texts,
                                 const std::vector<std::string>& known) {
  std::unordered_map<std::string, Index> exact;
  std::vector<std::string> lower;
  for (const std::string& text : known) {
    exact.emplace(text, std::ssize(lower));
    lower.push_back(folded(text));
  }
  std::vector<std::string> lower_texts(texts.size());
  std::ranges::transform(texts, lower_texts.begin(), folded);
  std::vector<Index> numbers = match_classes(lower_texts, lower);
  for (std::size_t i = 0; i < texts.size(); ++i) {
    const auto same = exact.find(texts[i]);
    numbers[i] = same != exact.end() ? same->second : numbers[i];
  }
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

InputError unknown_labels(const std::vector<std::string>& labels,
                          const std::vector<std::string>& known, const std::string& source) {
  const std::vector<Index> numbers = match_classes(labels, known);
  std::vector<std::string> unknown;
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    if (numbers[i] < 0) {
      unknown.push_back(labels[i]);
    }
  }
  const Value mapping = OptionTraits<Entries<std::string>>::write(respelled_labels(labels, known));
  return file_error(
      source, 0,
      fmt::format("it has the labels {}, but the training data has {}", some_of(unknown),
                  some_of(known)),
      mapping.items.empty()
          ? "correct or remove those rows; a table's dataset.labels maps one spelling to another"
          : "they differ only in spelling: correct them, or for a table set dataset.labels to " +
                to_flow_yaml(mapping));
}

}  // namespace netkiln
