#include <netkiln/dataset.hpp>
#include <netkiln/random.hpp>

namespace netkiln {
namespace {

struct PolynomialDataset : Dataset {
  std::vector<double> coefficients;
  std::vector<double> range{-1, 1};
  Index points = 100;
  double noise = 0;
  Index seed = 0;

  static void describe(Spec<PolynomialDataset>& spec) {
    using Self = PolynomialDataset;
    spec.summary("Evenly spaced points on a polynomial curve, with normal noise.");
    spec.option("coefficients", &Self::coefficients, "From the constant up.").required();
    spec.option("range", &Self::range, "The first and the last x.").type.length = 2;
    spec.option("points", &Self::points, "How many rows.").at_least(1).at_most(1e8);
    spec.option("noise", &Self::noise, "The standard deviation of the noise that is added to y.")
        .at_least(0);
    spec.option("seed", &Self::seed,
                "Of the noise, so that all of a run's seeds see the same rows.");
  }

  void validate() const override {
    if (range.size() != 2 || range[0] >= range[1]) {
      throw InputError::in_option("range", "the range needs two numbers, the lower one first",
                                  "write it like [-1, 1]");
    }
    if (coefficients.empty()) {
      throw InputError::in_option("coefficients", "a polynomial needs a coefficient",
                                  "[-0.5, 0, 1] is x² - 0.5");
    }
  }

  Data load(const DataRequest& /*request*/) const override {
    const Random random(seed, "polynomial");
    const double spacing = (range[1] - range[0]) / static_cast<double>(points > 1 ? points - 1 : 1);
    Data data;
    for (Index i = 0; i < points; ++i) {
      const double x = range[0] + spacing * static_cast<double>(i);
      double y = 0;
      for (auto coefficient = coefficients.rbegin(); coefficient != coefficients.rend();
           ++coefficient) {
        y = y * x + *coefficient;
      }
      data.train.add({static_cast<float>(x)}, y + noise * random.normal(i));
    }
    return data;
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(datasets_polynomial, registry) {
  registry.add<netkiln::PolynomialDataset>("polynomial");
}
