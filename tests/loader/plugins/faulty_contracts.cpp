// Components without a gradient that each break one promise.
#include <cstdlib>
#include <fstream>
#include <netkiln/plugin.hpp>

using namespace netkiln;

struct NormOptimizer : Optimizer {
  static void describe(Spec<NormOptimizer>& spec) { describe_rates(spec); }
  bool elementwise() const override { return true; }
  void update(const Update& update) const override {
    for (Index i = 0; i < update.size(); ++i) {
      update.weights[i] -= update.gradient[i] / static_cast<float>(update.size());
    }
  }
};

struct CountingOptimizer : Optimizer {
  mutable float calls = 1;
  static void describe(Spec<CountingOptimizer>& spec) { describe_rates(spec); }
  void update(const Update& update) const override {
    update.weights[0] -= update.gradient[0] / ++calls;
  }
};

struct LinearSchedule : Schedule {
  static void describe(Spec<LinearSchedule>& /*spec*/) {}
  double rate(const Progress& progress, const State& /*state*/) const override {
    return 1 - static_cast<double>(progress.step) / static_cast<double>(progress.total_steps);
  }
};

struct LazyInitializer : Initializer {
  static void describe(Spec<LazyInitializer>& /*spec*/) {}
  void fill(const Initialization& tensor) const override { tensor.values[0] = 1; }
};

struct LastBatchMetric : Metric {
  static void describe(Spec<LastBatchMetric>& /*spec*/) {}
  TargetKind needs() const override { return TargetKind::classes; }
  bool higher_is_better() const override { return true; }
  void add(const Predictions& rows, Tally& tally) const override { tally = {rows.outputs[0]}; }
  double result(const Tally& tally) const override { return tally.at(0); }
};

struct DriftingDataset : Dataset {
  static void describe(Spec<DriftingDataset>& /*spec*/) {}
  Data load(const DataRequest& /*request*/) const override {
    Data data;
    data.train.add({1}, std::rand());
    return data;
  }
};

struct DriftingTransform : Transform {
  static void describe(Spec<DriftingTransform>& /*spec*/) {}
  void apply(const Sample& sample) const override { sample.values[0] = std::rand(); }
};

struct AppendingLogger : Logger {
  std::string file;
  static void describe(Spec<AppendingLogger>& /*spec*/) {}
  void open(const LogStart& start) override { file = start.folder + "/log"; }
  void write(const Record& record) override { std::ofstream(file, std::ios::app) << record.step; }
};

NETKILN_PLUGIN(registry) {
  registry.add<NormOptimizer>("norm");
  registry.add<CountingOptimizer>("counting");
  registry.add<LinearSchedule>("falling");
  registry.add<LazyInitializer>("lazy");
  registry.add<LastBatchMetric>("last_batch");
  registry.add<DriftingDataset>("drifting");
  registry.add<DriftingTransform>("drifting");
  registry.add<AppendingLogger>("appending");
}
