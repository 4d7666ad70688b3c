#include <netkiln/plugin.hpp>

struct TypeName : netkiln::Schedule {
  netkiln::Duration half_after{10, netkiln::Duration::Unit::epochs};

  static void describe(netkiln::Spec<TypeName>& spec) {
    spec.summary("Divides the learning rate by 1 + time / half_after.");
    spec.option("half_after", &TypeName::half_after, "When the rate has fallen to a half.");
  }

  // A schedule that reads progress.total_steps must also override depends_on_length.
  double rate(const netkiln::Progress& progress, const State& /*state*/) const override {
    const auto half = static_cast<double>(half_after.steps(progress.steps_per_epoch));
    return progress.learning_rate / (1 + static_cast<double>(progress.step) / half);
  }
};

NETKILN_PLUGIN(registry) { registry.add<TypeName>("type_name"); }
