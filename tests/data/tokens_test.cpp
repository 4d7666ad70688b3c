#include <fmt/format.h>

#include "data/tokens/vocabulary.hpp"
#include "prepared.hpp"
#include "support/catch.hpp"

using namespace netkiln;
using namespace netkiln::test;

namespace {

PreparedData prepared_text(const std::string& text, const std::string& options,
                           const std::string& split = "{}") {
  const Scratch scratch;
  scratch.write("t.txt", text);
  return prepared(fmt::format("dataset: {{type: text, path: t.txt, {}}}\nsplit: {}\n{}", options,
                              split, as_classes),
                  scratch.path());
}

const Vocabulary& vocabulary_of(const Encoding& encoding) {
  return *encoding.inputs.back().columns[0]->tokens();
}

/// NaN is left out.
std::string spelled(const Vocabulary& vocabulary, const auto& tokens) {
  std::string text;
  int previous = -1;
  for (const auto token : tokens) {
    if (!std::isnan(static_cast<double>(token))) {
      text += vocabulary.spell(static_cast<int>(token), previous);
      previous = static_cast<int>(token);
    }
  }
  return text;
}

Index count_targets(const PreparedData& data, const std::string& split) {
  return std::ranges::count_if(targets_of(data, split), [](float x) { return !std::isnan(x); });
}

std::string made_up_words(int count, const std::string& letters) {
  std::string text;
  for (int i = 0; i < count * 4; ++i) {
    text += letters[Random(0, "words").below(std::ssize(letters), i)];
    text += i % 4 < 3 ? "" : (i % 40 == 39 ? "\n" : " ");
  }
  return text;
}

}  // namespace

TEST_CASE("every token of a text is a target once, and its input is the token before") {
  const std::string text =
      "abcdefgabcdefg"
      "gfedcb"
      "badge";
  const PreparedData data = prepared_text(text, "context: 4", "{validation: 6, test: 5}");
  const Vocabulary& vocabulary = vocabulary_of(data.encoding);
  CHECK(spelled(vocabulary, targets_of(data, "train")) == "bcdefgabcdefg");
  CHECK(spelled(vocabulary, targets_of(data, "validation")) == "gfedcb");
  CHECK(spelled(vocabulary, targets_of(data, "test")) == "badge");
  CHECK(spelled(vocabulary, inputs_of(data, "validation")) == "ggfedc<unk><unk>");
  CHECK(data.find("test")->has_gaps(0));
  CHECK(data.encoding.targets[0].shifts == "input");
}

TEST_CASE("a text's vocabulary knows nothing of what is held out") {
  // The second part has 5,000 characters, or 1,100 words and line ends, and no pair of the first.
  const auto [tokens, size] = GENERATE(
      table<std::string, Index>({{"characters", 5000}, {"words", 1100}, {"{bpe: 600}", 5000}}));
  const PreparedData data = prepared_text(
      made_up_words(4000, "abcd") + made_up_words(1000, "wxyz"), "context: 8, tokens: " + tokens,
      fmt::format("{{test: {}}}\npreprocess: {{unknown_tokens: predicted}}", size));
  CHECK(count_targets(data, "test") == size);
  for (const std::string& label : vocabulary_of(data.encoding).labels()) {
    REQUIRE((label.starts_with('<') || label.find_first_of("wxyz") == std::string::npos));
  }
}

TEST_CASE("parts of words spell any text exactly, also after the run is stored") {
  const std::string text = made_up_words(2000, "abcdefgh");
  const PreparedData data = prepared_text(text, "tokens: {bpe: 500}", "{validation: 300}");
  const Encoding stored = Encoding::from_json(data.encoding.to_json(), "encoding.json");
  const Vocabulary& vocabulary = vocabulary_of(stored);
  CHECK(vocabulary.size() == 500);
  CHECK(count_targets(data, "validation") == 300);
  CHECK(text.ends_with(spelled(vocabulary, targets_of(data, "train")) +
                       spelled(vocabulary, targets_of(data, "validation"))));
  CHECK(count_targets(data, "train") < std::ssize(text) * 6 / 10);
  const std::string strange = "  abcd\n\n\tКöln 東京😀 ▁<unk> <0x41>   ";
  CHECK(spelled(vocabulary, vocabulary.encode(strange)) == strange);
  CHECK(prepared_text(text, "tokens: {bpe: 500}", "{validation: 300}").encoding.to_json() ==
        data.encoding.to_json());
}

