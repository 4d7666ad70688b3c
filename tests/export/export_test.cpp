#include <netkiln/elementwise.hpp>
#include <nlohmann/json.hpp>

#include "export/onnx_file.hpp"
#include "export/onnx_model.hpp"
#include "layers/cases.hpp"
#include "support/catch.hpp"
#include "support/runs.hpp"
#include "support/trained.hpp"
#include "train/network.hpp"

namespace netkiln::test {
namespace {

Encoding array_encoding(const Shape& input) {
  Encoding encoding{};
  encoding.add(plain_array("input", input));
  encoding.vocabularies["input"] = 5;
  return encoding;
}

Network with_weights(const Experiment& experiment, const Encoding& encoding) {
  Network network = assemble_network(experiment, encoding);
  network.model.allocate(0);
  return network;
}

/// A model of this layer alone, which reads its input `uses` times. Empty if it refuses that.
std::optional<Network> layer_alone(const Choice<Layer>& layer, const Shape& input, int uses) {
  Value options = layer.value().is_map() ? layer.value() : Value::map().set("type", layer.value());
  options.set("name", Value::of_text("alone"));
  options.set("inputs", Value::list(std::vector(uses, Value::of_text("input"))));
  Experiment experiment{.name = "test"};
  experiment.model.layers = {{options, layer.registry()}};
  try {
    return with_weights(experiment, array_encoding(input));
  } catch (const InputError&) {
    return std::nullopt;
  }
}

TEST_CASE("every layer exports to operators that ONNX accepts, with the same size and weights") {
  for (const auto& [name, layer] : every_layer()) {
    int exported = 0;
    for (const Shape& input : {Shape{12}, Shape{3, 4}, Shape{9, 8, 4}, Shape{5, 5, 24}}) {
      for (const int uses : {1, 2, 3}) {
        const std::optional<Network> network = layer_alone(layer, input, uses);
        if (!network) {
          continue;
        }
        INFO(name + " on " + input.text());
        const OnnxFile file = read_onnx(onnx_model(*network));
        CHECK(file.input == input);
        CHECK(file.output == Shape{network->model.output(0).shape.size()});
        for (const NamedTensor& tensor : network->model.tensors()) {
          CHECK(std::ranges::equal(file.constants.at(tensor.name), tensor.values));
        }
        ++exported;
      }
    }
    INFO(name);
    CHECK(exported > 0);
  }
}

TEST_CASE("a classifier gives a probability for each class, even from one output") {
  const auto [loss, classes] = GENERATE(
      table<std::string, Index>({{"softmax_cross_entropy", 3}, {"sigmoid_cross_entropy", 2}}));
  const Experiment experiment = experiment_of(
      "{model: {layers: [{type: dense, units: auto}]}, optimizer: sgd, training: {steps: 1}, "
      "loss: " +
      loss + "}");
  const OnnxFile file =
      read_onnx(onnx_model(with_weights(experiment, noise_data({4, 5, 2}, classes, 1).encoding)));
  CHECK(file.output == Shape{classes});
  CHECK(std::ranges::count(file.operators, "Softmax") == 1);
}

struct Unexportable {
  static void describe(Spec<Unexportable>& /*spec*/) {}

  float value(float x) const { return x; }
  float derivative(float /*x*/) const { return 1; }
};

TEST_CASE("each layer that cannot be exported is named") {
  Registry registry;
  registry.add<Unexportable>("mine");
  Experiment experiment{.name = "test"};
  experiment.model.layers = {{yaml("{type: mine, name: first}"), registry},
                             {yaml("{type: mine, name: second}"), registry}};
  const Network network = with_weights(experiment, array_encoding({3}));
  CHECK_THROWS_WITH(onnx_model(network), has_text("layer 'first' cannot be exported") &&
                                             has_text("layer 'second'") && has_text("'mine'"));
}

TEST_CASE("export writes a table's model with its encoding, and needs no data") {
  const Scratch scratch;
  write_table_experiment(scratch);
  succeed(scratch, "netkiln run table.yaml --out run && rm table.csv");
  CHECK(succeed(scratch, "netkiln export run --out model.onnx").out.empty());

  const OnnxFile file = read_onnx(scratch.read("model.onnx"));
  CHECK(file.opset == 17);
  const auto encoding = nlohmann::json::parse(file.metadata.at("encoding"));
  CHECK(encoding["targets"]["classes"].size() == 3);
  CHECK_FALSE(encoding["inputs"]["columns"].empty());
  CHECK(file.input.dims == encoding["input_shape"].get<std::vector<Index>>());
  for (const auto& [name, tensor] : read_safetensors(scratch / "run/model.safetensors").tensors) {
    CHECK(file.constants.at(name) == tensor.values);
  }

  SECTION("again, and from an archive") {
    succeed(scratch,
            "netkiln pack run --out run.tar.gz && netkiln export run.tar.gz --out model.onnx");
  }
  SECTION("over the export of another model, and into a new folder") {
    const std::string first = scratch.read("model.onnx");
    write_table_experiment(scratch);
    succeed(scratch, "netkiln run table.yaml seed=7 --out other");
    succeed(scratch, "netkiln export other --out model.onnx");
    succeed(scratch, "netkiln export other --out new/model.onnx");
    CHECK((scratch.read("model.onnx") != first));
    CHECK((scratch.read("model.onnx") == scratch.read("new/model.onnx")));
  }
  SECTION("but never over another file, or under the name of another format") {
    succeed(scratch, "echo mine > theirs.onnx");
    const std::string weights = scratch.read("run/model.safetensors");
    for (const std::string out :
         {"run/model.safetensors", "run", "theirs.onnx", "model.pt", "theirs.onnx/model.onnx"}) {
      const Outcome refused = scratch.netkiln("export run --out " + out);
      CHECK(refused.status == 2);
      CHECK_THAT(refused.err, has_text(out));
    }
    CHECK(scratch.read("run/model.safetensors") == weights);
    CHECK(scratch.read("theirs.onnx") == "mine\n");
  }
  SECTION("and not from damaged weights") {
    flip_bit(scratch, "run/model.safetensors");
    CHECK(scratch.netkiln("export run --out other.onnx").status == 2);
    CHECK_FALSE(std::filesystem::exists(scratch / "other.onnx"));
  }
}

}  // namespace
}  // namespace netkiln::test
