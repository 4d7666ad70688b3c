#include <netkiln/plugin.hpp>

using netkiln::Index;

struct TypeName : netkiln::Dataset {
  // To read a file, declare a netkiln::Path. A run then records the file's hash.
  Index points = 1000;

  static void describe(netkiln::Spec<TypeName>& spec) {
    spec.summary("Points of a square, inside or outside a circle.");
    spec.option("points", &TypeName::points, "How many rows.").at_least(1).at_most(1e8);
  }

  // It must give the same rows every time. The experiment's `split` divides them.
  netkiln::Data load(const netkiln::DataRequest& /*request*/) const override {
    const netkiln::Random random(0, "points");
    netkiln::Data data;
    for (Index i = 0; i < points; ++i) {
      const float x = 2 * random.uniform(2 * i) - 1;
      const float y = 2 * random.uniform(2 * i + 1) - 1;
      data.train.add({x, y}, x * x + y * y < 0.6F ? "inside" : "outside");
    }
    return data;
  }
};

NETKILN_PLUGIN(registry) { registry.add<TypeName>("type_name"); }
