#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <netkiln/formats.hpp>
#include <netkiln/words.hpp>

#include "config/tree.hpp"
#include "config/yaml.hpp"
#include "init/draft.hpp"

namespace netkiln {
namespace {

/// Beyond this, a step would take longer to update the weights than to read its rows.
constexpr Index most_bag_weights = 8'000'000;

Index power_of_two_above(Index count) {
  return static_cast<Index>(std::bit_ceil(static_cast<std::size_t>(count)));
}

/// A convolution's memory grows with its context, and that of a bag of n-grams hardly does, so
/// the bag has room for texts far longer than any so far.
Index context_for(const std::vector<std::string_view>& texts, const std::string& tokens) {
  Index most = 0;
  for (std::string_view text : texts) {
    Index count = tokens == "words" ? 0 : std::ssize(text);
    while (tokens == "words" && !take_word(text).empty()) {
      ++count;
    }
    most = std::max(most, count);
  }
  return tokens == "ngrams" ? std::clamp<Index>(power_of_two_above(2 * most), 1024, longest_context)
                            : std::clamp<Index>(power_of_two_above(most), 256, 4096);
}

Index outputs_of(const DraftTarget& target) {
  return target.task == Task::numbers ? 1 : target.values;
}

}  // namespace

std::vector<std::string_view> prose_of(const RawRows& rows, const Draft& draft) {
  const Value* option = draft.dataset.options.find("text");
  const std::vector<Value> listed = option != nullptr ? as_list(*option) : std::vector<Value>();
  std::vector<std::string_view> texts;
  for (const Column* column : rows.with(Column::Role::input)) {
    const std::string number = std::to_string(std::ranges::find(rows.file_columns, column->name) -
                                              rows.file_columns.begin() + 1);
    if (column->kind == Column::Kind::prose) {
      for (Index row = 0; row < rows.count; ++row) {
        texts.push_back(column->prose(row));
      }
    } else if (std::ranges::count(listed, column->name, &Value::text) +
                   std::ranges::count(listed, number, &Value::text) >
               0) {
      texts.insert(texts.end(), column->texts.begin(), column->texts.end());
    }
  }
  return texts;
}

void study_prose(const RawData& data, Draft& draft) {
  const std::vector<std::string_view> texts = prose_of(data.train, draft);
  if (texts.empty() || draft.pretrained || !draft.dataset.has("tokens")) {
    return;
  }
  const Index most = most_bag_weights / outputs_of(draft.targets[0]);
  draft.infer("tokens",
              most < usual_vocabulary
                  ? Value::map().set("ngrams", Value::of_integer(most / 1000 * 1000 + 1000))
                  : Value::of_text("ngrams"),
              "words, pairs of words, and runs of four characters");
  Value tokens = *draft.dataset.options.find("tokens");
  expand_tokens(tokens);
  const Value* type = type_of(tokens);
  draft.infer("context", Value::of_integer(context_for(texts, type != nullptr ? type->text : "")));
}

// With so large an epsilon, Adam moves a rare token's weights as plain gradient descent does, and
// the decay is then the L2 penalty of a linear SVM. Both are the same for each row, whatever the
// batch and the number of rows.
Recipe bag_recipe(const Draft& draft) {
  const Index rows = draft.training_rows;
  const Index batch_size = std::clamp<Index>(power_of_two_above(rows / 64), 16, 256);
  const double steps_per_epoch = static_cast<double>(rows) / static_cast<double>(batch_size);
  const DraftTarget& target = draft.targets[0];
  // The loss of several labels is their mean.
  const Index shares = batch_size * (target.task == Task::tags ? target.values : 1);
  const std::string output = draft.layer_name("output");
  std::string layers;
  std::vector<std::string> names;
  for (const InputEncoding& input : draft.table_inputs) {
    names.push_back(draft.table_inputs.size() == 1
                        ? output
                        : draft.layer_name(fmt::format("text_{}", names.size() + 1)));
    layers += fmt::format("    - {{type: token_bag, name: {}, units: auto, inputs: [{}]}}\n",
                          names.back(), to_flow_yaml(Value::of_text(input.name)));
  }
  if (names.size() > 1) {
    layers += fmt::format("    - {{type: add, name: {}, inputs: [{}]}}\n", output,
                          fmt::join(names, ", "));
  }
  return {.layers = layers,
          .batch_size = batch_size,
          .epochs = std::clamp<Index>(600 * batch_size / rows, 15, 100),
          .label_smoothing = 0.1,
          .is_whole = true,
          .stops_early = false,
          .optimizer =
              fmt::format(R"(
  type: adamw
  learning_rate: 0.15
  epsilon: {:.2g}  # so large that a rare token learns slowly
  weight_decay: {:.2g}
  groups:
    - {{match: "*.gain", learning_rate: 0.22, weight_decay: {:.2g}}}
    - {{match: "*.bias", weight_decay: 0}}
)",
                          0.128 / static_cast<double>(shares), std::min(1.3 / steps_per_epoch, 0.1),
                          std::min(0.8 / steps_per_epoch, 0.04))};
}

}  // namespace netkiln
