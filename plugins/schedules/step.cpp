#include "curves.hpp"

namespace netkiln {
namespace {

struct StepSchedule : GeometricSchedule {
  StepSchedule() {
    every = {10, Duration::Unit::epochs};
    factor = 0.1;
  }

  static void describe(Spec<StepSchedule>& spec) {
    spec.summary("Cuts the rate sharply at long intervals, as PyTorch's StepLR.");
    describe_decay(spec);
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(schedules_step, registry) { registry.add<netkiln::StepSchedule>("step"); }
