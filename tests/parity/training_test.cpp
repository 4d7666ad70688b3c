#include "train/training.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "cases.hpp"
#include "support/catch.hpp"
#include "train/evaluation.hpp"

using namespace netkiln;
using namespace netkiln::test;

namespace {

using Results = std::map<std::string, std::vector<float>>;

constexpr double parity_tolerance = 1e-4;
// As in make_fixtures.py.
constexpr std::size_t large_tensor = 8192;
constexpr std::size_t sample_stride = 7;

const ParityCase& parity_case(const std::string& name) {
  const auto found = std::ranges::find(parity_cases(), name, &ParityCase::name);
  REQUIRE(found != parity_cases().end());
  return *found;
}

Results pytorch_results(const ParityCase& one) {
  Results results;
  const TensorFile file =
      read_safetensors(parity_fixtures() / "expected" / (one.group + ".safetensors"));
  for (const auto& [key, tensor] : file.tensors) {
    if (key.starts_with(one.name + "/")) {
      results[key.substr(one.name.size() + 1)] = tensor.values;
    }
  }
  return results;
}

Measurement measure_validation(const Setup& setup, std::vector<float>& outputs) {
  return Evaluator(setup.network)
      .measure(*setup.data.find("validation"), [&](const Answers& answers) {
        for (std::size_t head = 0; head < answers.heads.size(); ++head) {
          const bool are_probabilities = setup.network.heads[head].meaning == Head::Meaning::tags;
          for (const float value : answers.heads[head].outputs.all()) {
            outputs.push_back(are_probabilities ? std::log(value / (1 - value)) : value);
          }
        }
      });
}

void train_and_record(Setup& setup, Results& results) {
  const std::map<std::string, std::string> series{{"loss", "losses"}, {"learning_rate", "rates"}};
  Training training(setup);
  while (!training.finished()) {
    for (const Record& record : training.advance()) {
      for (const auto& [name, value] : record.values) {
        if (record.split == "train" && series.contains(name)) {
          results[series.at(name)].push_back(static_cast<float>(value));
        }
      }
    }
  }
  training.conclude();
}

Results netkiln_results(const ParityCase& one, const std::string& arithmetic) {
  const Experiment experiment = one.open({"training.arithmetic=" + arithmetic});
  Setup setup = set_up(experiment, prepare_data(experiment));
  Results results;
  measure_validation(setup, results["first_outputs"]);
  train_and_record(setup, results);
  const Measurement last = measure_validation(setup, results["validation/outputs"]);
  for (const auto& [name, value] : last.values) {
    results["validation/" + name] = {static_cast<float>(value)};
  }
  for (const NamedTensor& tensor : setup.network.model.tensors()) {
    results["weights/" + tensor.name].assign(tensor.values.begin(), tensor.values.end());
  }
  for (auto& [name, values] : results) {
    const std::vector<float> all = std::exchange(values, {});
    for (std::size_t i = 0; i<all.size(); i += all.size()> large_tensor ? sample_stride : 1) {
      values.push_back(all[i]);
    }
  }
  return results;
}

/// The largest difference over the largest expected value. NaN stays NaN.
double scaled_difference(const std::vector<float>& actual, const std::vector<float>& expected) {
  double difference = 0;
  double scale = 1e-30;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    if (std::isnan(actual[i])) {
      return actual[i];
    }
    difference = std::max<double>(difference, std::abs(actual[i] - expected[i]));
    scale = std::max<double>(scale, std::abs(expected[i]));
  }
  return difference / scale;
}

std::map<std::string, std::size_t> sizes_of(const Results& results) {
  std::map<std::string, std::size_t> sizes;
  for (const auto& [name, values] : results) {
    sizes[name] = values.size();
  }
  return sizes;
}

}  // namespace

TEST_CASE("training agrees with PyTorch") {
  const std::string arithmetic = GENERATE("native", "portable");
  INFO(arithmetic);
  for (const ParityCase& one : parity_cases()) {
    DYNAMIC_SECTION(one.name) {
      const Results expected = pytorch_results(one);
      const Results actual = netkiln_results(one, arithmetic);
      REQUIRE(sizes_of(actual) == sizes_of(expected));
      for (const auto& entry : expected) {
        INFO(entry.first);
        CHECK(scaled_difference(actual.at(entry.first), entry.second) < parity_tolerance);
      }
      // A rate counts by itself, however small it has become.
      for (std::size_t step = 0; step < expected.at("rates").size(); ++step) {
        CHECK(actual.at("rates")[step] == Approx(expected.at("rates")[step]).epsilon(1e-6));
      }
    }
  }
}

TEST_CASE("a PyTorch model with dropout gives the same outputs") {
  const ParityCase& one = parity_case("dropout_of_nothing");
  const Experiment experiment = one.open({"model.layers.drop.rate=0.5"});
  std::vector<float> outputs;
  measure_validation(set_up(experiment, prepare_data(experiment)), outputs);
  CHECK(scaled_difference(outputs, pytorch_results(one).at("first_outputs")) < parity_tolerance);
}

TEST_CASE("the large cases are cut into many tasks") {
  for (const std::string name : {"cnn_sharded", "resnet_sharded", "cnn_fine_tuned", "wide_mlp",
                                 "autoencoder_sharded", "shared_tiles"}) {
    const Experiment experiment = parity_case(name).open();
    INFO(name);
    CHECK(set_up(experiment, prepare_data(experiment)).usable_threads >= 4);
  }
}
