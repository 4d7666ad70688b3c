#include <algorithm>
#include <netkiln/initializer.hpp>

namespace netkiln {
namespace {

struct ConstantInitializer : Initializer {
  float value = 0;

  static void describe(Spec<ConstantInitializer>& spec) {
    spec.summary("The same value everywhere.");
    spec.option("value", &ConstantInitializer::value, "The value.");
  }

  void fill(const Initialization& tensor) const override {
    std::ranges::fill(tensor.values, value);
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(initializers_constant, registry) {
  registry.add<netkiln::ConstantInitializer>("constant");
}
