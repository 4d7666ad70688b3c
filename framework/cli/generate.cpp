#include <charconv>
#include <chrono>
#include <iostream>
#include <nlohmann/json.hpp>

#include "archive/experiment_file.hpp"
#include "archive/restore.hpp"
#include "cli/command.hpp"
#include "cli/precision_argument.hpp"
#include "formats/numbers.hpp"
#include "predict/samples.hpp"
#include "support/console.hpp"
#include "support/messages.hpp"
#include "train/generation.hpp"

namespace netkiln {
namespace {

struct GenerateCommand : Command {
  std::string folder;
  std::string prompt;
  std::optional<int> tokens;
  std::string temperature = "1";
  std::optional<int> top_k;
  std::string seed = "0";
  std::optional<int> samples;
  std::string out;
  bool json = false;
  LoadOptions loading;
  PrecisionArgument precision;

  void declare(Arguments& arguments) override {
    constexpr int most = 1'000'000'000;
    arguments.positional("RUN", folder,
                         "A run, or a sweep for its best run, packed or not; or an experiment "
                         "whose model is pretrained.");
    arguments.option("--prompt", "TEXT", prompt,
                     "The text to continue or to answer (the start of a line).");
    arguments.count("--tokens", tokens, most, "The most tokens to add (300).");
    arguments.option("--temperature", "T", temperature,
                     "Lower is less random, and 0 is greedy decoding (1).");
    arguments.count("--top-k", top_k, most,
                    "Sample only from this many of the most likely tokens (all).");
    arguments.option("--seed", "S", seed, "The same seed gives the same text (0).");
    arguments.count("--samples", samples, most,
                    "How many texts to write (1), or samples to draw (64).");
    arguments.option("--out", "FILE", out,
                     "For a run with `sampling`: a grid in .png, or .npy (samples.png).");
    arguments.flag("--json", json, "Print the texts and the seconds they took as one JSON object.");
    precision.declare(arguments);
    arguments.threads();
    arguments.trust_plugins(loading.trust_plugins);
    arguments.rebuilt_plugins(loading.replacements);
  }

  Sampling read_sampling() const {
    Sampling sampling{.temperature = plain_number(temperature).value_or(-1),
                      .top_k = top_k.value_or(0)};
    sampling.tokens = tokens.value_or(sampling.tokens);
    if (sampling.temperature < 0) {
      throw InputError("--temperature must be a number from 0 up, not " + in_quotes(temperature),
                       "write it as in 0.8");
    }
    const char* end = seed.data() + seed.size();
    if (const auto read = std::from_chars(seed.data(), end, sampling.seed);
        read.ec != std::errc() || read.ptr != end || sampling.seed < 0) {
      throw InputError("--seed must be a whole number from 0 up, not " + in_quotes(seed),
                       "write it as in 7");
    }
    return sampling;
  }

  void print_as_it_goes(TextGenerator& generator, const Sampling& sampling) const {
    const bool is_terminal = terminal_columns(1) > 0;
    const auto print = [is_terminal](std::string_view text) {
      if (!(std::cout << (is_terminal ? printable(text) : std::string(text)) << std::flush)) {
        throw std::runtime_error("cannot write to standard output");
      }
    };
    for (int sample = 0; sample < samples.value_or(1); ++sample) {
      print(sample > 0 ? "\n----------\n" : "");
      generator.generate(sampling, sample, print);
    }
    print(is_terminal ? "\n" : "");
  }

  void print_json(TextGenerator& generator, const Sampling& sampling) const {
    const auto start = std::chrono::steady_clock::now();
    std::vector<std::string> texts(samples.value_or(1));
    for (Index sample = 0; sample < std::ssize(texts); ++sample) {
      texts[sample] = generator.text(sampling, sample);
    }
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    std::cout << nlohmann::json{{"texts", texts}, {"seconds", time.count()}}.dump(2) << '\n';
  }

  void draw_samples(const Experiment& experiment, const Network& network, Index own_seed) const {
    if (!prompt.empty() || tokens || top_k || temperature != "1" || json) {
      throw InputError("this run draws samples by its 'sampling', and writes no text",
                       "give only --samples, --seed and --out");
    }
    save_samples(experiment, network, samples.value_or(64), own_seed, out);
  }

  int run() override {
    loading.precision = precision.value();
    const Sampling sampling = read_sampling();
    const std::optional<Run> stored =
        is_experiment_file(folder) ? std::nullopt : std::optional<Run>(std::in_place, folder);
    const Experiment experiment =
        stored ? run_experiment(*stored, loading) : open_experiment_file(folder, {}, loading);
    const Network network =
        stored ? run_network(*stored, experiment) : untrained_network(experiment);
    if (experiment.sampling) {
      draw_samples(experiment, network, sampling.seed);
      return 0;
    }
    if (!out.empty()) {
      throw InputError("--out is for a run with a 'sampling' section, which this lacks",
                       "a text goes to standard output");
    }
    TextGenerator generator(network, prompt);
    std::ranges::for_each(generator.warnings(), warn);
    json ? print_json(generator, sampling) : print_as_it_goes(generator, sampling);
    return 0;
  }
};

}  // namespace

NETKILN_COMMAND(generate, GenerateCommand)

}  // namespace netkiln
