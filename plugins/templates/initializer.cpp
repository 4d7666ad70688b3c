#include <cmath>
#include <netkiln/plugin.hpp>

using netkiln::Index;

struct TypeName : netkiln::Initializer {
  float gain = 1.0F;

  static void describe(netkiln::Spec<TypeName>& spec) {
    spec.summary("Gives each weight the size gain / sqrt(fan_in), and a random sign.");
    spec.option("gain", &TypeName::gain, "Multiplies every weight.").above(0);
  }

  // tensor.random is a table that the seed and the tensor's name fix. Read it by position.
  void fill(const netkiln::Initialization& tensor) const override {
    const float size = gain / std::sqrt(static_cast<float>(tensor.fan_in));
    for (Index i = 0; i < std::ssize(tensor.values); ++i) {
      tensor.values[i] = tensor.random.uniform(i) < 0.5F ? -size : size;
    }
  }
};

NETKILN_PLUGIN(registry) { registry.add<TypeName>("type_name"); }
