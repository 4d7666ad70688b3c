#include <netkiln/plugin.hpp>
#include <numbers>

using netkiln::Index;

// A dataset that is computed, not read.
struct TwoSpirals : netkiln::Dataset {
  Index points = 1000;
  float turns = 1.5F;
  float noise = 0.03F;

  static void describe(netkiln::Spec<TwoSpirals>& spec) {
    spec.summary("Points on two spirals that wind around each other.");
    spec.option("points", &TwoSpirals::points, "How many on each.").at_least(1).at_most(1e8);
    spec.option("turns", &TwoSpirals::turns, "How often each winds.").above(0);
    spec.option("noise", &TwoSpirals::noise,
                "The standard deviation of the distance from the line.")
        .at_least(0);
  }

  netkiln::Data load(const netkiln::DataRequest& /*request*/) const override {
    const netkiln::Random random(0, "two_spirals");
    netkiln::Data data;
    for (Index row = 0; row < 2 * points; ++row) {
      const Index point = row / 2;
      const bool first = row % 2 == 0;
      const float along = static_cast<float>(point) / static_cast<float>(points);
      const float radius = (first ? 1.0F : -1.0F) * (0.2F + 2 * along);
      const float angle = 2 * std::numbers::pi_v<float> * turns * along;
      data.train.add({radius * netkiln::portable::cos(angle) + noise * random.normal(2 * row),
                      radius * netkiln::portable::sin(angle) + noise * random.normal(2 * row + 1)},
                     first ? "first" : "second");
    }
    return data;
  }
};

NETKILN_PLUGIN(registry) { registry.add<TwoSpirals>("two_spirals"); }
