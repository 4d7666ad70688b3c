#include <netkiln/portable.hpp>

#include "recurrent.hpp"

namespace netkiln {
namespace {

/// A step saves its reset, update and candidate gates, then the state's parts of them, of which
/// only the candidate's is needed until `backward`, and then the state before it.
struct GruCell {
  static constexpr const char* summary =
      "A gated recurrent unit, which reads a sequence step by step.";
  static constexpr Index hidden_gates = 3;
  static constexpr Index before = 6;
  static constexpr const char* onnx_type = "GRU";
  static constexpr std::array onnx_order{1, 0, 2};
  static std::vector<OnnxAttribute> onnx_attributes() {
    return {{"linear_before_reset", Index{1}}};
  }

  static void forward(const RecurrentStep& step, const float* from_state) {
    for_each_index(
        step.units, [n = step.units, s = step.saved, h = step.hidden, from_state](Index i) {
          const float reset = s[i] = portable::sigmoid(s[i] + from_state[i]);
          const float keep = s[n + i] = portable::sigmoid(s[n + i] + from_state[n + i]);
          const float recalled = s[5 * n + i] = from_state[2 * n + i];
          const float fresh = s[2 * n + i] = portable::tanh(s[2 * n + i] + reset * recalled);
          h[i] = fresh + keep * (h[i] - fresh);
        });
  }

  static void backward(const RecurrentStep& step) {
    for_each_index(step.units, [n = step.units, s = step.saved, dh = step.hidden](Index i) {
      const float reset = s[i];
      const float keep = s[n + i];
      const float fresh = s[2 * n + i];
      const float by_fresh = dh[i] * (1 - keep) * (1 - fresh * fresh);
      s[i] = s[3 * n + i] = by_fresh * s[5 * n + i] * reset * (1 - reset);
      s[n + i] = s[4 * n + i] = dh[i] * (s[6 * n + i] - fresh) * keep * (1 - keep);
      s[2 * n + i] = by_fresh;
      s[5 * n + i] = by_fresh * reset;
      dh[i] *= keep;
    });
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(layers_gru, registry) {
  registry.add<netkiln::RecurrentLayer<netkiln::GruCell>>("gru");
}
