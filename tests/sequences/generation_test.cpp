#include "train/generation.hpp"

#include <fmt/format.h>

#include "predict/trained_run.hpp"
#include "support/runs.hpp"

namespace netkiln::test {
namespace {

const std::string transformer =
    "position_embedding, {type: block, residual: true, layers: [layer_norm, {type: attention, "
    "heads: 2, causal: true}]}, {type: linear, units: 16, activation: gelu}";

struct LanguageRun : TrainedRun {
  LanguageRun(const std::string& text, const std::string& layers,
              const std::string& options = "context: 16", int steps = 60) {
    write("t.txt", text);
    write("e.yaml", fmt::format("dataset: {{type: text, path: t.txt, {}}}\n"
                                "model: {{layers: [{{type: embedding, size: 16}}, {}, "
                                "{{type: linear, units: auto}}]}}\nloss: softmax_cross_entropy\n"
                                "optimizer: {{type: adam, learning_rate: 0.02}}\n"
                                "training: {{steps: {}, batch_size: 8}}\n",
                                options, layers, steps));
    output("run e.yaml --out run --quiet");
  }

  std::string greedy(const std::string& prompt, int tokens) const {
    return output(
        fmt::format("generate run --prompt '{}' --tokens {} --temperature 0", prompt, tokens));
  }
};

std::string repeated(const std::string& text, int times) {
  std::string all;
  while (times-- > 0) {
    all += text;
  }
  return all;
}

/// A letter follows from the two before it, but for a slip now and then.
std::string dependent_letters() {
  std::string text = "ab";
  for (Index i = 2; i < 3000; ++i) {
    const Index slip = Random(0, "letters").below(20, i) == 0 ? 1 : 0;
    text += static_cast<char>('a' + (text[i - 1] + text[i - 2] + slip) % 5);
  }
  return text;
}

TEST_CASE("generating with what layers keep equals predicting from the whole text") {
  const std::string layers = GENERATE(
      as<std::string>(), transformer,
      "{type: block, residual: true, layers: [{type: attention, heads: 2, causal: true, rotary: "
      "true}]}, {type: linear, units: 16, activation: gelu}",
      "{type: lstm, units: 12}, {type: lstm, units: 12}", "{type: gru, units: 12}",
      "{type: conv1d, filters: 20, kernel: 3, padding: causal, activation: relu}");
  INFO(layers);
  const LanguageRun run(dependent_letters(), layers);
  const std::string text = run.greedy("cab", 14);
  REQUIRE(text.size() == 17);
  const Cells likeliest =
      csv_column(run.output("predict run --feed text=" + text.substr(0, 16)), 1);
  for (std::size_t i = 3; i < text.size(); ++i) {
    CHECK(likeliest.at(i) == text.substr(i, 1));
  }
  // Past the context it goes on from the last half.
  CHECK(run.greedy("cab", 23) == text.substr(0, 9) + run.greedy(text.substr(9), 9));
}

TEST_CASE("generate gives the same text for the same seed, and says what it cannot see") {
  const LanguageRun run(dependent_letters(), transformer);
  const std::string text = run.output("generate run --prompt ab --seed 3 --threads 1");
  CHECK(text.size() == 302);
  CHECK(text.find_first_not_of("abcde") == std::string::npos);
  CHECK(run.output("generate run --prompt ab --seed 3 --threads 3") == text);
  CHECK(run.output("generate run --prompt ab --seed 4") != text);
  CHECK(run.output("generate run --prompt ab --top-k 1 --tokens 40") == run.greedy("ab", 40));
  CHECK(run.output("generate run --tokens 5").size() == 5);

  const auto texts = nlohmann::json::parse(
      run.output("generate run --prompt ab --seed 3 --samples 2 --json"))["texts"];
  CHECK(texts.at(0) == text);
  CHECK(texts.at(1) != text);

  succeed(run,
          "netkiln pack run --out run.tar.gz && "
          "netkiln sweep e.yaml 'sweep={parameters: {optimizer.learning_rate: [0.02]}}' --out "
          "sweep && rm t.txt");
  CHECK(run.output("generate run.tar.gz --prompt ab --seed 3") == text);
  CHECK(run.output("generate sweep --prompt ab --seed 3") == text);

  const Outcome lengthy =
      run.netkiln("generate run --tokens 9 --temperature 0 --prompt " + text.substr(0, 40));
  CHECK(lengthy.out == text.substr(0, 24) + run.greedy(text.substr(24, 16), 9));
  CHECK_THAT(lengthy.err,
             has_text("the prompt has 40 tokens, and the model sees only the last 16"));

  const Outcome strange = run.netkiln("generate run --tokens 2 --prompt 'aé😀\xFF'");
  CHECK(strange.status == 0);
  CHECK(strange.out.starts_with("aé😀\uFFFD"));
  CHECK_THAT(strange.err, has_text("lacks 3 tokens of the prompt") && has_text("'é'"));

  for (const std::string option : {"--temperature=-1", "--temperature=nan", "--seed=1.5",
                                   "--seed=-1", "--top-k=0", "--tokens=0"}) {
    CHECK_THAT(run.refusal("generate run " + option), has_text(option.substr(0, option.find('='))));
  }
}

TEST_CASE("generate spells words and parts of characters, far beyond the context") {
  const std::string options =
      GENERATE("context: 2", "context: 4, tokens: words", "context: 4, tokens: {bpe: 400}");
  const LanguageRun run(repeated("Oùça, 世\n", 200), "layer_norm", options);
  CHECK(run.greedy("Oùça", 60)
            .starts_with(options.ends_with("words") ? repeated("Oùça,世\n", 5)
                                                    : repeated("Oùça, 世\n", 5)));
  // At this temperature any byte may follow any other.
  succeed(run, "netkiln generate run --temperature 1000 >t && iconv -f UTF-8 -t UTF-16 t >u");
}

TEST_CASE("generate refuses a run that is no language model") {
  const TrainedRun run;
  write_table_experiment(run);
  run.output("run table.yaml --out run --quiet");
  CHECK_THAT(run.refusal("generate run --prompt a"), has_text("is no language model"));
}

TEST_CASE("tokens are drawn by the softmax of the likeliest scores, and never as unknown") {
  const std::vector<float> scores{9, std::log(1.0F), std::log(4.0F), std::log(1.0F),
                                  std::log(2.0F)};
  const auto counts = [&](const Sampling& sampling, int draws) {
    std::vector<int> found(scores.size());
    std::vector<float> room;
    for (int i = 0; i < draws; ++i) {
      ++found.at(draw_token(scores, sampling, (i + 0.5F) / draws, room));
    }
    return found;
  };
  CHECK(counts({}, 80) == std::vector{0, 10, 40, 10, 20});
  CHECK(counts({.temperature = 0.5}, 22) == std::vector{0, 1, 16, 1, 4});
  CHECK(counts({.top_k = 3}, 70) == std::vector{0, 10, 40, 0, 20});
  CHECK(counts({.temperature = 0}, 5) == std::vector{0, 0, 5, 0, 0});
  CHECK(counts({.temperature = 1e-37}, 5) == std::vector{0, 0, 5, 0, 0});
  std::vector<float> room;
  CHECK_THROWS_AS(draw_token(std::vector{0.0F, 1.0F, NAN}, {}, 0, room), InputError);
}

TEST_CASE("a character is held back until its last byte") {
  std::string bytes = "a\xE4\xB8";
  CHECK(take_characters(bytes, false) == "a");
  bytes += "\x96\x80\xE4z\xED\xA0\x80\xF0";
  CHECK(take_characters(bytes, false) == "世\uFFFD\uFFFDz\uFFFD\uFFFD\uFFFD");
  CHECK(take_characters(bytes, true) == "\uFFFD");
}

}  // namespace
}  // namespace netkiln::test
