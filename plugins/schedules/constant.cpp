#include "curves.hpp"

namespace netkiln {
namespace {

struct ConstantSchedule : WarmedSchedule {
  static void describe(Spec<ConstantSchedule>& spec) {
    spec.summary("The optimizer's learning_rate throughout.");
    describe_warmup(spec);
  }

  double rate(const Progress& progress, const State& /*state*/) const override {
    return progress.learning_rate * ramp(progress);
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(schedules_constant, registry) {
  registry.add<netkiln::ConstantSchedule>("constant");
}
