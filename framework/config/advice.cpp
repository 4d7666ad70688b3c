#include "config/advice.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string_view>

#include "config/experiment.hpp"
#include "config/tree.hpp"

namespace netkiln {
namespace {

/// What PyTorch and Keras call our types and options, where the spelling is no guide.
constexpr auto foreign_names = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"bce", "sigmoid_cross_entropy"},
    {"binary_crossentropy", "sigmoid_cross_entropy"},
    {"categorical_crossentropy", "softmax_cross_entropy"},
    {"cross_entropy", "softmax_cross_entropy"},
    {"crossentropy", "softmax_cross_entropy"},
    {"CrossEntropyLoss", "softmax_cross_entropy"},
    {"gamma", "factor"},
    {"Linear", "dense"},
    {"lr", "learning_rate"},
    {"out_channels", "filters"},
    {"out_features", "units"},
    {"p", "rate"},
    {"pool_size", "kernel"},
    {"sparse_categorical_crossentropy", "softmax_cross_entropy"},
    {"step_size", "every"},
    {"swish", "silu"},
});

/// Our word for another framework's, if it is one of `known`. Any other name stays as it is.
std::string in_our_words(const std::string& name, const std::vector<std::string>& known) {
  for (const auto& [theirs, ours] : foreign_names) {
    if (name == theirs && std::ranges::count(known, ours) > 0) {
      return std::string(ours);
    }
  }
  return name;
}

/// Where an experiment has a key of this name, such as "training.epochs".
std::string home_of_key(const std::string& key) {
  static const std::vector<Option> top = Spec<Experiment>::collect().options;
  for (const Option& option : top) {
    if (option.name == key) {
      return "at the top level";
    }
  }
  for (const Option& section : top) {
    for (const Option& field : section.type.fields) {
      if (field.name == key) {
        return "under '" + section.name + "'";
      }
    }
  }
  return key == "learning_rate" || key == "lr" ? "under 'optimizer', as 'learning_rate'" : "";
}

}  // namespace

KeyAdvice advise_on_key(const std::string& key, const std::vector<std::string>& known,
                        bool in_section) {
  if (key.find("\xC2\xA0") != std::string::npos) {
    return {"it has a no-break space, so type the spaces again"};
  }
  if (const auto mark = key.find_first_of(":="); mark != std::string::npos) {
    return {"write key: value, with a colon and a space", key.substr(0, mark)};
  }
  if (key.find('[') != std::string::npos) {
    return {"an override reaches a list's item with a dot, as in model.layers.0.units"};
  }
  if (key.find('.') != std::string::npos) {
    return {"dotted keys are for overrides; in a file, nest them"};
  }
  if (const std::string home = in_section ? home_of_key(key) : "";
      !home.empty() && in_our_words(key, known) == key) {
    return {"it belongs " + home, key};
  }
  if (known.empty()) {
    return {"it takes no options"};
  }
  std::vector<std::string> candidates = known;
  if (candidates.front() == "name" && in_section) {
    candidates.emplace_back("extends");
  }
  const std::string ours = in_our_words(key, candidates);
  return {suggest(ours, candidates), nearest_name(ours, candidates)};
}

InputError unknown_type(const Value& type, Kind kind, const Registry& registry) {
  const std::vector<std::string> known = registry.names(kind);
  std::string hint = suggest(in_our_words(type.text, known), known);
  for (const Kind other : all_kinds) {
    if (registry.find(other, type.text) != nullptr) {
      hint = fmt::format("it is of the kind '{}'; {}", kind_name(other), hint);
    }
  }
  if (type.text == "none" || type.text == "None") {
    hint = "to have none, write null";
  } else if (type.text.find(',') != std::string::npos) {
    hint = "a list needs brackets: [a, b]";
  } else if (kind == Kind::dataset && type.text.find_first_of("./") < type.text.size() - 1) {
    hint = "a file is written {type: csv, path: FILE, ...}; " + hint;
  }
  return InputError(fmt::format("there is no {} {}", kind_name(kind), found_text(type)), hint,
                    type.place);
}

InputError missing_type(const Value& component, Kind kind) {
  const std::string message = fmt::format("this {} needs a 'type'", kind_name(kind));
  for (const Value& entry : component.items) {
    if (const KeyAdvice advice = advise_on_key(entry.key, {"type"}, false);
        entry.key != "type" && advice.meant == "type") {
      return InputError(message, advice.hint, entry.key_place);
    }
  }
  return InputError(
      message,
      fmt::format("write {{type: NAME, ...}}; 'netkiln list {}' shows the names", kind_name(kind)),
      component.place);
}

}  // namespace netkiln
