#include "formula/layers/passes.hpp"

#include <algorithm>
#include <netkiln/rounded.hpp>

namespace netkiln::formula {
namespace {

/// A few tensors of this size fit the first-level cache, and each loop is still long.
constexpr Index block_floats = 2048;
/// Weights are read again for every block, so one with a matmul is larger.
constexpr Index matmul_block_floats = 32'768;

bool has_unknowns(const Op& op) {
  return !op.start.is_fixed() || !std::ranges::all_of(op.shape, &Extent::is_fixed);
}

bool takes_room(const Op& op) {
  return !op.is_view() && op.code != Code::slice && (!op.operands.empty() || op.is_random());
}

}  // namespace

Passes::Passes(const Region& region, std::map<int, AxisTrace> traces, Extent count)
    : region_(region), traces_(std::move(traces)), count_(std::move(count)) {
  for (const std::vector<int>* leaves : {&region.inputs, &region.states}) {
    for (const int id : *leaves) {
      slots_[id] = first_parameter_++;
    }
  }
  first_held_ = first_parameter_ + static_cast<int>(region.parameters.size());
  find_held();
  first_result_ = first_held_ + static_cast<int>(held_.size());
  slot_count_ = first_result_ + static_cast<int>(region.results.size());
  block_order_ = region.order([this](int id) { return slots_.contains(id); });
}

void Passes::find_held() {
  const Graph& graph = region_.graph;
  std::set<int> varying;
  const auto hold = [&](int id) {
    // Views cost a block nothing, unless they have to move values.
    while (graph[id].is_view() &&
           (graph[id].code != Code::reshape || !graph[graph[id].operands[0]].is_view())) {
      id = graph[id].operands[0];
    }
    if (graph[id].code != Code::constant && graph[id].code != Code::training &&
        slots_.emplace(id, first_held_ + held_.size()).second) {
      held_.push_back(id);
      if (std::ranges::any_of(graph.order({id}),
                              [&](int each) { return graph[each].code == Code::parameter; })) {
        learned_held_.insert(id);
      }
    }
  };
  for (const int id : region_.order()) {
    const Op& op = graph[id];
    const auto varies = [&varying](int operand) { return varying.contains(operand); };
    if (op.code == Code::parameter) {
      slots_[id] = first_parameter_ + static_cast<int>(op.number);
    } else if (slots_.contains(id) || has_unknowns(op) ||
               std::ranges::any_of(op.operands, varies)) {
      varying.insert(id);
      for (const int operand : op.operands) {
        if (!varies(operand)) {
          hold(operand);
          multiplies_by_weights_ = multiplies_by_weights_ || op.code == Code::matmul;
        }
      }
    }
  }
}

Index Passes::units_in_block(Index units_in_row) const {
  Index largest = 1;
  for (const int id : block_order_) {
    const Op& op = region_.graph[id];
    if (takes_room(op) || op.code == Code::input) {
      largest = std::max(largest, region_.size_of(id) / units_in_row);
    }
  }
  return std::max<Index>((multiplies_by_weights_ ? matmul_block_floats : block_floats) / largest,
                         1);
}

double Passes::flops() const {
  double flops = 0;
  for (const int id : block_order_) {
    const Op& op = region_.graph[id];
    const auto size = static_cast<double>(region_.size_of(id));
    if (slots_.contains(id)) {
      continue;
    }
    if (op.code == Code::matmul) {
      const Extent& depth = region_.graph[op.operands[0]].shape[2];
      flops += 2 * size * static_cast<double>(depth.at(region_.graph.most));
    } else if (op.code == Code::elementwise) {
      flops += size;
    } else if (op.code == Code::sum || op.code == Code::max || op.code == Code::cumsum ||
               op.code == Code::top) {
      flops += static_cast<double>(region_.size_of(op.operands[0]));
    }
  }
  return flops;
}

double Passes::room(const Sizes& sizes) const {
  double floats = 0;
  for (const int id : region_.order()) {
    Op op = region_.graph[id];
    const auto trace = traces_.find(id);
    sizes.fix(op, trace == traces_.end() ? AxisTrace() : trace->second);
    floats += takes_room(op) ? static_cast<double>(product_of(op.shape).fixed()) : 0;
  }
  return floats * (sizes.training ? 2 : 1);
}

const Program& Passes::program(Part part, const Sizes& sizes, bool is_backward,
                               const std::vector<float*>& slots) const {
  thread_local std::vector<Index> key;
  key.assign({static_cast<Index>(part), sizes.training, is_backward});
  if (part == Part::block) {
    key.push_back(sizes.units);
    key.insert(key.end(), sizes.unknowns.begin(), sizes.unknowns.end());
  }
  const int first = part == Part::block ? 0 : first_parameter_;
  for (int slot = first; is_backward && slot < first_result_; ++slot) {
    key.push_back(slots[slot_count_ + slot] != nullptr);
  }
  const std::scoped_lock lock(mutex_);
  const auto known = programs_.find(key);
  return known != programs_.end()
             ? known->second
             : programs_.emplace(key, compile(part, sizes, is_backward, slots)).first->second;
}

Program Passes::compile(Part part, const Sizes& sizes, bool is_backward,
                        const std::vector<float*>& slots) const {
  const bool is_block = part == Part::block;
  const std::vector<int>& roots = is_block ? region_.results : held_;
  const auto slot_of = [&](int id) {
    const auto found = slots_.find(id);
    return found == slots_.end() || (!is_block && found->second >= first_held_) ? -1
                                                                                : found->second;
  };
  const std::vector<int> order = is_block ? block_order_ : region_.graph.order(roots);
  Graph graph;
  std::map<int, int> copies = copy_operations(region_.graph, order, graph, [&](int id, Op& op) {
    const auto trace = traces_.find(id);
    sizes.fix(op, trace == traces_.end() ? AxisTrace() : trace->second);
    if (slot_of(id) >= 0) {
      op = {Code::input, {}, op.shape, slot_of(id)};
    }
  });
  std::vector<Program::Output> outputs;
  std::vector<Expression> results;
  std::vector<Expression> result_gradients;
  for (const int root : roots) {
    const int slot = (is_block ? first_result_ : first_held_) + static_cast<int>(outputs.size());
    outputs.push_back({graph.at(copies[root]), slot});
    if (is_block || learned_held_.contains(root)) {
      results.push_back(outputs.back().value);
      result_gradients.push_back(
          graph.add({Code::input, {}, results.back().shape(), slot_count_ + slot}));
    }
  }
  if (!is_backward) {
    return Program(outputs);
  }
  outputs.clear();
  std::vector<Expression> wanted;
  for (const int id : order) {
    if (const int slot = slot_of(id); slot >= 0 && slots[slot_count_ + slot] != nullptr) {
      wanted.push_back(graph.at(copies[id]));
      outputs.push_back({{}, slot_count_ + slot, slot >= first_parameter_});
    }
  }
  const std::vector<Expression> found = gradients(results, result_gradients, wanted);
  for (std::size_t i = 0; i < found.size(); ++i) {
    outputs[i].value = found[i];
  }
  return Program(outputs);
}

Passes::Call::Call(const Passes& passes, const Pass& pass, bool is_backward,
                   std::span<const std::span<float>> parameter_gradients)
    : passes_(passes),
      slots_(2 * passes.slot_count_),
      frame_{slots_.data(), pass.random, 0, without_int16(pass.precision)},
      sizes_{passes.region_.graph.most, pass.training, 0, passes.count_},
      is_backward_(is_backward) {
  for (Index i = 0; i < std::ssize(pass.parameters); ++i) {
    const bool learns = i < std::ssize(parameter_gradients) && !parameter_gradients[i].empty();
    set(passes.first_parameter_ + i, pass.parameters[i].data(),
        learns ? parameter_gradients[i].data() : nullptr);
    learns_ = learns_ || learns;
  }
  if (passes.held_.empty()) {
    return;
  }
  Index floats = 0;
  for (const int id : passes.held_) {
    floats += passes.region_.size_of(id);
  }
  thread_local ThreadRoom room;
  float* next = room.reserve(2 * floats);
  std::fill_n(next + floats, learns_ ? floats : 0, 0.0F);
  for (const int id : passes.held_) {
    const bool learns = learns_ && passes.learned_held_.contains(id);
    set(passes.slots_.at(id), next, learns ? next + floats : nullptr);
    next += passes.region_.size_of(id);
  }
  passes.program(Part::held, sizes_, false, slots_).run(frame_);
}

void Passes::Call::set(Index slot, const float* values, const float* gradient) {
  slots_[slot] = const_cast<float*>(values);
  slots_[passes_.slot_count_ + slot] = const_cast<float*>(gradient);
}

void Passes::Call::set_input(Index number, const float* values, float* gradient) {
  set(number, values, gradient);
}

void Passes::Call::set_state(Index number, const float* values, float* gradient) {
  set(std::ssize(passes_.region_.inputs) + number, values, gradient);
}

void Passes::Call::set_result(Index number, float* values, const float* gradient) {
  set(passes_.first_result_ + number, values, gradient);
}

void Passes::Call::run(const std::vector<Index>& unknowns, Index units, Index first_row) {
  if (program_ == nullptr || units != sizes_.units || unknowns != sizes_.unknowns) {
    sizes_.unknowns = unknowns;
    sizes_.units = units;
    program_ = &passes_.program(Part::block, sizes_, is_backward_, slots_);
  }
  frame_.first_row = first_row;
  program_->run(frame_);
}

void Passes::Call::finish() {
  if (learns_ && !passes_.learned_held_.empty()) {
    passes_.program(Part::held, sizes_, true, slots_).run(frame_);
  }
}

}  // namespace netkiln::formula
