#include "curves.hpp"

namespace netkiln {
namespace {

struct ExponentialSchedule : GeometricSchedule {
  ExponentialSchedule() { factor = 0.95; }

  static void describe(Spec<ExponentialSchedule>& spec) {
    spec.summary("Shrinks the rate a little at short intervals, as PyTorch's ExponentialLR.");
    describe_decay(spec);
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(schedules_exponential, registry) {
  registry.add<netkiln::ExponentialSchedule>("exponential");
}
