#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "config/yaml.hpp"
#include "init/draft.hpp"
#include "init/model_text.hpp"

namespace netkiln {
namespace {

/// The arithmetic that a recipe aims to stay within: some minutes on two cores.
constexpr double tuning_budget = 5e13;

/// How one model is tuned.
class Tuning {
 public:
  Tuning(const DraftModel& model, const Draft& draft, const PretrainedDraft& pretrained)
      : model_(model) {
    constexpr double patches_in_image = 230;
    constexpr double uses_of_filter = 160;
    const double uses = !model.reads_images()
                            ? pretrained.tokens
                            : static_cast<double>(pretrained.images) *
                                  (is_convolutional() ? uses_of_filter : patches_in_image);
    const bool writes = draft.form == Draft::Form::language || draft.form == Draft::Form::answers;
    pass_flops_ = 2 * uses * (model.body_weights + (writes ? model.table_weights : 0));
    how_ = pretrained.tune.empty() ? usual_way(draft, writes) : pretrained.tune;
  }

  bool is_frozen() const { return how_ == "none"; }

  /// A frozen body's outputs are computed only once.
  double epoch_flops() const { return is_frozen() ? 0 : pass_flops_ * (how_ == "all" ? 3 : 2); }

  double rate() const {
    if (how_ == "lora") {
      return 0.001;
    }
    if (model_.reads_images()) {
      return is_convolutional() ? 0.0005 : 0.00003;
    }
    // A wider model changes more with the same step of each weight.
    const double narrowness = 384 / static_cast<double>(std::max<Index>(model_.width, 1));
    return std::clamp(0.0003 * narrowness * narrowness, 0.00002, 0.001);
  }

  /// How far its pooled values lie below 1, for which the head's rate must make up.
  double output_smallness() const {
    if (model_.has_unit_length) {
      return std::sqrt(static_cast<double>(model_.width));
    }
    return is_convolutional() ? 4 : 1;
  }

  std::string layer(const std::string& name, const std::string& input,
                    const std::string& output) const {
    const auto quoted = [](const std::string& text) { return to_flow_yaml(Value::of_text(text)); };
    std::string text = fmt::format("    - type: pretrained\n      name: {}\n      from: {}\n", name,
                                   quoted(model_.from));
    text += model_.commit.empty() ? "" : "      revision: " + quoted(model_.commit) + '\n';
    text += input.empty() ? "" : "      inputs: [" + quoted(input) + "]\n";
    text += output.empty() ? "" : "      output: " + output + '\n';
    text += "      tune: " + how_;
    if (how_ == "all") {
      return text + fmt::format(
                        "\n      rate_decay: {:.2g}  # each block learns so much more "
                        "slowly than the one above\n",
                        1 - 1 / static_cast<double>(std::max<Index>(model_.depth, 6)));
    }
    return text + (is_frozen() ? "  # its outputs are computed once; lora and all train it too\n"
                               : "\n      lora: {rank: 8, alpha: 32}\n");
  }

 private:
  bool is_convolutional() const { return model_.kind == DraftModel::Kind::image_convolutions; }

  std::string usual_way(const Draft& draft, bool writes) const {
    constexpr Index few_texts = 200;
    if (model_.reads_images()) {
      // What a ResNet has learned is closer to its own classes, so it gains more from tuning.
      return is_convolutional() && 3 * 3 * pass_flops_ <= 2 * tuning_budget ? "all" : "none";
    }
    if (draft.form == Draft::Form::rows &&
        (draft.rows < few_texts || 3 * pass_flops_ > 10 * tuning_budget)) {
      return "none";
    }
    // Each step would update every weight, and the optimizer keep two more of each.
    const bool is_large = model_.body_weights > 1e8 || model_.table_weights > 5e7;
    return writes || is_large ? "lora" : "all";
  }

  const DraftModel& model_;
  double pass_flops_ = 0;
  std::string how_;
};

class PretrainedRecipe {
 public:
  PretrainedRecipe(const Draft& draft, const PretrainedDraft& pretrained) : draft_(draft) {
    if (pretrained.text_model) {
      texts_.emplace(*pretrained.text_model, draft, pretrained);
    }
    if (pretrained.image_model) {
      images_.emplace(*pretrained.image_model, draft, pretrained);
    }
    for (const std::optional<Tuning>* tuning : {&images_, &texts_}) {
      if (tuning->has_value() && !(*tuning)->is_frozen()) {
        epoch_flops_ += (*tuning)->epoch_flops();
        rate_ = (*tuning)->rate();
      }
    }
  }

  Recipe write() && {
    if (texts_ && (draft_.form == Draft::Form::language || draft_.form == Draft::Form::answers)) {
      return writing_recipe(*texts_);
    }
    if (draft_.table_inputs.size() > 1) {
      add_table();
    } else if (const std::optional<Tuning>& only = texts_ ? texts_ : images_) {
      // With only a linear layer above it, the model can be exported as a classifier.
      const bool tags = draft_.form == Draft::Form::tagging;
      layers_ = only->layer(draft_.layer_name("body"), "", tags ? "sequence" : "");
      head_rate_ *= tags ? 1 : only->output_smallness();
    }
    return {.layers = layers_,
            .training = epoch_flops_ > 0 ? tuned_training() : frozen_training(),
            .output_type = draft_.form == Draft::Form::tagging ? "linear" : "dense",
            .output_options = ", weight_init: {type: constant, value: 0}"};
  }

