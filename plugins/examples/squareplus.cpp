#include <cmath>
#include <netkiln/plugin.hpp>

// An element-wise layer: netkiln supplies the loops, in vector lanes and on every core.
struct Squareplus {
  float b = 4.0F;

  static void describe(netkiln::Spec<Squareplus>& spec) {
    spec.summary("Like relu with a rounded corner, and with no exponential to compute.");
    spec.option("b", &Squareplus::b, "The larger it is, the rounder the corner.").above(0);
  }

  float root(float x) const { return std::sqrt(b + x * x); }
  float value(float x) const { return 0.5F * (root(x) + x); }
  float derivative(float x) const { return value(x) / root(x); }
};

NETKILN_PLUGIN(registry) { registry.add<Squareplus>("squareplus"); }
