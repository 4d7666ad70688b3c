#include "train/stored_run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "config/load.hpp"
#include "config/pretrained/pinning.hpp"
#include "config/pretrained/run_options.hpp"
#include "config/yaml.hpp"
#include "data/inherited_encoding.hpp"
#include "data/inherited_scale.hpp"
#include "formula/language/progress.hpp"
#include "support/dotted_names.hpp"
#include "support/files.hpp"
#include "support/messages.hpp"
#include "train/formula_model.hpp"
#include "train/network.hpp"
#include "weights/backed_layer.hpp"
#include "weights/model_files.hpp"

namespace netkiln {
namespace {

using StoredTensors = std::map<std::string, BaseTensor>;

/// Gives a layer type no dropout, whatever its options say.
void remove_dropout(Registration& type) {
  const std::string option = type.name == "dropout" ? "rate" : "dropout";
  if (std::ranges::count(type.description.options, option, &Option::name) > 0) {
    type.create = [create = type.create, option](const auto& options, Value given,
                                                 const auto& own) {
      return create(options, given.set(option, Value::of_number(0.0)), own);
    };
  }
}

/// What a run's model is built from. The rest of its experiment may need plugins that this one
/// lacks.
Value model_part(const Value& stored, const StoredTensors& tensors) {
  Value tree = Value::map();
  tree.set("dataset", Value::of_text("mnist")).set("optimizer", Value::of_text("sgd"));
  for (const char* key :
       {"name", "vars", "modules", "batch", "model", "loss", "heads", "metrics"}) {
    if (const Value* section = stored.find(key); section != nullptr && !section->is_null()) {
      tree.set(key, *section);
    }
  }
  if (const auto found = tensors.find(formula::progress_name);
      found != tensors.end() && found->second.shape().size() == 1) {
    Value vars = tree.find("vars") != nullptr ? *tree.find("vars") : Value::map();
    tree.set("vars", vars.set(formula::progress_name, Value::of_number(found->second.values()[0])));
  }
  return tree;
}

/// Adds the first part of every name in an `inputs` at or below `tree`.
void add_names_read(const Value& tree, std::set<std::string>& names) {
  for (const Value& entry : tree.items) {
    for (const Value& input :
         entry.key == "inputs" ? std::span(entry.items) : std::span<const Value>()) {
      names.insert({input.text, input.text.substr(0, input.text.find('.'))});
    }
    add_names_read(entry, names);
  }
}

class StoredRunLayer final : public BackedLayer {
 public:
  StoredRunLayer(RunLayerOptions options, std::shared_ptr<const Registry> known,
                 std::shared_ptr<const Encoding> encoding)
      : options_(std::move(options)), known_(std::move(known)), encoding_(std::move(encoding)) {}

  void open(bool is_trainable) override {
    const ModelFiles files = ModelFiles::open_run(options_.from);
    tensors_ = MappedTensors(files.require("model.safetensors")).tensors;
    experiment_ =
        check_experiment(model_part(read_yaml(files.require("config.yaml")), tensors_), known_);
    if (!base_layers(experiment_.tree, "model").empty()) {
      throw refusal("builds on another model itself, so it cannot be a layer",
                    "start from its weights with model.weights, and name the same layers");
    }
    const std::filesystem::path encoding = files.require("encoding.json");
    stored_.emplace(
        assemble_network(experiment_, Encoding::from_json(read_file(encoding), encoding)));
    is_constant_ = options_.tune == "none" || !is_trainable;
    registry_ = copied_registry(*experiment_.registry, is_constant_ ? remove_dropout : nullptr);
    vars_ = stored().model.plan().vars;
    if (is_constant_) {
      vars_.set("training", Value::of_boolean(false));
    }
    choose_layers();
  }

  const Registry& inner_registry() const override { return *registry_; }
  const Value& inner_vars() const override { return vars_; }
  bool is_constant() const override { return is_constant_; }

