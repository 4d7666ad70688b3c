#include "probe/layer_run.hpp"

#include <array>
#include <deque>
#include <functional>

namespace netkiln::probe {
namespace {

class LayerRun {
 public:
  LayerRun(const Subject& subject, const Manner& manner)
      : subject_(subject), layer_(*subject.layer), setup_(subject.setup), manner_(manner) {
    for (std::size_t i = 0; i < subject.inputs.size(); ++i) {
      inputs_.push_back(tensor(keep(input_name(i), Guarded(subject.inputs[i])), steps_));
    }
    for (std::size_t i = 0; i < subject.parameters.size(); ++i) {
      parameters_.push_back(keep(parameter_name(i), Guarded(subject.parameters[i])));
    }
    output_ = manner.in_place ? inputs_[0]
                              : unset("the output", subject.output_row().size(), output_steps_);
    saved_ = unset("pass.saved", setup_.saved_per_row, steps_);
    packed_ = keep("pass.packed", Guarded(setup_.packed, 0));
    scratch_ = keep("pass.scratch", Guarded(scratch_size(steps_), junk));
  }

  Results run() {
    if (setup_.packed > 0) {
      layer_.pack({.training = manner_.training,
                   .sparse_gradient = manner_.sparse_gradient,
                   .parameters = parameters_,
                   .packed = packed_});
    }
    sums_ = gather(&Layer::sum_forward);
    for_each_shard(
        [&](const Pass& pass) { manner_.continuing ? forward_in_parts(pass) : forward(pass); });
    Results results{{"the output", subject_.output_row(), copy(output_)}};
    if (manner_.backward) {
      run_backward(results);
    }
    check_memory();
    return results;
  }

 private:
  std::string input_name(std::size_t number) const {
    return subject_.inputs.size() == 1 ? "the input" : "input " + std::to_string(number);
  }
  std::string parameter_name(std::size_t number) const {
    return "parameter '" + setup_.parameters[number].name + "'";
  }
  Index shard_rows() const {
    return manner_.continuing ? 1 : (manner_.shard_rows > 0 ? manner_.shard_rows : subject_.rows);
  }
  Index scratch_size(Index rows) const { return setup_.scratch + rows * setup_.scratch_per_row; }

  std::span<float> keep(std::string name, Guarded memory) {
    return memory_.emplace_back(std::move(name), std::move(memory)).second.all();
  }
  static Tensor tensor(std::span<float> values, Index rows) {
    return {values.empty() ? nullptr : values.data(), rows, std::ssize(values) / rows};
  }
  Tensor unset(std::string name, Index width, Index rows) {
    return tensor(keep(std::move(name), Guarded(rows * width, junk)), rows);
  }
  static Values copy(ConstTensor values) { return {values.data, values.data + values.size()}; }

  void for_each_shard(const std::function<void(const Pass&)>& call) {
    for (Index number = 0; number < subject_.rows; number += shard_rows()) {
      const Index count = std::min(shard_rows(), subject_.rows - number);
      const Sequences in = subject_.sequences().slice(number, count);
      const Sequences out = subject_.output_sequences().slice(number, count);
      const Index first = in.first_step();
      const Index rows = in.steps();
      std::vector<ConstTensor> inputs;
      std::vector<Tensor> input_gradients;
      for (std::size_t i = 0; i < inputs_.size(); ++i) {
        inputs.push_back(inputs_[i].slice(first, rows));
        input_gradients.push_back(
            input_gradients_.empty() ? Tensor{} : input_gradients_[i].slice(first, rows));
      }
      std::ranges::fill(scratch_, junk);
      call({.rows = rows,
            .first_row = first,
            .batch_rows = steps_,
            .training = manner_.training,
            .frozen = manner_.frozen,
            .sparse_gradient = manner_.sparse_gradient,
            .random = Random(0, "probe layer"),
            .inputs = inputs,
            .output = output_.slice(out.first_step(), out.steps()),
            .parameters = parameters_,
            .output_gradient = output_gradient_.slice(out.first_step(), out.steps()),
            .input_gradients = input_gradients,
            .saved = saved_.slice(first, rows),
            .scratch = scratch_.last(scratch_size(rows)),
            .packed = packed_,
            .sums = sums_,
            .gradient_sums = gradient_sums_,
            .sequences = in,
            .output_sequences = out});
    }
  }

  std::vector<double> gather(void (Layer::*add_part)(const Pass&, std::span<double>) const) {
    std::vector<double> totals(manner_.training && !manner_.frozen ? setup_.batch_sums : 0);
    if (!totals.empty()) {
      for_each_shard([&](const Pass& pass) {
        std::vector<double> part(totals.size());
        (layer_.*add_part)(pass, part);
        std::ranges::transform(totals, part, totals.begin(), std::plus());
      });
    }
    return totals;
  }

  const SlicedLayer& sliced() const { return static_cast<const SlicedLayer&>(layer_); }

  /// Slices run last to first, which shows one that counts on those before it.
  void forward(const Pass& pass) const {
    const int slices = manner_.slicing.forward;
    if (slices == 0) {
      layer_.forward(pass);
    }
    for (int number = slices - 1; number >= 0; --number) {
      sliced().forward_slice(pass, {number, slices});
    }
  }

