#include "bend.hpp"

#include <netkiln/plugin.hpp>

struct Bend {
  float amount = default_bend;

  static void describe(netkiln::Spec<Bend>& spec) {
    spec.summary("x + amount x^2.");
    spec.option("amount", &Bend::amount, "How much it bends.").above(0);
  }

  float value(float x) const { return x + amount * x * x; }
  float derivative(float x) const { return 1 + 2 * amount * x; }
};

NETKILN_PLUGIN(registry) { registry.add<Bend>("bend"); }