  std::optional<std::array<Index, 2>> outputs_needed(const std::string& name) const override {
    for (const Node& node : stored().model.nodes()) {
      if (node.layer && lies_in(node.name, name)) {
        return {{node.setup.outputs_needed, node.setup.channels_needed}};
      }
    }
    return std::nullopt;
  }

  Expression expand(Expansion& expansion) const override {
    if (expansion.inputs().size() != inputs_.size()) {
      throw refusal(
          fmt::format("needs {} for {}, but is given {}", counted(std::ssize(inputs_), "input"),
                      in_quotes(output_), expansion.inputs().size()),
          "give it one for each, in the order of its model's");
    }
    Entries<Expression> known;
    for (const auto& given : expansion.inputs()) {
      const int input = inputs_[known.size()];
      known.emplace_back(stored().model.nodes()[input].name,
                         in_own_units(input, given.second, expansion));
    }
    const Expression result = expansion.chain(layers_, known[0].second, known);
    for (Index number = 0; number < std::ssize(stored().heads); ++number) {
      if (stored().model.output_name(number) == output_) {
        return answer_of(stored().heads[number], result, expansion);
      }
    }
    return result;
  }

  std::vector<Backing> back(const Entries<Shape>& tensors) override {
    // A tensor that layers share is stored under the first one's name.
    std::map<std::string, std::string> names;
    for (const Parameter& parameter : stored().model.parameters()) {
      for (const Parameter::Use& use : parameter.uses) {
        const Node& node = stored().model.nodes()[use.node];
        names[node.tensor_name(node.setup.parameters[use.slot])] = parameter.name;
      }
    }
    std::vector<Backing> backings;
    for (const auto& [name, shape] : tensors) {
      const auto found = tensors_.find(names[name]);
      if (found == tensors_.end() || found->second.shape().dims != shape.dims) {
        throw refusal(fmt::format("has no tensor '{}' of {}", name, shape.text()),
                      "give it inputs of the shapes that it was trained on");
      }
      backings.push_back({std::make_shared<const BaseTensor>(found->second), is_constant_});
    }
    return backings;
  }

  std::string identity() const override {
    const ModelFiles files = ModelFiles::open_run(options_.from);
    return output_ + files.sha256("run.json") + files.sha256("model.safetensors") +
           encoding_->to_json();
  }

 private:
  const Network& stored() const { return stored_.value(); }

  InputError refusal(const std::string& problem, const std::string& hint) const {
    return InputError::in_option("from", fmt::format("the run '{}' {}", options_.from, problem),
                                 hint);
  }

  /// Keeps the layers that the output depends on.
  void choose_layers() {
    const std::vector<Choice<Layer>>& all = experiment_.model.layers;
    const Model& model = stored().model;
    std::vector<std::string> names;
    names.reserve(all.size());
    for (const Choice<Layer>& layer : all) {
      names.push_back(LayerPlacement::of(layer).name);
    }
    output_ = options_.output.empty() ? model.output_name(0) : options_.output;
    if (std::ranges::count(names, output_) == 0) {
      throw InputError::in_option(
          "output",
          fmt::format("the run '{}' lists no layer {}", options_.from, in_quotes(output_)),
          suggest(output_, names));
    }
    std::set<std::string> needed{output_};
    for (Index i = std::ssize(all) - 1; i >= 0; --i) {
      if (needed.contains(names[i])) {
        layers_.insert(layers_.begin(), all[i].value());
        add_names_read(all[i].value(), needed);
        if (LayerPlacement::of(all[i]).inputs.empty()) {
          needed.insert(i > 0 ? names[i - 1] : model.nodes()[0].name);
        }
      }
    }
    for (Value& layer : layers_) {
      if (const Value* shared = layer.find("shares");
          shared != nullptr && !needed.contains(shared->text.substr(0, shared->text.find('.')))) {
        layer.erase("shares");
      }
      layer.erase("trainable");
    }
    for (int input = 0; input < model.input_count(); ++input) {
      if (needed.contains(model.nodes()[input].name)) {
        inputs_.push_back(input);
      }
    }
  }

