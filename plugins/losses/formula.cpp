#include <netkiln/expansion.hpp>

namespace netkiln {
namespace {

struct WrittenLoss : FormulaLoss {
  Value written;
  bool classes = false;
  Index outputs = 1;

  static void describe(Spec<WrittenLoss>& spec) {
    spec.summary("A loss in PyTorch's notation. One that reads no `target` is a penalty.");
    spec.option("forward", &WrittenLoss::written,
                "A value for each row, from `output`, `target` and any layer or input by its name.")
        .required();
    spec.option("classes", &WrittenLoss::classes,
                "`target` is a class's number, and `output` has a score for each class.");
    spec.option("outputs", &WrittenLoss::outputs, "How many outputs each number of a target needs.")
        .at_least(1)
        .at_most(1'000'000);
  }

  Value formula() const override { return written; }
  TargetKind reads(Index /*width*/) const override {
    return classes ? TargetKind::classes : TargetKind::numbers;
  }
  Index setup(const Targets& targets) override {
    return classes ? targets.class_count() : targets.width * outputs;
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(losses_formula, registry) { registry.add<netkiln::WrittenLoss>("formula"); }
