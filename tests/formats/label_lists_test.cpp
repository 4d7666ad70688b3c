#include "formats/text/label_lists.hpp"

#include "formats/sniff/label_separator.hpp"
#include "support/catch.hpp"

using namespace netkiln;

TEST_CASE("cells are lists of labels only if their parts come and go freely") {
  CHECK(sniff_label_separator({"a", "b", "a|b", "c|a", "b|c"}) == "|");
  CHECK(sniff_label_separator({"sci fi", "drama, sci fi", "drama", "war, drama", "war"}) == ", ");
  CHECK(sniff_label_separator({"a", "b", "c", "a b", "b c", "a b c"}) == " ");
  CHECK(sniff_label_separator({"['a']", "['a', 'b']", "['b']", "[]"}) == ", ");

  CHECK(sniff_label_separator({"cat", "dog", "R&D"}).empty());
  CHECK(sniff_label_separator({"good", "very good", "bad", "very bad"}).empty());
  CHECK(sniff_label_separator({"north", "south", "east", "west", "north east"}).empty());
  CHECK(sniff_label_separator({"m/old", "m/young", "m/child", "f/old", "f/young", "f/child"})
            .empty());
  CHECK(sniff_label_separator({"sport", "sport/golf", "sport/ski", "art", "art/film"}).empty());
}

TEST_CASE("a list of labels is read with or without spaces, brackets and quotes") {
  using Labels = std::vector<std::string>;
  const ListSpelling plain{", "};
  CHECK(plain.split("a,b c , d,") == Labels{"a", "b c", "d"});
  CHECK(plain.split(R"(["a, b", 'c', d])") == Labels{"a, b", "c", "d"});
  CHECK(plain.split("('a b',)") == Labels{"a b"});
  CHECK(plain.split("(none)") == Labels{"(none)"});
  CHECK(ListSpelling::of(", ", {"('a', 'b')"}).join({"a"}) == "('a',)");
  CHECK(plain.split("[]").empty());
  CHECK(plain.join({"a", "b"}) == "a, b");
  CHECK(ListSpelling::of(",", {"[]", R"(["a"])"}).join({"a", "b"}) == R"(["a","b"])");
}