TEST_CASE("words are written with spaces between them, and unknown ones are named") {
  const std::string line = "The cat (a tabby) sat, and slept.\n";
  const PreparedData data = prepared_text(line + line + "once", "tokens: words");
  const Vocabulary& vocabulary = vocabulary_of(data.encoding);
  CHECK(spelled(vocabulary, vocabulary.encode(line + line)) == line + line);
  std::vector<std::string> unknown;
  CHECK(vocabulary.encode("once the cat", &unknown)[0] == Vocabulary::unknown);
  CHECK(unknown == std::vector<std::string>{"once", "the"});
  CHECK(vocabulary.encode("").empty());
  CHECK_THAT(said_of(data), has_text("1 of the 25 training tokens is not in the vocabulary"));
}

TEST_CASE("a table's prose is an input of its own, and what is cut is counted") {
  const PreparedData data =
      prepared_table("x,note,y\n1,Good good 123,a\n2,,b\n3,\"good, bad 456 bad bad\",a\n",
                     as_classes, ", text: note, context: 4", "x,note,y\n1,BAD 789 nice,a\n");
  REQUIRE(data.encoding.inputs.size() == 2);
  CHECK(data.encoding.inputs[1].name == "note");
  const std::vector<std::string>& labels = vocabulary_of(data.encoding).labels();
  CHECK(labels == std::vector<std::string>{"<unk>", "bad", "good", "<000>"});
  std::vector<Index> lengths(3);
  data.train().gather_lengths(1, all_rows(3), lengths);
  CHECK(lengths == std::vector<Index>{3, 1, 4});
  std::vector<float> tokens(4);
  data.find("test")->gather_input(1, all_rows(1), {tokens.data(), 1, 4});
  CHECK(tokens == std::vector<float>{1, 3, 0, 0});
  CHECK_THAT(said_of(data), has_text("in 1 row, first in row 3; 2 tokens were cut off"));
}

TEST_CASE("a table's words are the same with straight or curled quotes") {
  const PreparedData data =
      prepared_table("note,y\ndon't go,a\nDon’t go,b\n", as_classes, ", text: note");
  CHECK(vocabulary_of(data.encoding).labels() == std::vector<std::string>{"<unk>", "don't", "go"});
}

TEST_CASE("joined splits keep their rows' lengths") {
  const PreparedData data =
      prepared_table("note,y\nx y z,a\nx,b\n", as_classes, ", text: note", "note,y\ny z,a\n");
  std::vector<Index> lengths(3);
  join_splits(data.splits[0].second, data.splits[1].second)
      ->gather_lengths(0, std::vector<Index>{2, 0, 1}, lengths);
  CHECK(lengths == std::vector<Index>{2, 3, 1});
}

TEST_CASE("copies of a text stay in one split") {
  const PreparedData data = prepared_table(
      rows_of("note,y\n", [](int i) { return fmt::format("text number {},{}", i % 100, i % 2); }),
      as_classes + "split: {test: 0.5}", ", text: note");
  CHECK(data.find("test_unseen") == nullptr);
  CHECK_THAT(said_of(data), has_text("duplicates of a row stay in one split"));
}

TEST_CASE("a text refuses what it cannot do, and sizes past the limits") {
  const auto [options, split, cause] = GENERATE(table<std::string, std::string, std::string>({
      {"context: 65537", "{}", "65536"},
      {"tokens: {bpe: 250001}", "{}", "250000"},
      {"tokens: {bpe: 500, words: 9}", "{}", "must name one way"},
      {"tokens: letters", "{}", "characters"},
      {"tokens: words", "{}", "too few different tokens"},
      {"context: 2", "{test: 0.2, method: random}", "leave out split.method"},
      {"context: 2", "{test: 99}", "taking 99 of 11 tokens leaves none"},
  }));
  CHECK_THROWS_WITH(prepared_text("hello world", options, split), has_text(cause));
}
