#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "init/draft.hpp"
#include "init/model_text.hpp"

namespace netkiln {
namespace {

/// The layers that make a flat row of each text, picture and embedded column, and their names.
struct SideInputs {
  std::string layers;
  std::vector<std::string> names;
  /// Texts that are read as n-grams, and those that are read token by token.
  Index bags = 0;
  Index texts = 0;
  Index pictures = 0;
  Index ids = 0;
  /// The embeddings of the texts and the ids.
  std::vector<std::string> tables;
  /// How many inputs of an ensemble would cost as much as those two kinds do.
  Index cost = 0;
  /// Null if no other column is learned from.
  const InputEncoding* plain = nullptr;

  explicit SideInputs(const Draft& draft) {
    for (const InputEncoding& input : draft.table_inputs) {
      const std::string& source = input.name;
      if (input.columns[0]->column().tokens.type() == "ngrams") {
        add_bag(source, draft.layer_name(fmt::format("text_{}", ++bags)));
        cost += 2 * bag_units;
      } else if (input.columns[0]->tokens() != nullptr) {
        tables.push_back(draft.layer_name(fmt::format("embedding_{}", ++texts)));
        add_text(source, draft.layer_name(fmt::format("phrases_{}", texts)));
        cost += 128 + 8 * input.shape()[0];
      } else if (input.vocabulary() > 0) {
        tables.push_back(draft.layer_name(fmt::format("id_{}", ++ids)));
        add_id(source, tables.back());
        cost += 16;
      } else if (input.shape().is_image()) {
        add_picture(source, draft.layer_name(fmt::format("picture_{}", ++pictures)), input.shape());
      } else {
        plain = &input;
      }
    }
  }

  /// Ends with all of them in one row, after `first` unless that is empty.
  std::string joined(const std::string& first) const {
    if (names.size() + (first.empty() ? 0 : 1) < 2) {
      return layers;
    }
    return fmt::format("{}    - {{type: concat, inputs: [{}{}]}}\n", layers,
                       first.empty() ? "" : first + ", ", fmt::join(names, ", "));
  }

 private:
  static constexpr Index bag_units = 32;

  void add_bag(const std::string& source, const std::string& name) {
    layers +=
        model_text("bag_column", {{"result", name}, {"units", bag_units}, source_option(source)});
    names.push_back(name);
  }

  void add_text(const std::string& source, const std::string& name) {
    layers += model_text("text_column",
                         {{"table", tables.back()}, {"result", name}, source_option(source)});
    names.push_back(name);
  }

  void add_id(const std::string& source, const std::string& name) {
    layers += model_text("id_column", {{"table", name}, source_option(source)});
    names.push_back(name);
  }

  void add_picture(const std::string& source, const std::string& name, const Shape& shape) {
    const std::string stages = halving_stages(shape, source);
    layers += stages + model_text("hidden_layer",
                                  {{"result", name}, source_option(stages.empty() ? source : "")});
    names.push_back(name);
  }
};

/// One small network.
Recipe quick_recipe(const Draft& draft, const SideInputs& sides) {
  const std::string layers = sides.joined(sides.plain != nullptr ? sides.plain->name : "");
  if (sides.bags + sides.texts + sides.pictures == 0) {
    Recipe recipe = dense_recipe(draft);
    recipe.layers.insert(0, layers);
    return recipe;
  }
  Recipe recipe = picture_training(draft);
  if (sides.pictures == 0) {
    recipe.batch_size = draft.rows < 20'000 ? 32 : 128;
    recipe.epochs = std::clamp<Index>(1700 * recipe.batch_size / draft.rows, 3, 60);
    recipe.learning_rate = 0.003;
  }
  recipe.layers = layers + (draft.table_inputs.size() > 1 ? model_text("hidden_layer") : "") +
                  model_text("last_dropout", {{"body", draft.layer_name("body")}});
  return recipe;
}

/// The few rows that a smaller table holds out would choose an epoch by chance.
bool can_stop_early(const Draft& draft) { return draft.rows >= 100; }

/// With fewer rows, a model that bends each number would fit their noise.
bool embeds_numbers(const Draft& draft) { return draft.rows >= 10 * draft.shape.size(); }

bool is_wider_than_long(const Draft& draft) { return draft.shape.size() > draft.rows; }

/// Plain gradient descent from zero finds the smallest weights that fit, which Adam does not. The
/// rate is safe even if all columns are alike, and the momentum finds small differences among them.
Recipe linear_recipe(const Draft& draft, Index width) {
  constexpr Index most_values_read = 1'000'000'000;
  return {.layers = model_text("linear_model", {{"body", draft.layer_name("body")}}),
          .batch_size = 256,
          .epochs = std::clamp<Index>(
              std::min(most_values_read / width / draft.training_rows, 10 * width), 50, 5000),
          .stops_early = can_stop_early(draft),
          .optimizer = fmt::format(" {{type: sgd, learning_rate: {:.2g}, momentum: 0.99, nesterov: "
                                   "true, weight_decay: 0.003}}\n",
                                   0.5 / static_cast<double>(width)),
          .output_options = ", weight_init: {type: constant, value: 0}"};
}

class EnsembleRecipe {
 public:
  EnsembleRecipe(const Draft& draft, const SideInputs& sides) : draft_(draft), sides_(sides) {}

