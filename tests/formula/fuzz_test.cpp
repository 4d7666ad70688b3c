#include <netkiln/expansion.hpp>
#include <stdexcept>

#include "probe/finding.hpp"
#include "probe/probe_formula.hpp"
#include "support/catch.hpp"
#include "support/components.hpp"

using namespace netkiln;

namespace {

const std::vector<std::string> sound_formulas{
    "a, b = x.chunk(2, dim=-1)\nreturn cat([a * sigmoid(b), b ** 2], -1)",
    "softmax(x @ x.mT / 2, -1) @ x - x.mean((0, 1), keepdim=True)",
    "n, *rest = x.shape; einsum('bti,btj->bij', x, x).reshape(n, -1)[:, 1:-2:3]",
    "x.gather(-1, x.topk(2).indices).sum(1)[:, None] * (x[..., :2] if training else 2 // 1)",
    "attend(*[rope(x.unflatten(2, (1, 4)), 10)] * 3, causal=True).flatten(1)",
    "pad(x, (0, 0, 1, 0))[:, :-1].cumsum(1).flip(1).repeat(1, 2, 1) + rand_like(x[:, :1])"};

const std::vector<std::string> scraps{"(",
                                      ")",
                                      "[",
                                      "]",
                                      ",",
                                      ":",
                                      "-",
                                      "0",
                                      "1",
                                      "-1",
                                      "2",
                                      "7",
                                      "**",
                                      "=",
                                      "*",
                                      ".",
                                      "x",
                                      "...",
                                      "None",
                                      "'",
                                      "\n",
                                      " if ",
                                      "999999999999",
                                      "1e30",
                                      "0.5",
                                      "x.size(0)",
                                      "()",
                                      "@",
                                      "é"};

/// Whether it trains. Anything but a refusal, or an index that is out of range, escapes.
bool trains(const std::string& text) {
  const Value layer =
      Value::map().set("type", Value::of_text("formula")).set("forward", Value::of_text(text));
  try {
    probe::try_formula({layer, *test::builtins()}, {{3, 4}}, 2);
    return true;
  } catch (const InputError&) {
    return false;
  } catch (const probe::Finding&) {
    return true;
  } catch (const std::runtime_error& failure) {
    CHECK_THAT(failure.what(), has_text("the index") || has_text("asks for"));
    return false;
  }
}

}  // namespace

TEST_CASE("a damaged formula runs or is refused, and never crashes") {
  Index trained = 0;
  for (Index trial = 0; trial < 6000; ++trial) {
    const Random random = Random(0, "damaged formulas").fork(trial);
    std::string text = sound_formulas[trial % std::ssize(sound_formulas)];
    for (Index change = 0; change <= trial % 2; ++change) {
      const Index at = random.below(std::ssize(text), 3 * change);
      text.replace(at, random.below(3, 3 * change + 1),
                   scraps[random.below(std::ssize(scraps), 3 * change + 2)]);
    }
    INFO(text);
    trained += trains(text) ? 1 : 0;
  }
  CHECK(trained > 100);
  for (const std::string& text : sound_formulas) {
    INFO(text);
    CHECK(trains(text));
  }
}

TEST_CASE("a formula past a limit is refused") {
  const auto repeated = [](const std::string& part, int times) {
    std::string text;
    for (int i = 0; i < times; ++i) {
      text += part;
    }
    return text;
  };
  CHECK_FALSE(trains(repeated("(", 5000) + "x" + repeated(")", 5000)));
  CHECK_FALSE(trains(repeated("-", 5000) + "x"));
  CHECK_FALSE(trains("x" + repeated("+x", 5000)));
  CHECK_FALSE(trains("a = 1, 2\n" + repeated("a = a, a\n", 100) + "x"));
  CHECK_FALSE(trains("n = x.size(0) + 1\n" + repeated("n = n * n\n", 100) + "x"));
  CHECK_FALSE(trains(repeated("x = cat([x, x], 1)\n", 100) + "x"));
  CHECK_FALSE(trains(repeated("x = x[None]\n", 100) + "x"));
  CHECK(trains(repeated("x = tanh(x)\n", 1500) + "x"));
}

TEST_CASE("sizes that depend on the batch divide as polynomials do") {
  const Extent rows = Extent::rows();
  const Extent steps = Extent::unknown(1) - 1;
  CHECK((rows * steps * 6).over(steps * 2) == rows * 3);
  CHECK_FALSE((rows * steps + 1).over(steps).has_value());
  CHECK((rows * steps * 6).at(std::vector<Index>{5, 8}) == 210);
  CHECK(text_of({rows, steps, 3}) == "N×(T-1)×3");
}
