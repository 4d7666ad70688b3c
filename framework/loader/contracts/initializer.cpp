#include <limits>

#include "loader/contracts/contracts.hpp"

namespace netkiln {

ProbeReport try_contract(const Choice<Initializer>& choice) {
  ProbeReport report;
  const auto initializer = choice.make();
  for (const Shape& shape : {Shape{7, 19}, Shape{6, 6}, Shape{21}, Shape{4, 3, 3, 3}}) {
    const auto filled = [&] {
      std::vector values(shape.size(), std::numeric_limits<float>::quiet_NaN());
      initializer->fill({values, shape, shape.size() / shape[0], shape[0], Random(1, "contract")});
      return values;
    };
    try {
      const std::vector<float> values = filled();
      expect_finite(report, values, "in " + shape.text() + ", a value is not set or not finite");
      expect_same_bits(report, values, filled(),
                       "in " + shape.text() + ", the same tensor.random gives other values");
      report.checked.push_back("weights " + shape.text());
    } catch (const InputError& error) {
      report.refused.push_back(shape.text() + ": " + error.diagnostics().front().message);
    }
  }
  return report;
}

}  // namespace netkiln