  void forward_in_parts(const Pass& whole) {
    Pass pass = whole;
    pass.kept = keep("pass.kept", Guarded(setup_.kept.value_or(0), junk));
    for (Index call = 0; pass.past < whole.rows; ++call, pass.past += pass.rows) {
      pass.rows = std::min<Index>(call % 3 == 0 ? 2 : 1, whole.rows - pass.past);
      std::vector<ConstTensor> inputs;
      for (const ConstTensor& input : whole.inputs) {
        inputs.push_back(input.slice(pass.past, pass.rows));
      }
      const std::array<Index, 2> totals{0, pass.rows};
      pass.sequences = pass.output_sequences = {1, 0, whole.sequences.most, totals.data()};
      pass.inputs = inputs;
      pass.output = whole.output.slice(pass.past, pass.rows);
      pass.saved = whole.saved.slice(0, pass.rows);
      std::ranges::fill(scratch_, junk);
      forward(pass);
    }
  }

  void backward(Pass pass) const {
    const auto gradients = pass.parameter_gradients;
    if (dynamic_cast<const SlicedLayer*>(&layer_) != nullptr) {
      for (const std::span<float> gradient : gradients) {
        std::ranges::fill(gradient, junk);
      }
    }
    if (manner_.slicing.tiles.empty()) {
      layer_.backward(pass);
      return;
    }
    pass.parameter_gradients = {};
    const int slices = std::max(manner_.slicing.backward, 1);
    for (int number = slices - 1; number >= 0; --number) {
      sliced().backward_slice(pass, {number, slices});
    }
    run_tiles(pass, gradients);
  }

  /// The engine updates the parameters while tiles run, so here they are junk.
  void run_tiles(const Pass& pass, std::span<const std::span<float>> gradients) const {
    for (const std::span<float> parameter : parameters_) {
      std::ranges::fill(parameter, junk);
    }
    for (const Tile& tile : manner_.slicing.tiles) {
      if (tile.parameter < 0 || tile.parameter >= std::ssize(gradients) || tile.first < 0 ||
          tile.count < 0 || tile.first + tile.count > std::ssize(gradients[tile.parameter])) {
        throw Finding("a tile lies outside the learned parameters");
      }
      const std::span<float> stretch = gradients[tile.parameter].subspan(tile.first, tile.count);
      if (!std::ranges::all_of(stretch, is_junk)) {
        throw Finding("two tiles overlap in " + parameter_name(tile.parameter));
      }
      Guarded gradient(tile.count, junk);
      sliced().tile_gradient(pass, tile, gradient.all());
      if (!gradient.intact()) {
        throw Finding("it writes outside a tile of " + parameter_name(tile.parameter));
      }
      std::ranges::copy(gradient.all(), stretch.begin());
    }
    for (std::size_t i = 0; i < parameters_.size(); ++i) {
      std::ranges::copy(subject_.parameters[i], parameters_[i].begin());
    }
  }

  void prepare_backward() {
    output_gradient_ =
        tensor(keep("the output's gradient", Guarded(subject_.output_gradient)), output_steps_);
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      const bool shared = i == 0 && manner_.gradient_in_place;
      const Index width = manner_.wants_input_gradients ? inputs_[i].width : 0;
      input_gradients_.push_back(shared ? output_gradient_
                                        : unset("the gradient of " + input_name(i), width, steps_));
      if (manner_.spoil_input) {
        std::ranges::fill(inputs_[i].all(), junk);
      }
    }
    if (manner_.spoil_output) {
      std::ranges::fill(output_.all(), junk);
    }
  }

  void run_backward(Results& results) {
    prepare_backward();
    std::vector<std::span<float>> parts;
    for (std::size_t i = 0; manner_.wants_parameter_gradients && i < parameters_.size(); ++i) {
      const ParameterSpec& parameter = setup_.parameters[i];
      const Index size = parameter.learned ? parameter.shape.size() : 0;
      const std::string name = "the gradient of " + parameter_name(i);
      parts.push_back(keep(name, Guarded(size, 0)));
      results.parameter_gradients.push_back({name, parameter.shape, Values(size), false});
    }
    gradient_sums_ = gather(&Layer::sum_backward);
    for_each_shard([&](Pass pass) {
      pass.parameter_gradients = parts;
      backward(pass);
      for (std::size_t i = 0; i < parts.size(); ++i) {
        Values& total = results.parameter_gradients[i].values;
        std::ranges::transform(total, parts[i], total.begin(), std::plus());
        std::ranges::fill(parts[i], 0.0F);
      }
    });
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      results.input_gradients.push_back(
          {"the gradient of " + input_name(i), subject_.input_row(i), copy(input_gradients_[i])});
    }
  }

  void check_memory() const {
    for (const auto& [name, memory] : memory_) {
      if (!memory.intact()) {
        throw Finding("it writes outside " + name);
      }
    }
    for (std::size_t i = 0; i < parameters_.size(); ++i) {
      if (!std::ranges::equal(parameters_[i], subject_.parameters[i])) {
        throw Finding("it changes " + parameter_name(i) + " in a pass; only update_state may");
      }
    }
  }

  const Subject& subject_;
  const Layer& layer_;
  const LayerSetup& setup_;
  Manner manner_;
  Index steps_ = subject_.totals.back();
  Index output_steps_ = subject_.output_totals.back();
  std::deque<std::pair<std::string, Guarded>> memory_;
  std::vector<Tensor> inputs_, input_gradients_;
  std::vector<std::span<float>> parameters_;
  Tensor output_, output_gradient_, saved_;
  std::span<float> packed_, scratch_;
  std::vector<double> sums_, gradient_sums_;
};

}  // namespace

std::vector<const Labelled*> Results::all() const {
  std::vector<const Labelled*> tensors{&output};
  for (const auto* gradients : {&input_gradients, &parameter_gradients}) {
    for (const Labelled& gradient : *gradients) {
      tensors.push_back(&gradient);
    }
  }
  return tensors;
}

Results run_layer(const Subject& subject, const Manner& manner) {
  const kernels::ArithmeticScope scope(manner.arithmetic);
  return LayerRun(subject, manner).run();
}

}  // namespace netkiln::probe
