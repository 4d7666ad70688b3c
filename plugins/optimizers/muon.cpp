#include <algorithm>
#include <cmath>
#include <netkiln/matmul.hpp>
#include <netkiln/optimizer.hpp>
#include <netkiln/vector_math.hpp>
#include <netkiln/vectorize.hpp>
#include <string>
#include <vector>

namespace netkiln {
namespace {

struct MuonOptimizer : Optimizer {
  float momentum = 0.95F;
  bool nesterov = true;
  Index iterations = 5;
  std::string scaling = "original";

  MuonOptimizer() { weight_decay = 0.1; }

  static void describe(Spec<MuonOptimizer>& spec) {
    using T = MuonOptimizer;
    spec.summary(
        "Momentum whose step is made nearly orthogonal, as a matrix of the tensor's first axis by "
        "all its others. It suits hidden layers' weights, so give it those in a group.");
    describe_rates(spec);
    spec.option("momentum", &T::momentum, "The decay rate of the gradient's running mean.")
        .at_least(0)
        .below(1);
    spec.option("nesterov", &T::nesterov, "Use Nesterov's momentum, which looks ahead.");
    spec.option("iterations", &T::iterations, "Newton-Schulz iterations for each step.")
        .at_least(1)
        .at_most(100);
    spec.option("scaling", &T::scaling,
                "`original` lengthens a tall matrix's step by the root of rows over columns. "
                "`match_rms_adamw` makes it about as long as AdamW's at the same rate.")
        .one_of({"original", "match_rms_adamw"});
  }

  int state_count() const override { return 1; }

  void update(const Update& update) const override {
    const Index size = update.size();
    const Index rows = update.shape.rank() < 2 ? 1 : update.shape[0];
    const Index columns = size / rows;
    const Index side = std::min(rows, columns);
    thread_local std::vector<float> room;
    room.resize(std::max<std::size_t>(room.size(), 2 * (size + side * side)));
    float* const direction = room.data();
    float* const means = update.state[0].data();
    const float* const gradient = update.gradient.data();
    const float gain = 1 - momentum;
    const float ahead = nesterov ? gain : 0;
    for_each_index(size, [=](Index i) {
      means[i] += gain * (gradient[i] - means[i]);
      direction[i] = means[i] + ahead * (gradient[i] - means[i]);
    });
    const float* const step = orthogonalized(direction, rows, columns);
    const double length =
        scaling == "original"
            ? std::sqrt(static_cast<double>(std::max(rows, columns)) / static_cast<double>(columns))
            : 0.2 * std::sqrt(static_cast<double>(std::max(rows, columns)));
    const auto rate = static_cast<float>(update.learning_rate * length);
    const auto kept = static_cast<float>(1 - update.learning_rate * weight_decay);
    float* const weights = update.weights.data();
    for_each_index(size, [=](Index i) { weights[i] = kept * weights[i] - rate * step[i]; });
  }

 private:
  /// Brings the singular values near 1. The matrix is followed by room for a copy of it, and for
  /// two squares of its shorter side.
  const float* orthogonalized(float* values, Index rows, Index columns) const {
    const Index size = rows * columns;
    const Index side = std::min(rows, columns);
    const double norm = std::sqrt(
        sum_over(size, [values](Index i) { return static_cast<double>(values[i]) * values[i]; }));
    const auto scale = static_cast<float>(1 / std::max(norm, 1e-7));
    for_each_index(size, [=](Index i) { values[i] *= scale; });
    Matrix x{values, rows, columns, columns};
    Matrix next{values + size, rows, columns, columns};
    const Matrix gram{values + 2 * size, side, side, side};
    const Matrix factor{gram.data + side * side, side, side, side};
    for (Index iteration = 0; iteration < iterations; ++iteration) {
      const bool is_wide = rows <= columns;
      matmul(is_wide ? x : x.transposed(), is_wide ? x.transposed() : x, gram);
      matmul(gram, gram, factor);
      // Keller Jordan's polynomial, which rises steeply at zero.
      for_each_index(side * side, [=](Index i) {
        factor.data[i] = 2.0315F * factor.data[i] - 4.775F * gram.data[i];
      });
      for (Index i = 0; i < side; ++i) {
        factor.data[i * side + i] += 3.4445F;
      }
      matmul(is_wide ? factor : x, is_wide ? x : factor, next);
      std::swap(x, next);
    }
    return x.data;
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(optimizers_muon, registry) { registry.add<netkiln::MuonOptimizer>("muon"); }
