#include <cmath>
#include <netkiln/initializer.hpp>

namespace netkiln {
namespace {

struct TruncatedNormal : Initializer {
  float mean = 0;
  float stddev = 1;

  static void describe(Spec<TruncatedNormal>& spec) {
    spec.summary("A normal distribution, truncated at two standard deviations from the mean.");
    spec.option("mean", &TruncatedNormal::mean, "Its centre.");
    spec.option("stddev", &TruncatedNormal::stddev, "Its standard deviation before the cut.")
        .at_least(0);
  }

  void fill(const Initialization& tensor) const override {
    tensor.random.fill_normal(0, tensor.values);
    for (Index i = 0; i < std::ssize(tensor.values); ++i) {
      float draw = tensor.values[i];
      for (Index attempt = 0; std::abs(draw) > 2; ++attempt) {
        draw = tensor.random.fork(attempt).normal(i);
      }
      tensor.values[i] = mean + draw * stddev;
    }
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(initializers_truncated_normal, registry) {
  registry.add<netkiln::TruncatedNormal>("truncated_normal");
}
