#include <cmath>

#include "support/catch.hpp"
#include "support/runs.hpp"
#include "support/trained.hpp"
#include "train/evaluation.hpp"

namespace netkiln::test {
namespace {

Setup averaged_setup(const std::string& training) {
  return set_up(
      experiment_of(
          R"(model: {layers: [{type: dense, units: 5}, batch_norm, {type: dense, units: auto}]}
loss: softmax_cross_entropy
optimizer: {type: adam, learning_rate: 0.3}
training: {steps: 12, batch_size: 8, )" +
          training + "}"),
      noise_data({4}, 3, 16, 10));
}

TEST_CASE("the saved weights are the mean over the steps, and the steps stay as they were") {
  using Weight = double (*)(double);
  const auto [option, weight_of] = GENERATE(table<std::string, Weight>({
      {"average_weights: 0", +[](double /*step*/) { return 1.0; }},
      {"average_weights: 2", +[](double step) { return step * (step + 1); }},
      {"average_decay: 0.8", +[](double step) { return std::pow(0.8, -step); }},
  }));
  Setup plain = averaged_setup("shuffle: true");
  std::vector<double> sums(all_weights(plain.network.model).size());
  double total = 0;
  for (Training training(plain); !training.finished();) {
    training.advance();
    const double weight = weight_of(static_cast<double>(training.step()));
    const std::vector<float> weights = all_weights(plain.network.model);
    std::ranges::transform(sums, weights, sums.begin(),
                           [weight](double sum, float value) { return sum + weight * value; });
    total += weight;
  }
  Setup averaged = averaged_setup(option);
  Training training(averaged);
  train_fully(training);
  const std::vector<float> saved = all_weights(averaged.network.model);
  for (std::size_t i = 0; i < saved.size(); ++i) {
    CHECK(saved[i] == Approx(sums[i] / total).margin(1e-5));
  }
}

TEST_CASE("early stopping measures the average, and keeps the best one") {
  Setup setup = averaged_setup("average_weights: 3, early_stopping: {patience: 9}");
  Training training(setup);
  double best = INFINITY;
  for (const Record& record : train_fully(training)) {
    best = record.split == "validation" ? std::min(best, record.values[0].second) : best;
  }
  CHECK(training.saved_step() < 12);
  CHECK(Evaluator(setup.network).measure(*setup.data.find("validation")).values[0].second == best);
}

TEST_CASE("a run that averages its weights resumes to the same bytes") {
  const Scratch scratch;
  write_table_experiment(scratch);
  const std::string run = "netkiln run table.yaml training.average_weights=3 schedule=constant ";
  succeed(scratch, run + "--out whole");
  succeed(scratch, run + "training.epochs=2 --out parts && netkiln resume parts training.epochs=4");
  CHECK(same_results(scratch, "whole", "parts"));
}

}  // namespace
}  // namespace netkiln::test
