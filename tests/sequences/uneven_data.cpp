#include "sequences/uneven_data.hpp"

#include "support/catch.hpp"
#include "train/split_feed.hpp"

namespace netkiln::test {
namespace {

class StepEncoder : public Encoder {
 public:
  explicit StepEncoder(const UnevenData& data)
      : Encoder({.kind = Column::Kind::array}), data_(data) {}

  Shape shape() const override {
    return data_.vocabulary > 0 ? Shape{data_.most} : Shape{data_.most, data_.channels};
  }
  Index vocabulary() const override { return data_.vocabulary; }
  bool is_uneven() const override { return data_.is_uneven; }
  std::string describe() const override { return {}; }
  ColumnGather bind(const Column& /*cells*/) const override { return {}; }
  void review(const Column& /*cells*/, Index /*count*/, Index /*first_row*/,
              Surprises& /*found*/) const override {}
  std::string explain(const Surprises& /*found*/) const override { return {}; }
  void save(nlohmann::json& /*json*/) const override {}

 private:
  UnevenData data_;
};

class StepSplit : public Split {
 public:
  explicit StepSplit(const UnevenData& data) : data_(data) {}

  Index rows() const override { return data_.rows; }

  void gather_input(Index /*input*/, std::span<const Index> chosen, Tensor values) const override {
    for (Index row = 0; row < values.rows; ++row) {
      const Random random = Random(0, "steps").fork(chosen[row]);
      const Index real = data_.length(chosen[row]) * values.width / data_.most;
      for (Index i = 0; i < values.width; ++i) {
        const float value = data_.vocabulary > 0
                                ? static_cast<float>(random.below(data_.vocabulary, i))
                                : random.normal(i);
        values(row, i) = i < real ? value : INFINITY;
      }
    }
  }

  void gather_lengths(Index /*input*/, std::span<const Index> chosen,
                      std::span<Index> lengths) const override {
    std::ranges::transform(chosen, lengths.begin(),
                           [this](Index row) { return data_.length(row); });
  }

  /// The padding has classes too, which must not count.
  void gather_target(Index /*head*/, std::span<const Index> chosen, Tensor values) const override {
    for (Index row = 0; row < values.rows; ++row) {
      for (Index i = 0; i < values.width; ++i) {
        values(row, i) = static_cast<float>(Random(0, "classes").fork(chosen[row]).below(3, i));
      }
    }
  }

 private:
  UnevenData data_;
};

}  // namespace

Index UnevenData::length(Index row) const {
  return !lengths_vary || row == 0 ? longest
                                   : (row == 1 ? 1 : 1 + Random(0, "lengths").below(longest, row));
}

PreparedData UnevenData::prepare() const {
  PreparedData data;
  data.encoding.add(std::make_shared<StepEncoder>(*this));
  data.encoding.targets.push_back({.columns = {""},
                                   .targets = {TargetKind::classes, 1, {"a", "b", "c"}},
                                   .shape = {has_step_targets ? most : 1}});
  for (const char* name : {"train", "validation"}) {
    data.splits.emplace_back(name, std::make_shared<StepSplit>(*this));
  }
  return data;
}

std::vector<float> outputs_of(const Setup& setup, const std::vector<Index>& rows) {
  Plan plan(setup.network.model, std::ssize(rows), 0);
  SplitFeed feed(setup.network, std::ssize(rows));
  feed.choose(*setup.data.find("validation"), rows, false);
  plan.run({std::ssize(rows), feed, false});
  return {plan.output(0).all().begin(), plan.output(0).all().end()};
}

Experiment classifier(const std::string& layers) {
  return experiment_of("model: {layers: [" + layers + R"(]}
loss: softmax_cross_entropy
optimizer: {type: sgd, learning_rate: 0.1}
metrics: [accuracy]
training: {epochs: 2, batch_size: 10})");
}

std::vector<float> trained_weights(const std::string& layers, const UnevenData& data) {
  Setup setup = set_up(classifier(layers), data.prepare());
  Training training(setup);
  train_fully(training);
  return all_weights(setup.network.model);
}

void check_close(const std::vector<float>& found, const std::vector<float>& expected) {
  REQUIRE(found.size() == expected.size());
  float worst = 0;
  for (std::size_t i = 0; i < found.size(); ++i) {
    const float gap =
        std::isnan(expected[i]) && std::isnan(found[i]) ? 0 : std::abs(found[i] - expected[i]);
    worst = gap <= worst || std::isnan(worst) ? worst : gap;
  }
  CHECK(worst < 2e-5);
}

}  // namespace netkiln::test
