#include <netkiln/expansion.hpp>

namespace netkiln {
namespace {

struct WrittenFormula : FormulaLayer {
  Value written;

  static void describe(Spec<WrittenFormula>& spec) {
    spec.summary("Computes a formula in PyTorch's notation, with no weights of its own.");
    spec.option("forward", &WrittenFormula::written,
                "The formula. Its inputs keep their names, and the first is also `x`.")
        .required();
  }

  Expression expand(Expansion& expansion) const override {
    Entries<Expression> names = expansion.inputs();
    names.emplace_back("x", names.front().second);
    return expansion.formula(written, names);
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(layers_formula, registry) { registry.add<netkiln::WrittenFormula>("formula"); }