  Recipe write() && {
    const std::string first = sides_.plain != nullptr ? add_plain_input(*sides_.plain) : "";
    layers_ += sides_.joined(first);
    width_ += sides_.cost;
    if (!sides_.tables.empty()) {
      // An entry fades within an epoch unless its rows keep it up, so a rare one stays small.
      groups_ += fmt::format("    - {{match: [{}.weight], weight_decay: {:.2g}}}\n",
                             fmt::join(sides_.tables, ".weight, "),
                             std::min(2 / (learning_rate * steps_per_epoch()), 5.0));
    }
    if (sides_.bags > 0) {
      groups_ += "    - {match: [\"text_*.weight\", \"text_*.gain\"], learning_rate: 0.01}\n";
    }
    layers_ += model_text("table_ensemble", {{"members", members},
                                             {"depth", depth},
                                             {"units", units},
                                             {"body", draft_.layer_name("body")}});
    return {.layers = layers_,
            .batch_size = batch_size(),
            .epochs = epochs(),
            .stops_early = can_stop_early(draft_),
            .optimizer = fmt::format(
                "\n  type: adamw\n  learning_rate: {}\n  weight_decay: 0.05\n  beta2: 0.99\n{}{}",
                learning_rate, groups_.empty() ? "" : "  groups:\n", groups_),
            .averages_weights = true,
            .output_type = "member_linear"};
  }

 private:
  static constexpr Index members = 8;
  static constexpr Index units = 128;
  static constexpr Index depth = 3;
  static constexpr double learning_rate = 0.004;

  /// Returns the name of what holds it.
  std::string add_plain_input(const InputEncoding& input) {
    const std::vector<TableNumber> numbers = input.numbers().value_or(std::vector<TableNumber>());
    width_ = input.shape().size();
    if (numbers.empty() || !embeds_numbers(draft_)) {
      return input.name;
    }
    const Index size = std::clamp<Index>(512 / std::ssize(numbers), 2, 8);
    Index bins = 0;
    for (const TableNumber& number : numbers) {
      width_ += size - 1 - number.bins;
      bins = std::max(bins, number.bins);
    }
    std::string name = draft_.layer_name("numbers");
    layers_ = model_text(
        "embedded_numbers",
        {{"numbers", name}, {"size", size}, source_option(sides_.names.empty() ? "" : input.name)});
    // Each of many bins weighs little, and so must learn faster.
    groups_ = fmt::format("    - {{match: \"{}.*\", learning_rate: {:.2g}, weight_decay: 0.002}}\n",
                          name, std::max(0.009, 0.0005 * static_cast<double>(bins)));
    return name;
  }

  double rows() const { return static_cast<double>(draft_.training_rows); }

  Index batch_size() const {
    return std::clamp<Index>(std::bit_floor(static_cast<unsigned>(std::sqrt(rows()))), 32, 512);
  }

  double steps_per_epoch() const { return std::ceil(rows() / static_cast<double>(batch_size())); }

  /// The steps grow with the root of the rows, as far as a budget of arithmetic allows.
  Index epochs() const {
    const double root = std::sqrt(rows());
    const double steps = std::min((can_stop_early(draft_) ? 100 : 40) * root, 25'000.0);
    const double budget = 3e9 * root * std::sqrt(root);
    const auto row_flops =
        static_cast<double>(6 * members * units * (width_ + (depth - 1) * units));
    return std::max<Index>(
        std::lround(std::min(steps / steps_per_epoch(), budget / row_flops / rows())), 5);
  }

  const Draft& draft_;
  const SideInputs& sides_;
  std::string layers_;
  std::string groups_;
  /// Of the row that the members get, as far as its cost goes.
  Index width_ = 0;
};

}  // namespace

/// Bins let a network follow sharp steps, as trees do. Few rows or many columns would overfit them.
Index table_bins(const Draft& draft) {
  const Index columns = std::max<Index>(draft.shape.size(), 1);
  if (draft.is_quick) {
    return draft.rows < 1000 || columns > 32 ? 0 : (draft.rows < 10'000 ? 16 : 48);
  }
  if (!can_stop_early(draft) || !embeds_numbers(draft)) {
    return 0;
  }
  const Index most = std::clamp<Index>(2048 / columns, 8, 128);
  return std::min(most, draft.rows < 600 ? 8 : std::max<Index>(draft.rows / 1600 * 8, 16));
}

Recipe table_recipe(const Draft& draft) {
  const SideInputs sides(draft);
  const bool has_only_texts = sides.plain == nullptr && sides.ids == 0;
  if (sides.bags == std::ssize(draft.table_inputs) && draft.targets.size() == 1) {
    return bag_recipe(draft);
  }
  if (draft.is_quick || sides.pictures > 0 || (has_only_texts && sides.bags == 0)) {
    return quick_recipe(draft, sides);
  }
  return sides.names.empty() && is_wider_than_long(draft)
             ? linear_recipe(draft, sides.plain->shape().size())
             : EnsembleRecipe(draft, sides).write();
}

}  // namespace netkiln
