#include <fmt/format.h>

#include <netkiln/random.hpp>

#include "helpers.hpp"

using namespace netkiln;
using namespace netkiln::test;

TEST_CASE("quoted scalars are text, and each value keeps its place") {
  const Value tree = yaml("a: 010\nbb: 'no'\nc: [é, x]\nd:\n");
  CHECK(tree.find("a")->kind == Value::Kind::plain);
  CHECK(tree.find("bb")->kind == Value::Kind::text);
  CHECK(tree.find("d")->is_null());
  const Place place = tree.find("bb")->place;
  CHECK(std::vector{place.line, place.column, place.length} == std::vector{2, 5, 4});
  CHECK(tree.find("c")->items[1].place.column == 9);
}

TEST_CASE("a file as editors save it reads as the clean one") {
  const std::string text = GENERATE(
      "\xEF\xBB\xBF"
      "a: 1\r\nb:\r\n  - x\r\n",
      "a: 1\rb:\r  - x\r", "a: 1\t\n\t\n\t# note\nb:  \n- x", "---\na: 1\nb: [x]\n...\n",
      "a: 1\nb: [x]\n---\n", "  a: 1\n  b: [x]\n", "a:\t1 # caf\xE9\nb: [x,]\n",
      "{\n\t\"a\": 1,\n\t\"b\": [\"x\"]\n}\n");
  CAPTURE(text);
  CHECK(to_flow_yaml(yaml(text)) == "{a: 1, b: [x]}");
}

TEST_CASE("'<<' merges, local keys and earlier maps winning") {
  const Value tree = yaml(
      "a: &a {x: 1, y: 2}\nb: &b {y: 3, z: 4}\n"
      "c: {x: 9, <<: *a}\nd: {<<: [*b, *a], z: 0}\ne: *a\n");
  CHECK(at(tree, "c") == "{x: 9, y: 2}");
  CHECK(at(tree, "d") == "{z: 0, y: 3, x: 1}");
  CHECK(at(tree, "e") == "{x: 1, y: 2}");
}

TEST_CASE("quoted text may wrap") {
  CHECK(at(yaml("a: 'it''s\n  long'\n"), "a") == "\"it's long\"");
}

TEST_CASE("a repeated key shows both places") {
  const auto found = diagnostics_of([] { yaml("a: 1\nb: 2\na: 3\n"); });
  REQUIRE(found.size() == 2);
  CHECK_THAT(found[0].text(), has_text("test.yaml:3:1: error: the key 'a' is repeated"));
  CHECK_THAT(found[1].text(), has_text("test.yaml:1:1: note:"));
}

TEST_CASE("malformed YAML is refused with its cause") {
  const Refusal refusal = GENERATE(values<Refusal>({
      {"a:\n\tb: 1\n", "2:1: error: this line is indented with a tab"},
      {"a:\n  b: 1\n\tc: 2\n", "3:1: error: this line is indented with a tab"},
      {"a:\n\t- x\n", "indented with a tab"},
      {"a: \"x\nb: 2\n", "1:4: error: this quote is never closed"},
      {"a: 'x", "1:4: error: this quote is never closed"},
      {"a: &n 'x\nb: 2\n", "1:7: error: this quote is never closed"},
      {"a: \"x\nb: \"y\"\nc: 1\n", "1:4: error: this quote is never closed"},
      {"a: [1, 2\nb: 3\n", "1:4: error: this '[' is never closed"},
      {"a:\n  - {b: 1\n  - {b: 2}\n", "2:5: error: this '{' is never closed"},
      {" a: 1\nb: 2\n", "2:1: error: this is outside the YAML document"},
      {"{a: 1},", "outside the YAML document"},
      {"a: 1\n---\nb: 2\n", "2:1: error: a second YAML document"},
      {"a: 1\n---\n---\nb: 2\n", "a second YAML document"},
      {"a: &a [*a]\n", "inside the value that it names"},
      {"a: *b\n", "this alias has no anchor"},
      {"a: {<<: 1}\n", "'<<' merges maps"},
      {"a: !include b.yaml\n", "tag '!include'"},
      {"[a]: 1\n", "a key must be a word"},
      {"a: \"C:\\data\"\n", "use single quotes"},
      {"```yaml\na: 1\n```\n", "Markdown fence"},
      {"a:\xC2\xA0x\nb: 1\n", "1:3: error: this is a no-break space"},
      {std::string("\xFF\xFEx\0", 4), "saved as UTF-16"},
      {"a: 1\nb:2\n\nc: 3\n", "2:1: error: this line has no ': '"},
      {"a\n  b: 1\n", "1:1: error: this line has no ': '"},
      {"a: 1\n  b: 2\n", "2:4: error: a key cannot start here"},
      {"a: caf\xE9\n", "not UTF-8"},
      {"a: 1\n\x04\nb: 2\n", "control characters"},
  }));
  CAPTURE(refusal.input);
  CHECK_THROWS_WITH(yaml(refusal.input), has_text(refusal.message));
}