 private:
  /// Models differ in the scale of their outputs, which the norm takes away.
  void add_encoder(const std::optional<Tuning>& tuning, const std::string& input,
                   const std::string& result) {
    if (!tuning) {
      return;
    }
    const std::string name = draft_.layer_name(fmt::format("encoder_{}", ++encoders_));
    layers_ += tuning->layer(name, input, "");
    layers_ += fmt::format("    - {{type: layer_norm, name: {}}}\n", result);
    if (!tuning->is_frozen() && tuning->rate() != rate_) {
      groups_ +=
          fmt::format("    - {{match: \"{}.*\", learning_rate: {:.2g}}}\n", name, tuning->rate());
    }
  }

  void add_table() {
    std::vector<std::string> parts;
    for (const InputEncoding& input : draft_.table_inputs) {
      parts.push_back(draft_.layer_name(fmt::format("body_part_{}", parts.size() + 1)));
      const ModuleOptions::value_type source = source_option(input.name);
      if (input.columns[0]->column().kind == Column::Kind::prose) {
        add_encoder(texts_, input.name, parts.back());
      } else if (input.vocabulary() > 0) {
        layers_ += model_text("id_column", {{"table", parts.back()}, source});
      } else if (input.shape().is_image()) {
        add_encoder(images_, input.name, parts.back());
      } else {
        layers_ += model_text("hidden_layer", {{"result", parts.back()}, source});
      }
    }
    layers_ += fmt::format("    - {{type: concat, inputs: [{}]}}\n", fmt::join(parts, ", ")) +
               model_text("hidden_layer", {{"result", draft_.layer_name("body")}});
  }

  /// Epochs cost next to nothing here. A hidden layer could learn the rows by heart in them.
  std::string frozen_training() const {
    constexpr Index steps = 2000;
    const Index batch_size = draft_.rows < 10'000 ? 32 : 128;
    const Index tenth = std::clamp<Index>(steps * batch_size / draft_.rows / 10, 1, 10);
    return fmt::format(R"(optimizer: {{type: adamw, learning_rate: {0:.2g}, weight_decay: 0.01}}
schedule: cosine
training:
  epochs: {1}
  batch_size: {2}
{3}logging: {{every: {4} epochs, evaluate_every: {4} epochs}}
)",
                       head_rate_, 10 * tenth, batch_size,
                       encoders_ > 0 && draft_.rows >= 100
                           ? "  early_stopping: {patience: 10}  # keeps the best epoch's weights\n"
                           : "",
                       tenth);
  }

  std::string tuned_training() const {
    // Each of many classes, and each rare tag, comes in few batches.
    const double least_steps =
        draft_.form == Draft::Form::tagging
            ? 600
            : std::max(300.0, draft_.targets[0].task == Task::numbers
                                  ? 0
                                  : 12 * static_cast<double>(draft_.targets[0].values));
    const Index batch_size = draft_.rows < 4000 ? 16 : 32;
    const double epoch_steps = static_cast<double>(draft_.rows) / static_cast<double>(batch_size);
    const double wanted = std::clamp(least_steps / epoch_steps, 2.0, 10.0);
    const double epochs =
        std::round(std::clamp(tuning_budget / epoch_flops_, images_ ? 3.0 : 1.0, wanted));
    return fmt::format(R"(optimizer:
  type: adamw
  learning_rate: {:.2g}
  weight_decay: 0.01
  groups:
    - {{match: [{}"output*"], learning_rate: {:.2g}}}  # the new layers
{}schedule: {{type: cosine, warmup: {} steps}}
training:
  epochs: {}
  batch_size: {}
  clip_norm: 1
{})",
                       rate_, encoders_ > 0 ? "\"body*\", " : "", head_rate_, groups_,
                       std::ceil(epochs * epoch_steps / 20), epochs, batch_size, int16_line);
  }

  /// Most of what a language model gains comes in its first steps, so it need not see every row.
  Recipe writing_recipe(const Tuning& tuning) const {
    if (tuning.is_frozen()) {
      throw InputError("with --tune none, a language model has nothing to learn",
                       "give --tune lora or --tune all");
    }
    constexpr Index batch_size = 8;
    const Index count = draft_.form == Draft::Form::language
                            ? draft_.rows / (4 * draft_.shape[0]) + 1
                            : draft_.rows;
    const auto rows = static_cast<double>(count);
    const double epochs = std::min(tuning_budget / 2 / epoch_flops_, 3.0);
    const Index steps = std::max<Index>(std::lround(epochs * rows / batch_size / 10) * 10, 20);
    return {.layers = tuning.layer("model", "", "logits"),
            .is_whole = true,
            .training = fmt::format(
                R"(optimizer: {{type: adamw, learning_rate: {0:.2g}, weight_decay: 0.01}}
schedule: {{type: cosine, warmup: {1} steps}}
training:
  steps: {2}  # about {4:.2g} epochs
  batch_size: {3}
  clip_norm: 1
{5}logging: {{every: {1} steps, evaluate_every: {2} steps}}
)",
                rate_, steps / 10, steps, batch_size,
                static_cast<double>(steps * batch_size) / rows, int16_line)};
  }

  const Draft& draft_;
  std::optional<Tuning> texts_;
  std::optional<Tuning> images_;
  double epoch_flops_ = 0;
  /// That of the texts' model, unless only the images' is tuned.
  double rate_ = 0;
  /// New layers start from nothing, and must keep up with a body that has little to learn.
  double head_rate_ = 0.002;
  Index encoders_ = 0;
  std::string layers_;
  std::string groups_;
};

}  // namespace

Recipe pretrained_recipe(const Draft& draft, const PretrainedDraft& pretrained) {
  return PretrainedRecipe(draft, pretrained).write();
}

}  // namespace netkiln
