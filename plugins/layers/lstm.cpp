#include <netkiln/portable.hpp>

#include "recurrent.hpp"

namespace netkiln {
namespace {

/// A step saves its input, forget, candidate and output gates, the memory before it, and the
/// hidden state before it.
struct LstmCell {
  static constexpr const char* summary =
      "A long short-term memory, which reads a sequence step by step.";
  static constexpr Index hidden_gates = 0;
  static constexpr Index before = 5;
  static constexpr const char* onnx_type = "LSTM";
  static constexpr std::array onnx_order{0, 3, 1, 2};
  static std::vector<OnnxAttribute> onnx_attributes() { return {}; }

  static void forward(const RecurrentStep& step, const float* from_state) {
    for_each_index(step.units, [n = step.units, s = step.saved, h = step.hidden, c = step.memory,
                                from_state](Index i) {
      const float in = s[i] = portable::sigmoid(s[i] + from_state[i]);
      const float keep = s[n + i] = portable::sigmoid(s[n + i] + from_state[n + i]);
      const float fresh = s[2 * n + i] = portable::tanh(s[2 * n + i] + from_state[2 * n + i]);
      const float out = s[3 * n + i] = portable::sigmoid(s[3 * n + i] + from_state[3 * n + i]);
      s[4 * n + i] = c[i];
      c[i] = keep * c[i] + in * fresh;
      h[i] = out * portable::tanh(c[i]);
    });
  }

  static void backward(const RecurrentStep& step) {
    for_each_index(step.units,
                   [n = step.units, s = step.saved, dh = step.hidden, dc = step.memory](Index i) {
                     const float in = s[i];
                     const float keep = s[n + i];
                     const float fresh = s[2 * n + i];
                     const float out = s[3 * n + i];
                     const float shown = portable::tanh(keep * s[4 * n + i] + in * fresh);
                     const float by_memory = dc[i] + dh[i] * out * (1 - shown * shown);
                     s[i] = by_memory * fresh * in * (1 - in);
                     s[n + i] = by_memory * s[4 * n + i] * keep * (1 - keep);
                     s[2 * n + i] = by_memory * in * (1 - fresh * fresh);
                     s[3 * n + i] = dh[i] * shown * out * (1 - out);
                     dc[i] = by_memory * keep;
                     dh[i] = 0;
                   });
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(layers_lstm, registry) {
  registry.add<netkiln::RecurrentLayer<netkiln::LstmCell>>("lstm");
}
