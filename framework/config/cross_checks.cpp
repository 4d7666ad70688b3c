#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "config/checker.hpp"
#include "config/experiment.hpp"
#include "config/head_checks.hpp"
#include "config/tree.hpp"

namespace netkiln {
namespace {

constexpr Index default_epochs = 10;

/// The entry, unless it is absent or was already found at fault.
const Value* sound_entry(const Value& tree, std::string_view key_path) {
  const Value* value = &tree;
  for (const std::string& key : split_key_path(key_path)) {
    value = value != nullptr ? value->find(key) : nullptr;
  }
  return value != nullptr && value->kind != Value::Kind::plain ? value : nullptr;
}

void check_run_name(const Value& tree, Problems& problems) {
  constexpr std::size_t longest = 200;
  const Value* name = sound_entry(tree, "name");
  const auto is_unfit = [](unsigned char c) { return c < ' ' || c == '/'; };
  if (name != nullptr &&
      (name->text.empty() || name->text == "." || name->text == ".." ||
       name->text.size() > longest || std::ranges::any_of(name->text, is_unfit))) {
    problems.add("the name " + found_text(*name) + " cannot name a folder of results",
                 fmt::format("give a 'name' of 1 to {} bytes on one line, with no '/'", longest),
                 name->place);
  }
}

void check_needed_parts(const Value& tree, Problems& problems) {
  const Value* dataset = tree.find("dataset");
  const Value* heads = sound_entry(tree, "heads");
  const bool lacks_loss = tree.find("loss") == nullptr && heads != nullptr && heads->items.empty();
  // It knows its input and its weights, and so can compute as it is.
  const Value* layers = sound_entry(tree, "model.layers");
  if (layers != nullptr && lacks_loss && tree.find("optimizer") == nullptr &&
      std::ranges::any_of(layers->items, [](const Value& layer) {
        return type_of(layer) != nullptr && type_of(layer)->text == "pretrained";
      })) {
    return;
  }
  if (dataset == nullptr) {
    if (const Value* inputs = sound_entry(tree, "model.inputs");
        inputs != nullptr && inputs->items.empty()) {
      problems.add("the experiment has no 'dataset'",
                   "add one, such as 'dataset: mnist', or give 'model.inputs' to compute without",
                   tree.place);
    }
    return;
  }
  if (lacks_loss) {
    problems.add("an experiment with a dataset needs a 'loss'",
                 "write 'loss: softmax_cross_entropy' for classes, or 'loss: mse' for numbers",
                 tree.place);
  }
  if (tree.find("optimizer") == nullptr) {
    problems.add("an experiment with a dataset needs an 'optimizer'", "write 'optimizer: adam'",
                 tree.place);
  }
}

void settle_length(Value& tree, Problems& problems) {
  Value* training = tree.find("training");
  const bool has_epochs = training->find("epochs") != nullptr;
  const Value* steps = training->find("steps");
  if (has_epochs && steps != nullptr) {
    problems.add("'training' has both 'epochs' and 'steps'", "keep one", steps->key_place);
  } else if (!has_epochs && steps == nullptr && tree.find("dataset") != nullptr) {
    Value epochs = Value::of_integer(default_epochs);
    epochs.key = "epochs";
    training->items.insert(training->items.begin(), std::move(epochs));
  }
}

void check_averaging(const Value& tree, Problems& problems) {
  if (const Value* decay = sound_entry(tree, "training.average_decay");
      decay != nullptr && sound_entry(tree, "training.average_weights") != nullptr) {
    problems.add("'training' has both 'average_weights' and 'average_decay'",
                 "keep one, and set the other to null", decay->key_place);
  }
}

void settle_split(const Value* written, Value& split, Problems& problems) {
  for (const char* key : {"validation", "test"}) {
    const Value* size = sound_entry(split, key);
    if (size != nullptr && size->number() == 0) {
      split.erase(key);
    } else if (size != nullptr && size->number() == 1 &&
               written->find(key)->text.find('.') != std::string::npos) {
      problems.add(
          fmt::format("'split.{}' as a fraction of 1.0 would leave no row to train on", key),
          "write a fraction below 1, such as 0.2, or 1 for a single row", size->place);
    } else if (size != nullptr && size->number() > 1 && std::fmod(size->number(), 1) != 0) {
      problems.add(fmt::format("'split.{}' is neither a fraction nor a count of rows", key),
                   "write a fraction below 1, such as 0.2, or a whole number", size->place);
    }
  }
  const Value* method = sound_entry(split, "method");
  if (const Value* by = sound_entry(split, "by"); by != nullptr && !as_list(*by).empty() &&
                                                  method != nullptr && method->text != "first" &&
                                                  method->text != "last") {
    problems.add(fmt::format("'split.by' orders the rows, but the method '{}' draws them by chance",
                             method->text),
                 "use the method last or first, or leave 'by' out", by->place);
  }
  const Value* folds = sound_entry(split, "folds");
  const Value* fold = sound_entry(split, "fold");
  if (folds != nullptr && split.find("validation") != nullptr) {
    problems.add("'split' has both 'validation' and 'folds'",
                 "a fold is the validation split, so remove 'validation' or set it to null",
                 folds->key_place);
  }
  if (fold != nullptr && split.find("folds") == nullptr) {
    problems.add("'split.fold' needs 'split.folds'", "say how many folds there are", fold->place);
  } else if (fold != nullptr && folds != nullptr && fold->integer() >= folds->integer()) {
    problems.add(fmt::format("there is no fold {} among {}", fold->text, folds->text),
                 fmt::format("they are numbered 0 to {}", folds->integer() - 1), fold->place);
  }
}

void refuse_repeats(const Value& tree, const std::string& key_path, Problems& problems) {
  const Value* list = sound_entry(tree, key_path);
  std::vector<std::string> seen;
  for (std::size_t i = 0; list != nullptr && i < list->items.size(); ++i) {
    const Value* name = type_of(list->items[i]);
    if (name != nullptr && !name->text.empty() && std::ranges::count(seen, name->text) > 0) {
      problems.add(fmt::format("'{}' lists '{}' twice", key_path, name->text), "keep one",
                   name->place);
    } else if (name != nullptr) {
      seen.push_back(name->text);
    }
  }
}

void check_chosen_metric(const Value& tree, const std::string& key_path,
                         const std::vector<std::string>& splits, Problems& problems) {
  const Value* chosen = sound_entry(tree, key_path);
  if (chosen == nullptr) {
    return;
  }
  const std::vector<std::string> known = figure_names(tree);
  const std::string start = chosen->text.substr(0, chosen->text.find('.'));
  const Value* heads = sound_entry(tree, "heads");
  const bool names_split =
      start != chosen->text && (heads == nullptr || heads->find(start) == nullptr);
  const std::string split = names_split ? start : "validation";
  const std::string name = chosen->text.substr(names_split ? start.size() + 1 : 0);
  if (split == "test" || split == "test_unseen" || name.starts_with("test_")) {
    problems.add(fmt::format("'{}' names a test metric, and nothing is chosen by one", key_path),
                 "the test rows would no longer be unseen; use the validation split",
                 chosen->place);
    return;
  }
  if (std::ranges::count(splits, split) == 0) {
    problems.add(fmt::format("'{}' cannot use the split '{}'", key_path, split),
                 fmt::format("write validation.{}", name), chosen->place);
    return;
  }
  if (!known.empty() && std::ranges::count(known, name) == 0) {
    problems.add(fmt::format("'{}' names '{}', which is not measured", key_path, name),
                 "add it to 'metrics' if it is one; " + suggest(name, known), chosen->place);
  }
}

}  // namespace

void cross_check(const Value& written, Value& tree, Problems& problems) {
  check_run_name(tree, problems);
  check_needed_parts(tree, problems);
  settle_heads(tree, problems);
  settle_length(tree, problems);
  check_averaging(tree, problems);
  settle_split(written.find("split"), *tree.find("split"), problems);
  for (const char* key_path : {"logging.evaluate_on", "logging.loggers"}) {
    refuse_repeats(tree, key_path, problems);
  }
  check_chosen_metric(tree, "training.early_stopping.metric", {"validation"}, problems);
  check_chosen_metric(tree, "sweep.metric", {"validation", "validation_unseen", "train"}, problems);
}

}  // namespace netkiln