TEST_CASE("a tree past a limit is refused, and one within it is read") {
  std::string laughs = "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n";
  std::string keys;
  for (int i = 1; i < 10; ++i) {
    laughs += fmt::format("a{0}: &a{0} [{1}]\n", i, repeated(fmt::format("*a{},", i - 1), 10));
  }
  for (int i = 0; i < 1000; ++i) {
    keys += fmt::format("k{}: 1\n", i);
  }
  CHECK_THROWS_WITH(yaml(laughs), has_text("100,000 values"));
  CHECK_THROWS_WITH(yaml("a: &a " + repeated("x", 100'000) + "\nb: [" + repeated("*a,", 10) + "]"),
                    has_text("1.0 MB"));
  CHECK_THROWS_WITH(yaml(repeated("#", 1'000'001)), has_text("1.0 MB"));
  CHECK(yaml(keys).items.size() == 1000);
  CHECK_THROWS_WITH(yaml(keys + "more: 1"), has_text("1000 keys"));
  CHECK(yaml(repeated("[", 64) + repeated("]", 64)).is_list());
  CHECK_THROWS_WITH(yaml(repeated("[", 66) + repeated("]", 66)), has_text("limit of 64"));
  CHECK_THROWS_WITH(yaml(repeated("[", 900'000)), has_text("limit of 64"));
  CHECK_THROWS_WITH(yaml("a: &a " + repeated("[", 40) + repeated("]", 40) +
                         "\nb: " + repeated("[", 40) + "*a" + repeated("]", 40)),
                    has_text("limit of 64"));
}

TEST_CASE("any text is written so that it reads back") {
  const std::vector<std::string> pieces{"a",  " ", "-", ":",  "#",    "'",   "\"", "\\", "\n",
                                        "\t", ",", "[", "}",  "é",    "*",   "&",  "!",  "~",
                                        "1",  ".", "?", "<<", "null", "---", "no", "|",  "\x7f"};
  const Random random(0, "texts");
  Index draws = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    std::string text;
    for (int i = 0; i < trial % 5; ++i) {
      text += pieces.at(static_cast<std::size_t>(random.uniform(draws++) * pieces.size()));
    }
    CAPTURE(text);
    const Value tree = Value::map().set(text, Value::list({Value::of_text(text)}));
    for (const std::string& written : {to_yaml(tree), to_flow_yaml(tree)}) {
      const Value back = yaml(written);
      REQUIRE(back.items.at(0).key == text);
      REQUIRE(back.items.at(0).items.at(0).text == text);
    }
  }
}

TEST_CASE("other YAML readers see the same kinds") {
  CHECK(to_flow_yaml(Value::list({Value::of_text("no"), Value::of_text("010"),
                                  Value::of_text("1 epoch"), Value::of_number(1e-8)})) ==
        "[\"no\", \"010\", 1 epoch, 1.0e-08]");
}
