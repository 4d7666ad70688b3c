#include "engine/layer_site.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "engine/parameter_table.hpp"
#include "formula/inlined_layers.hpp"
#include "weights/backed_layer.hpp"

namespace netkiln {

GraphBuilder::Site::Site(GraphBuilder& builder, const Choice<Layer>& choice, Naming naming,
                         const Scope& outer, Entries<Expression> inputs)
    : builder_(builder),
      parent_(std::exchange(builder.site_, this)),
      depth_(parent_ == nullptr ? 1 : parent_->depth_ + 1),
      choice_(choice),
      naming_(std::move(naming)),
      scope_{naming_.name + '.',
             naming_.frozen,
             &outer,
             {},
             naming_.shares.empty() ? "" : naming_.shares + '.'},
      inputs_(std::move(inputs)),
      is_in_learning_step_(parent_ != nullptr && parent_->is_in_learning_step_),
      vars_(parent_ != nullptr ? parent_->vars_ : &builder.plan_.vars),
      backed_(parent_ != nullptr ? parent_->backed_ : nullptr),
      backed_prefix_(parent_ != nullptr ? parent_->backed_prefix_ : 0) {}

Expression GraphBuilder::Site::run_layer() {
  const std::shared_ptr<Layer> layer =
      backed_ != nullptr ? backed_->make(choice_, naming_.name.substr(backed_prefix_))
                         : choice_.make();
  const auto backed = std::dynamic_pointer_cast<BackedLayer>(layer);
  const auto needed = backed_ != nullptr
                          ? backed_->outputs_needed(naming_.name.substr(backed_prefix_))
                          : std::nullopt;
  if (!needed) {
    return backed ? run_backed(backed) : layer->expand(*this);
  }
  const WantedOutput own{.values = (*needed)[0], .channels = (*needed)[1]};
  const WantedOutput* outer = std::exchange(builder_.wanted_, &own);
  const Expression result = layer->expand(*this);
  builder_.wanted_ = outer;
  return result;
}

Expression GraphBuilder::Site::run_backed(const std::shared_ptr<BackedLayer>& layer) {
  // A run must find it in its experiment, to record which weights it had.
  if (depth_ > (builder_.plan_.allows_unread ? 2 : 1)) {
    throw InputError(fmt::format("'{}' cannot lie within a block or a module", choice_.type()),
                     "list it in model.layers, and give the module its output");
  }
  layer->open(!naming_.frozen);
  backed_ = layer.get();
  backed_prefix_ = scope_.prefix.size();
  vars_ = &layer->inner_vars();
  const std::size_t first_node = builder_.graph_.nodes.size();
  const std::size_t first_parameter = builder_.graph_.parameters.size();
  const Expression result = builder_.stored(layer->expand(*this));
  back_parameters(builder_.graph_, naming_.name, *layer, first_node, first_parameter);
  builder_.graph_.backed_layers.emplace_back(naming_.name, layer);
  return result;
}

InputError GraphBuilder::Site::located(const InputError& error) const {
  const std::string prefix = fmt::format("layer '{}': ", naming_.name);
  std::vector<Diagnostic> diagnostics = error.diagnostics();
  // A formula has shown its mistake at its own line, but not said which layer it ran for.
  for (Diagnostic& diagnostic : diagnostics) {
    if (diagnostic.place.source && diagnostic.option == "forward") {
      diagnostic.message.insert(0, prefix);
      diagnostic.option.clear();
    }
  }
  return choice_.locate(InputError(std::move(diagnostics)), prefix);
}

Expression GraphBuilder::Site::expand(const std::function<Expression()>& result) {
  if (depth_ > deepest_layer || ++builder_.layers_expanded_ > 5 * Index{most_nodes}) {
    throw InputError(depth_ > deepest_layer
                         ? fmt::format("layers are nested past the limit of {} at this '{}'",
                                       deepest_layer, choice_.type())
                         : fmt::format("the model has more than {} layers", most_nodes),
                     "does a module use itself, or a block repeat too often?", choice_.place());
  }
  formula::Graph& formulas = builder_.lowering_.graph();
  const auto own_draws =
      static_cast<std::uint64_t>(Random(0, "formula", naming_.name).below(Index{1} << 62U, 0));
  const std::uint64_t outer_draws = std::exchange(formulas.next_random, own_draws);
  try {
    const Expression held = finished(result());
    formulas.next_random = outer_draws;
    return held;
  } catch (const InputError& error) {
    throw located(error);
  }
}

Expression GraphBuilder::Site::finished(const Expression& result) {
  if (builder_.lowering_.is_recurring()) {
    return result;
  }
  if (parent_ == nullptr && (result.rank() == 0 || result.size(0) != Extent::rows())) {
    throw InputError::in_option(
        "forward",
        fmt::format("it gives {}, but a layer's first axis is the batch, N",
                    text_of(result.shape())),
        "keep a row for each row: give a reduction its 'dim', and reshape to (x.size(0), …)");
  }
  const int position = builder_.lowering_.store(result);
  Graph& graph = builder_.graph_;
  if (!derived_nodes_.empty() && derived_nodes_.back() == position &&
      !graph.results.contains(naming_.name)) {
    graph.results.erase(std::exchange(graph.nodes[position].name, naming_.name));
  }
  const Expression held = builder_.tensor_of(position);
  return parent_ == nullptr ? held : held.reshape(result.shape());
}

Expression GraphBuilder::Site::add_derived(std::unique_ptr<Layer> layer, std::vector<int> inputs) {
  const auto* derived = dynamic_cast<const formula::Derived*>(layer.get());
  derived_nodes_.push_back(
      builder_.add_node({.name = fmt::format("{}.part{}", naming_.name, derived_nodes_.size() + 1),
                         .choice = choice_,
                         .layer = std::move(layer),
                         .derived = derived,
                         .inputs = std::move(inputs),
                         .frozen = naming_.frozen},
                        ""));
  return builder_.tensor_of(derived_nodes_.back());
}

Shape GraphBuilder::Site::row_shape(const Expression& tensor) {
  if (const formula::Op& op = formula::op_of(tensor); op.code == formula::Code::input) {
    return builder_.graph_.nodes[op.number].shape;
  }
  Shape shape;
  for (int axis = 1; axis < tensor.rank(); ++axis) {
    shape.dims.push_back(tensor.size(axis).at(tensor.graph().most));
  }
  return shape.rank() == 0 ? Shape{1} : shape;
}

Index GraphBuilder::Site::channels_needed() const {
  const WantedOutput& wanted = *builder_.wanted_;
  if (wanted.values == 0) {
    throw InputError("'auto' needs a dataset and a loss", "write the number of outputs");
  }
  return wanted.channels > 0 ? wanted.channels : wanted.values;
}

Expression GraphBuilder::Site::parameter(const ParameterSpec& spec) {
  ParameterSpec own = spec;
  own.name = scope_.prefix + spec.name;
  own.learned = spec.learned && !(naming_.frozen && is_in_learning_step_);
  if (!naming_.shares.empty()) {
    std::string shared = scope_.shared_prefix + spec.name;
    const Graph& graph = builder_.graph_;
    if (graph.parameter_positions.contains(shared)) {
      shared = graph.parameters[graph.parameter_positions.at(shared)].name;
    } else if (builder_.shared_parameters_.contains(shared)) {
      shared = builder_.shared_parameters_.at(shared);
    } else {
      throw InputError::in_option(
          "shares", fmt::format("it shares '{}', which has no '{}'", naming_.shares, spec.name),
          "share a layer of the same type");
    }
    builder_.shared_parameters_[own.name] = shared;
    own.name = shared;
  }
  builder_.shared_parameters_[own.name] = own.name;
  return builder_.lowering_.parameter(own);
}

Choice<Layer> GraphBuilder::Site::sublayer(Value layer) const {
  layer.place = layer.place.source ? layer.place : choice_.place();
  if (layer.find("name") == nullptr) {
    throw InputError("a layer that it calls has no name", "give each a map with 'type' and 'name'");
  }
  return {std::move(layer), backed_ != nullptr ? backed_->inner_registry() : choice_.registry()};
}

Expression GraphBuilder::Site::call(const Value& layer, const std::vector<Expression>& inputs) {
  const Choice<Layer> choice = sublayer(layer);
  Naming naming = builder_.naming_of(choice, scope_);
  if (const int count = ++calls_[naming.name]; count > 1) {
    naming = {fmt::format("{}#{}", naming.name, count), naming.name, naming.frozen};
  }
  // The names in its own 'inputs' are what a formula calls them.
  const std::vector<std::string> names = LayerPlacement::of(choice).inputs;
  Entries<Expression> given;
  for (const Expression& input : inputs) {
    given.emplace_back(given.size() < names.size() ? names[given.size()] : "x", input);
  }
  return builder_.add_layer(choice, naming, scope_, std::move(given));
}

Expression GraphBuilder::Site::chain(const std::vector<Value>& layers, const Expression& input,
                                     const Entries<Expression>& known) {
  Scope scope = scope_;
  scope.known.insert(scope.known.end(), known.begin(), known.end());
  Expression result = input;
  for (const Value& layer : layers) {
    result = builder_.add_written_layer(sublayer(layer), scope, result);
  }
  return result;
}

Expression GraphBuilder::Site::run_itself() {
  formula::Lowering& lowering = builder_.lowering_;
  std::unique_ptr<Layer> layer = choice_.make();
  const Expression first = inputs_[0].second;
  const auto is_in_loop = [&](const auto& input) {
    return lowering.depends_on_state(input.second);
  };
  if (lowering.is_recurring() &&
      (layer->sees() != Sees::steps || std::ranges::any_of(inputs_, is_in_loop))) {
    return formula::inlined_layer(choice_, *this);
  }
  std::vector<int> inputs;
  for (const auto& input : inputs_) {
    inputs.push_back(lowering.store(input.second));
  }
  const bool has_rows = first.size(0) == Extent::rows();
  if (!has_rows && layer->sees() != Sees::steps) {
    throw InputError(fmt::format("its input is {}, but it needs the batch, N, as its first axis",
                                 text_of(first.shape())),
                     "reshape it, or use a layer that acts on each step, as linear does");
  }
  if (const Value before = layer->layer_before(builder_.graph_.nodes[inputs[0]].shape);
      inputs.size() == 1 && !before.is_null()) {
    Value named = before;
    named.set("name", *before.find("type"));
    inputs = {lowering.store(call(named, {first}))};
  }
  const int position = builder_.add_node({.name = naming_.name,
                                          .choice = choice_,
                                          .layer = std::move(layer),
                                          .inputs = std::move(inputs),
                                          .frozen = naming_.frozen},
                                         naming_.shares);
  if (!LayerPlacement::of(choice_).shares.empty() &&
      builder_.graph_.nodes[position].setup.parameters.empty()) {
    throw InputError(fmt::format("layer '{}' has no parameters to share", naming_.name),
                     "remove 'shares'", choice_.place("shares"));
  }
  const Expression result = builder_.tensor_of(position);
  Extents shape = result.shape();
  shape[0] = first.size(0);
  if (!has_rows) {
    shape.erase(shape.begin() + 1);
  }
  return result.reshape(shape);
}

Expression GraphBuilder::Site::recur(const std::vector<Shape>& states, const Step& step) {
  std::vector<Expression> sequences;
  for (const auto& input : inputs_) {
    sequences.push_back(input.second);
  }
  is_in_learning_step_ = !naming_.frozen;
  const Expression result = builder_.lowering_.recur(sequences, states, step);
  is_in_learning_step_ = false;
  return result;
}

Expression GraphBuilder::Site::copy(Index number, const Expression& input,
                                    const std::function<Expression(Expansion&)>& body) {
  has_copies_ = true;
  const LayerPlacement placement = LayerPlacement::of(choice_);
  const Naming naming = naming_.below(std::to_string(number));
  Site own(builder_, choice_, naming, *scope_.outer, {{"x", input}});
  own.scope_.known = {{placement.name, input}};
  Value vars = *vars_;
  // An experiment's own variable of that name stays what it is.
  if (backed_ != nullptr || builder_.plan_.vars.find("copies") == nullptr) {
    Value copies = vars.find("copies") != nullptr ? *vars.find("copies") : Value::list();
    copies.items.push_back(Value::of_integer(number));
    own.vars_ = &vars.set("copies", copies);
  }
  return builder_.add_activation(placement.activation, naming, own.scope_, own.finished(body(own)));
}

bool GraphBuilder::Site::has_run(const std::string& type) const {
  const std::vector<Node>& nodes = builder_.graph_.nodes;
  const auto first_other = std::find_if(nodes.rbegin(), nodes.rend(), [this](const Node& node) {
    return !node.name.starts_with(scope_.prefix);
  });
  return std::any_of(nodes.rbegin(), first_other,
                     [&type](const Node& node) { return node.choice.type() == type; });
}

}  // namespace netkiln