  /// An array gets the scale that the run gave it. All else must be encoded as it was.
  Expression in_own_units(int input, const Expression& given, Expansion& expansion) const {
    const Node& node = stored().model.nodes()[input];
    if (node.lengths == even_rows && node.vocabulary == 0 && !node.shape.is_image() &&
        expansion.row_shape(given).size() != node.shape.size()) {
      throw refusal(fmt::format("was trained on rows of {}, but is given {}", node.shape.text(),
                                expansion.row_shape(given).text()),
                    "give it inputs of that shape");
    }
    if (input >= std::ssize(stored().sources)) {
      return given;
    }
    const InputEncoding& own = stored().encoding.inputs[stored().sources[input].input];
    const Index position = encoding_->inputs.size() == 1 ? 0 : encoding_->find_input(own.name);
    if (own.is_array() && (position < 0 || encoding_->inputs[position].is_array())) {
      const float ratio = position < 0 ? 1 : ratio_of_scales(own, encoding_->inputs[position]);
      return ratio == 1 ? given : given * ratio;
    }
    const auto are_alike = [](const auto& one, const auto& other) {
      return save_encoder(*one) == save_encoder(*other);
    };
    if (position < 0 ||
        !std::ranges::equal(own.columns, encoding_->inputs[position].columns, are_alike)) {
      throw refusal(fmt::format("encoded its input {} otherwise than this experiment does",
                                in_quotes(own.name)),
                    "read the same columns with the same options; if this data has new categories "
                    "or tokens, set 'preprocess: {new_values: unknown}'");
    }
    return given;
  }

  /// An ensemble's members are averaged, as `predict` does.
  Expression answer_of(const Head& head, const Expression& scores,
                       const Expansion& expansion) const {
    const TargetEncoding* own = earlier_target(*encoding_, head.target);
    if (own != nullptr && !own->columns.empty() && own->columns == head.target.columns &&
        own->targets.kind == head.target.targets.kind &&
        own->targets.class_count() == head.target.targets.class_count() &&
        own->targets.classes != head.target.targets.classes) {
      throw refusal(
          fmt::format("scores the classes {}, but this experiment has {}",
                      some_of(head.target.targets.classes), some_of(own->targets.classes)),
          "give both the same labels, or take an earlier layer with 'output'");
    }
    if (head.members == 0) {
      return scores;
    }
    std::string average = "x.mean(1)";
    if (!head.loss->applies().empty()) {
      average = head.meaning == Head::Meaning::classes && head.needed > 1
                    ? "logsumexp(log_softmax(x, -1), 1) - log(x.size(1))"
                    : "logsumexp(logsigmoid(x), 1) - logsumexp(logsigmoid(-x), 1)";
    }
    return expansion.formula(average, {{"x", scores}});
  }

  RunLayerOptions options_;
  std::shared_ptr<const Registry> known_;
  std::shared_ptr<const Encoding> encoding_;
  StoredTensors tensors_;
  Experiment experiment_;
  /// It has no weights, and only tells of its layers.
  std::optional<Network> stored_;
  std::shared_ptr<const Registry> registry_;
  Value vars_;
  bool is_constant_ = true;
  std::string output_;
  std::vector<Value> layers_;
  /// Those of the stored model's that its layers read.
  std::vector<int> inputs_;
};

}  // namespace

std::shared_ptr<const Registry> with_stored_runs(const std::shared_ptr<const Registry>& registry,
                                                 const Encoding& encoding) {
  return copied_registry(*registry, [&](Registration& type) {
    if (type.name == "run" && type.origin.empty()) {
      type.create = [registry, shared = std::make_shared<const Encoding>(encoding)](
                        const auto& options, const Value& given, const Registry& own) {
        RunLayerOptions chosen;
        assign_options(&chosen, options, given, own);
        return std::make_unique<StoredRunLayer>(std::move(chosen), registry, shared);
      };
    }
  });
}

}  // namespace netkiln
