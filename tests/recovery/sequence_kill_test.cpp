#include <csignal>

#include "faulty.hpp"
#include "support/catch.hpp"
#include "support/runs.hpp"

namespace netkiln::test {

TEST_CASE("a language model of attention and recurrent layers survives kills") {
  const Scratch scratch;
  succeed(scratch, "seq 1 7 9000 >t.txt");
  scratch.write("e.yaml", R"(dataset: {type: text, path: t.txt, context: 40}
model:
  layers:
    - {type: embedding, name: tokens, size: 24}
    - position_embedding
    - type: block
      residual: true
      layers: [layer_norm, {type: attention, heads: 2, causal: true, rotary: true, dropout: 0.1}]
    - {type: conv1d, filters: 20, kernel: 3, padding: causal, activation: gelu}
    - {type: lstm, units: 19}
    - dropout
    - {type: gru, units: 24}
    - {type: linear, units: auto, bias: false, shares: tokens}
loss: softmax_cross_entropy
optimizer: {type: adamw, learning_rate: 0.01}
training: {steps: 30, batch_size: 16, clip_norm: 1}
logging: {every: 5 steps, checkpoint_every: 2 steps}
)");
  succeed(scratch, unsynced("run e.yaml --out whole --threads 1"));
  int kills = 0;
  for (std::string command = "run e.yaml --out broken";
       scratch.shell(faulty(SIGKILL, 25 + kills, command + "; exit $?")).status == 128 + SIGKILL;
       command = fmt::format("resume broken --threads {}", 1 + kills % 3)) {
    ++kills;
  }
  CHECK(kills >= 3);
  CHECK(same_results(scratch, "whole", "broken"));
}

}  // namespace netkiln::test
