#include "train/sampling.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "engine/plan.hpp"
#include "train/picture_sheet.hpp"
#include "train/stored_run.hpp"

namespace netkiln {
namespace {

/// Rows draw by their place in a batch, so its size is fixed.
constexpr Index sampled_together = 16;

class GivenState final : public Feed {
 public:
  explicit GivenState(ConstTensor state) : state_(state) {}

  std::span<const Index> lengths(int /*input*/) const override { return {}; }
  void gather(int /*input*/, Index first_row, Tensor values) const override {
    std::ranges::copy(state_.slice(first_row, values.rows).all(), values.data);
  }
  double score(int /*output*/, Index /*first_row*/, ConstTensor /*values*/,
               Tensor /*gradient*/) const override {
    return 0;
  }

 private:
  ConstTensor state_;
};

FormulaModel step_model(const Experiment& experiment, const Network& network) {
  const SamplingSection& section = experiment.sampling.value();
  const Node& input = network.model.nodes()[0];
  if (input.lengths != even_rows || input.vocabulary > 0) {
    throw InputError(
        "sampling starts from noise, but the model's first input holds tokens, ids or sequences of "
        "different lengths",
        "remove 'sampling'; 'generate' continues the text of a language model without it",
        experiment.place("sampling"));
  }
  FormulaModel::Definition definition{.name = "sampling", .place = section.forward.place};
  for (const Choice<Layer>& layer : experiment.model.layers) {
    // A shared tensor is found by any of its names.
    Value own = layer.value();
    own.erase("shares");
    definition.layers.emplace_back(own, layer.registry());
  }
  definition.results = [section](Expansion& expansion, formula::Scope& scope) {
    const Expression state = expansion.input();
    scope.names["steps"] = section.steps;
    scope.names["step"] =
        expansion.parameter({.name = "step", .shape = {1}, .learned = false}).reshape({});
    const Expression next = formula::Formula(section.forward).tensor(scope);
    if (next.rank() == 0 || next.size(0) != Extent::rows() ||
        product_of(next.shape()) != product_of(state.shape())) {
      throw InputError(fmt::format("a step of sampling gives {}, but a sample is {}",
                                   text_of(next.shape()), text_of(state.shape())),
                       "return the next value of 'x'", section.forward.place);
    }
    return std::vector{next.reshape(state.shape())};
  };
  ModelPlan plan = network.model.plan();
  plan.inputs = {{"x", input.shape}};
  plan.find_vocabulary = [](int /*input*/) { return 0; };
  std::erase_if(plan.outputs, [](const WantedOutput& output) { return output.values == 0; });
  return {definition, *with_stored_runs(experiment.registry, network.encoding), std::move(plan)};
}

}  // namespace

Sampler::Sampler(const Experiment& experiment, const Network& network)
    : network_(network),
      steps_(experiment.sampling.value().steps),
      step_(step_model(experiment, network)) {
  step_.model.share_weights(network.model, "sampling.");
}

bool Sampler::draws_images() const { return input().is_array() && picture_shape(shape()); }

std::vector<float> Sampler::draw(Index count, Index seed) const {
  const Index width = shape().size();
  const Index rows = (count + sampled_together - 1) / sampled_together * sampled_together;
  require_memory(step_.model, Plan::bytes(step_.model, sampled_together, {}) +
                                  static_cast<double>(rows) * static_cast<double>(width) * 32);
  std::vector<float> samples(rows * width);
  const Tensor all{samples.data(), rows, width};
  const std::span<float> step_number = step_.model.find_tensor("sampling.step");
  Plan plan(step_.model, sampled_together, seed);
  for (Index first = 0; first < rows; first += sampled_together) {
    const Tensor state = all.slice(first, sampled_together);
    const GivenState feed(state);
    Random(seed, "sampling").fill_normal(first * width, state.all());
    for (Index step = 0; step < steps_; ++step) {
      std::ranges::fill(step_number, static_cast<float>(step));
      plan.run({.rows = state.rows,
                .feed = feed,
                .is_scored = false,
                .step = first / sampled_together * steps_ + step,
                .has_same_weights = true});
      std::ranges::copy(plan.output(0).all(), state.data);
    }
  }
  samples.resize(count * width);
  const float scale = input().columns[0]->adjustment().scale;
  for (float& value : samples) {
    value /= scale;
    if (!std::isfinite(value)) {
      throw InputError(
          "a sample is not finite",
          "look for a division by zero in sampling.forward, at its first or last step");
    }
  }
  return samples;
}

std::string Sampler::grid(std::span<const float> samples) const {
  const Shape image = picture_shape(shape()).value_or(shape());
  // Images that were scaled to end at 1 keep their black and white, which a stray pixel would dim.
  const std::vector<double> values(samples.begin(), samples.end());
  const float scale = input().columns[0]->adjustment().scale;
  const auto largest = save_encoder(*input().columns[0]).value("largest", 0.0);
  const bool is_usual = std::abs(largest * scale - 1) < 0.5 && scale < 1;
  const Levels levels = is_usual ? Levels{0, 1 / scale} : levels_of(values);
  std::vector<std::vector<PictureTile>> groups;
  for (std::size_t first = 0; first < values.size(); first += image.size()) {
    add_tiles(image, std::span(values).subspan(first, image.size()), levels, groups.emplace_back());
  }
  return png_sheet(groups, 8);
}

}  // namespace netkiln
