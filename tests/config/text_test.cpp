#include "support/text.hpp"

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
