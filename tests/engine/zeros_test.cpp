#include <cmath>
#include <netkiln/vectorize.hpp>

#include "support/catch.hpp"
#include "support/trained.hpp"

namespace netkiln::test {
namespace {

TEST_CASE("a weight that is not finite ends a run as diverged, though only zeros multiply it") {
  const std::string arithmetic = GENERATE("native", "portable");
  if (vector_unit() == VectorUnit::baseline && arithmetic == "native") {
    return;
  }
  const float poison = GENERATE(NAN, INFINITY);
  // The first layer's outputs are nearly all zeros, and its first unit's always.
  Setup setup = set_up(experiment_of(R"(
model:
  layers:
    - {type: dense, name: rare, units: 400, activation: relu, bias_init: {type: constant, value: -1.5}}
    - {type: dense, name: wide, units: 128}
    - {type: dense, units: auto}
loss: softmax_cross_entropy
optimizer: sgd
training: {steps: 100, batch_size: 128, arithmetic: )" +
                                     arithmetic + "}"),
                       noise_data({8}, 3, 1280));
  const std::vector<NamedTensor> tensors = setup.network.model.tensors();
  std::ranges::find(tensors, "rare.bias", &NamedTensor::name)->values[0] = -100;
  Training training(setup);
  training.stepper().start_profile();
  training.advance();
  REQUIRE_THAT(training.stepper().profile(), has_text("netkiln:sparse"));

  std::ranges::find(tensors, "wide.weight", &NamedTensor::name)->values[0] = poison;
  CHECK_THROWS_WITH(training.advance(), has_text("diverged at step 2: the loss"));
}

}  // namespace
}  // namespace netkiln::test
