#include <netkiln/plugin.hpp>

struct TypeName : netkiln::Transform {
  float most = 0.05F;

  static void describe(netkiln::Spec<TypeName>& spec) {
    spec.summary("Multiplies a training row by a random factor near 1.");
    spec.option("most", &TypeName::most, "How far the factor may be from 1.").at_least(0);
  }

  // sample.random belongs to this row and step alone.
  void apply(const netkiln::Sample& sample) const override {
    const float factor = 1 + most * (2 * sample.random.uniform(0) - 1);
    for (float& value : sample.values) {
      value *= factor;
    }
  }
};

NETKILN_PLUGIN(registry) { registry.add<TypeName>("type_name"); }
