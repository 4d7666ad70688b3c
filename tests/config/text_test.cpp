#include "support/text.hpp"

#include "config/yaml_text.hpp"
#include "support/catch.hpp"

using namespace netkiln;

TEST_CASE("counts, sizes and times are rounded before their unit is chosen") {
  CHECK(with_commas(999) == "999");
  CHECK(with_commas(-123'456) == "-123,456");
  CHECK(with_commas(1'234'567) == "1,234,567");
  CHECK(format_bytes(12) == "12 B");
  CHECK(format_bytes(999'990) == "1.0 MB");
  CHECK(format_seconds(0.421) == "0.42 s");
  CHECK(format_seconds(59.7) == "1 min 00 s");
  CHECK(format_seconds(185) == "3 min 05 s");
  CHECK(format_seconds(7190) == "2 h 00 min");
}

TEST_CASE("a table aligns by characters, not bytes") {
  CHECK(format_table({{"2×2", "1"}, {"a", "100"}, {"b"}}, "lr") == "2×2    1\na    100\nb\n");
}

TEST_CASE("UTF-8 is told from other bytes") {
  using namespace std::string_view_literals;
  for (const std::string_view text : {""sv, "a\0b"sv, "é×日😀"sv, "\xF4\x8F\xBF\xBF"sv}) {
    CHECK(is_utf8(text));
  }
  // Latin-1, a cut character, an overlong one, a surrogate, one past the last, and one after a NUL.
  for (const std::string_view text : {"caf\xE9"sv, "\xE6\x97"sv, "\xC0\xAF"sv, "\xED\xA0\x80"sv,
                                      "\xF4\x90\x80\x80"sv, "a\0\xFF"sv}) {
    CHECK_FALSE(is_utf8(text));
  }
}
