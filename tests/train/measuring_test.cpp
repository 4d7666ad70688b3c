#include <cmath>

#include "support/catch.hpp"
#include "support/trained.hpp"
#include "train/evaluation.hpp"

using namespace netkiln;
using namespace netkiln::test;

namespace {

const std::string classifier = R"(
model: {layers: [{type: dense, units: 32}, {type: batch_norm, activation: relu}, dropout, {type: dense, units: auto}]}
loss: softmax_cross_entropy
metrics: [accuracy]
optimizer: {type: adam, learning_rate: 0.02}
)";

std::vector<Record> records_of(const std::vector<Record>& records, const std::string& split) {
  std::vector<Record> chosen;
  std::ranges::copy_if(records, std::back_inserter(chosen),
                       [&](const Record& record) { return record.split == split; });
  return chosen;
}

}  // namespace

TEST_CASE("the rows of a short last batch weigh as much as any others") {
  const Experiment experiment = experiment_of(R"(
dataset: {type: inline, inputs: [[0], [0], [0], [0], [0], [0], [0], [0], [0], [0]], targets: [1, 1, 1, 1, 1, 1, 1, 1, 3, 3]}
model: {layers: [{type: dense, units: 1, bias: false}]}
loss: mse
metrics: [rmse]
optimizer: sgd
training: {epochs: 1, batch_size: 4, shuffle: false})");
  Setup setup = set_up(experiment, prepare_data(experiment));
  Training training(setup);
  const Record record = train_fully(training).at(0);
  CHECK(record.step == 3);
  CHECK(record.epoch == 1);
  CHECK(record.values[0].second == Approx((8 * 1 + 2 * 9) / 10.0));
  CHECK(record.values[1].second == Approx(std::sqrt(2.6)));
}

TEST_CASE("drop_last shortens an epoch, but evaluation covers every row") {
  const Setup setup =
      set_up(experiment_of(classifier + "training: {batch_size: 128, drop_last: true}"),
             noise_data({4}, 3, 300, 10'000));
  CHECK(setup.steps_per_epoch == 2);
  CHECK(Evaluator(setup.network).measure(*setup.data.find("validation")).rows == 10'000);
}

TEST_CASE("evaluating and logging more often leave the weights alone") {
  const auto weights_with = [](const std::string& logging) {
    Setup setup = set_up(
        experiment_of(
            classifier +
            "schedule: {type: plateau, patience: 0}\ntraining: {epochs: 4, batch_size: 8}\n" +
            logging),
        noise_data({4}, 3, 40, 20));
    Training training(setup);
    train_fully(training);
    return all_weights(setup.network.model);
  };
  CHECK(weights_with("logging: {every: 1 step, evaluate_every: 1 step}") ==
        weights_with("logging: {every: 7 steps, evaluate_every: 100 epochs}"));
}

TEST_CASE("a last, partial interval is logged once") {
  Setup setup = set_up(
      experiment_of(classifier +
                    "training: {steps: 10}\nlogging: {every: 4 steps, evaluate_every: 5 steps}"),
      noise_data({4}, 3, 96, 20));
  Training training(setup);
  std::string lines;
  for (const Record& record : train_fully(training)) {
    lines += record.split + std::to_string(record.step) + '/' + std::to_string(record.epoch) + ' ';
  }
  CHECK(lines == "train4/2 validation5/2 train8/3 validation10/4 train10/4 ");
}

TEST_CASE("batch normalization trains on a last batch of one row") {
  Setup setup = set_up(experiment_of(classifier + "training: {epochs: 3, batch_size: 8}"),
                       noise_data({4}, 3, 17, 5));
  Training training(setup);
  CHECK(std::isfinite(train_fully(training).back().values[0].second));
  CHECK(std::ranges::all_of(all_weights(setup.network.model),
                            [](float value) { return std::isfinite(value); }));
}

TEST_CASE("early stopping leaves the best weights, whether or not the run reaches its end") {
  // The targets are noise, so the validation loss soon gets worse.
  const int patience = GENERATE(3, 1000);
  Setup setup =
      set_up(experiment_of(classifier +
                           "training: {epochs: 30, batch_size: 8, early_stopping: {patience: " +
                           std::to_string(patience) + "}}"),
             noise_data({10}, 3, 32, 50));
  Training training(setup);
  const std::vector<Record> checks = records_of(train_fully(training), "validation");
  const Record& best = *std::ranges::min_element(
      checks, {}, [](const Record& record) { return record.values[0].second; });
  CHECK(training.saved_step() == best.step);
  CHECK(training.saved_step() < training.step());
  CHECK(training.step() == (patience == 3 ? best.step + 3 * 4 : 30 * 4));
  CHECK(Evaluator(setup.network).measure(*setup.data.find("validation")).values == best.values);
}

TEST_CASE(
    "early stopping waits for its warm-up, and keeps an early check only if it is far better") {
  // The model answers w, which rises by a thousandth a step, so the validation loss is `target` +
  // w.
  const auto ending = [](const std::string& target, const std::string& warmup) {
    const Experiment experiment = experiment_of(R"(
dataset: {type: inline, inputs: [[1], [1], [1]], targets: [100, 100, -)" +
                                                target + R"(]}
split: {validation: 1, method: last}
model: {layers: [{type: dense, units: 1, bias: false, weight_init: {type: constant, value: 0}}]}
loss: mae
optimizer: {type: sgd, learning_rate: 0.001}
training: {epochs: 50, early_stopping: {patience: 3, warmup: )" +
                                                warmup + "}}");
    Setup setup = set_up(experiment, prepare_data(experiment));
    Training training(setup);
    train_fully(training);
    return std::pair(training.saved_step(), training.step());
  };
  CHECK(ending("1", "null") == std::pair<Index, Index>(1, 4));
  CHECK(ending("1", "20 steps") == std::pair<Index, Index>(20, 23));
  CHECK(ending("0.01", "20 steps") == std::pair<Index, Index>(1, 23));
}

TEST_CASE("divergence names the step and a remedy") {
  Setup setup = set_up(experiment_of("model: {layers: [{type: dense, units: 1}]}\nloss: "
                                     "mse\noptimizer: {type: sgd, learning_rate: 1e6}"),
                       noise_data({4}, 0, 64));
  Training training(setup);
  CHECK_THROWS_WITH(train_fully(training),
                    has_text("diverged at step") && has_text("learning_rate"));
}

TEST_CASE("a weight that is not finite is found even when the loss is") {
  Setup setup = set_up(experiment_of(classifier), noise_data({4}, 3, 64));
  const Training training(setup);
  training.require_finite();
  setup.network.model.tensors()[0].values[5] = INFINITY;
  CHECK_THROWS_AS(training.require_finite(), Divergence);
}
