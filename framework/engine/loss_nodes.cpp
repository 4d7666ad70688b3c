#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "engine/layer_site.hpp"
#include "formula/loss.hpp"

namespace netkiln {
namespace {

/// Stands for a head's targets, which a plan writes. It reads the output only for its lengths.
class TargetLayer final : public Layer {
 public:
  TargetLayer(Shape shape, bool is_uneven) : shape_(std::move(shape)), is_uneven_(is_uneven) {}

  Sees sees() const override { return is_uneven_ ? Sees::sequences : Sees::rows; }
  Shape setup(LayerSetup& setup) override {
    setup.backward_reads_input = setup.backward_reads_output = false;
    return shape_;
  }
  void forward(const Pass& /*pass*/) const override {}
  void backward(const Pass& /*pass*/) const override {}

 private:
  Shape shape_;
  bool is_uneven_;
};

/// With a row for each member of an ensemble.
Expression for_each_member(const Expression& tensor, Index members, bool has_members) {
  Extents shape = tensor.shape();
  Expression all = tensor;
  if (!has_members) {
    shape.insert(shape.begin() + 1, 1);
    all = tensor.reshape(shape);
    shape[1] = members;
    all = all.expand(shape);
  }
  shape[0] = shape[0] * members;
  shape.erase(shape.begin() + 1);
  return all.reshape(shape);
}

/// PyTorch's `ignore_index`.
constexpr double missing_class = -100;

Expression with_gaps_filled(const Expression& targets, double filling) {
  return targets.apply("eq", {targets}).apply("where", {targets, targets.constant(filling)});
}

}  // namespace

Expression GraphBuilder::add_targets(int number, const Choice<Layer>& choice) {
  const WantedLoss& loss = plan_.outputs[number].loss.value();
  const int output = graph_.outputs[number];
  const Node& read = graph_.nodes[output];
  const bool is_like_output =
      !loss.has_classes && loss.target.size() == read.shape.size() && read.setup.members == 0;
  const Shape shape = is_like_output ? read.shape : loss.target;
  const Expression targets =
      tensor_of(add_node({.name = loss.name + "(target)",
                          .choice = choice,
                          .layer = std::make_unique<TargetLayer>(shape, read.lengths != even_rows),
                          .inputs = {output},
                          .target_of = number},
                         ""));
  return loss.has_classes && shape.size() == 1 ? targets.reshape({Extent::rows()}) : targets;
}

int GraphBuilder::add_loss(int number) {
  const WantedLoss& loss = plan_.outputs[number].loss.value();
  const Choice<Layer> choice(loss.choice.value(), loss.choice.registry());
  const int output = graph_.outputs[number];
  const Index members = loss.positions == 1 ? graph_.nodes[output].setup.members : 0;
  Entries<Expression> names{{"output", tensor_of(output)}};
  Extents positions{loss.positions};
  if (const Extent steps = names[0].second.size(1); !steps.is_fixed() && loss.target.rank() > 0) {
    const Index most = graph_.nodes[output].shape[0];
    if (loss.positions % most != 0) {
      return output;  // The network's own check says what is wrong.
    }
    positions = {steps, loss.positions / most};
  }
  const std::size_t first = graph_.nodes.size();
  for (const std::string& name : loss.names) {
    if (name == "target") {
      names.emplace_back(name, add_targets(number, choice));
    } else if (results_.contains(name) && name != "output") {
      names.emplace_back(name, results_.at(name));
    }
  }
  for (auto& [name, tensor] : members > 0 ? std::span(names) : std::span(names).first(0)) {
    tensor = for_each_member(tensor, members, tensor.rank() == 3 && tensor.size(1) == members);
  }
  const Scope model;
  Site site(*this, choice, {loss.name + "(loss)", "", false}, model, names);
  const Expression losses = site.expand([&] {
    // Any layer may be the one that a mistyped name means.
    Entries<Expression> all = names;
    all.insert(all.end(), results_.begin(), results_.end());
    const auto target = std::ranges::find(all, "target", &Entries<Expression>::value_type::first);
    const Expression given = target == all.end() ? Expression() : target->second;
    const auto with_gaps_as = [&](double filling) {
      if (target != all.end()) {
        target->second = with_gaps_filled(given, filling);
      }
      return formula::loss_by_position(site.formula(loss.formula, all), positions);
    };
    // The loss of a missing target is left out afterwards, so any target will do in its place,
    // unless it reaches the losses of others.
    const Expression apart = with_gaps_as(0);
    return target != all.end() && formula::mixes_targets(apart, given)
               ? with_gaps_as(loss.has_classes ? missing_class : NAN)
               : apart;
  });
  for (Node& node : std::span(graph_.nodes).subspan(first)) {
    node.serves_loss = true;
  }
  return lowering_.store(losses);
}

void GraphBuilder::add_losses() {
  graph_.scored = graph_.outputs;
  for (int number = 0; number < std::ssize(plan_.outputs) && !plan_.is_generating; ++number) {
    if (plan_.outputs[number].loss) {
      graph_.scored[number] = add_loss(number);
    }
  }
}

}  // namespace netkiln
