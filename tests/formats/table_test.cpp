#include "formats/table/table.hpp"

#include <fmt/format.h>

#include <cmath>

#include "support/catch.hpp"
#include "support/scratch.hpp"

using namespace netkiln;
using namespace netkiln::test;

namespace {

/// The target is the last column, unless the options say otherwise.
Examples table_of(const std::string& text, TableOptions options = {}) {
  const Scratch scratch;
  options.target.resize(1, "last");
  return read_table(scratch.write("t.csv", text), options, {}).examples;
}

/// Enough rows to fill many chunks.
std::string many_rows(const std::string& row) {
  std::string text;
  while (text.size() < 1'200'000) {
    text += row;
  }
  return text;
}

}  // namespace

TEST_CASE("a table is the same however it was saved") {
  const std::string text = GENERATE(
      as<std::string>(), "size,town,y\n1.5,Le Mans,a\n-2,Ulm,b\n3000,Ulm,a\n",
      "\xEF\xBB\xBFsize,town,y\r\n1.5,Le Mans,a\r\n-2,Ulm,b\r\n3000,Ulm,a",
      "size,town,y\r1.5,Le Mans,a\r\r-2,Ulm,b\n  \n3000,Ulm,a\r,,\r",
      "SIZE ; Town ; Y\n1,5; Le Mans ;a\n-2;Ulm;b\n3.000,0;Ulm;a\n",
      "size\ttown\ty\n1.5\tLe\u00A0Mans\ta\n-2\tUlm\tb\n3e3\tUlm\ta\n",
      " 1.5   \"Le Mans\" a\n-2  Ulm\tb \n3000. Ulm  a\n",
      "1,5;Le Mans;a\n-2,0;Ulm;b\n3000,0;Ulm;a\n",
      "Sales, 2024\n\nExported,today,\nsize,town,y\n1.5,Le Mans,a\n-2,Ulm,b\n3000,Ulm,a\n",
      "size,town,y\n----,-,-\n1.5,Le Mans,a\n-2,Ulm,b\n3000,Ulm,a\n",
      "|a title\n1.5, Le Mans, a\n-2, Ulm, b\n3000, Ulm, a\n",
      "sep=;\nsize;town;y;\n1.5;Le Mans;a;\n-2;Ulm;b;\n3000;Ulm;a;\n",
      "size,town,y\n1.5,Le Mans,a,\n-2,Ulm,b,\n3000,Ulm,a,\nTotal,,\n",
      "\"size\",\"town\",\"y\"\n\"1.5\",\"Le Mans\",\"a\"\n\"(2)\",Ulm,b\n\"3,000\",Ulm,a\n");
  CAPTURE(text);
  const Examples table = table_of(text);
  CHECK(table.inputs == std::vector<float>{1.5, 0, -2, 1, 3000, 1});
  CHECK(table.columns.at(1).texts == std::vector<std::string>{"Le Mans", "Ulm"});
  CHECK(table.labels == std::vector<std::string>{"a", "b"});
  CHECK(table.targets == std::vector<double>{0, 1, 0});
}

TEST_CASE("a column is found by its name behind a byte-order mark, in any case, or by number") {
  const std::string reference = GENERATE("Body Mass", "body_mass", "1");
  CHECK(table_of("\xEF\xBB\xBF"
                 "Body Mass,x\n5,1\n6,2\n",
                 {.target = {reference}})
            .targets == std::vector<double>{5, 6});
}

TEST_CASE("a first row that lacks values is data, and a header may lack its first name") {
  CHECK(table_of("1,,,5\n1,2,3,4\n5,6,7,8\n").rows() == 3);
  CHECK(table_of(",a,b\n0,2,3\n1,6,7\n").file_columns ==
        std::vector<std::string>{"column_1", "a", "b"});
  CHECK(table_of("a,x,p\nb,x,q\na,z,p\n").rows() == 3);
  CHECK(table_of("u,v,w\na,x,p\nb,x,q\na,z,p\n").rows() == 3);
}

TEST_CASE("empty cells, NA and ? among numbers are missing") {
  const Examples table =
      table_of("x,y\n,1\nNA,1\n?,1\nn/a,1\n-,1\n-999,1\n4,1\n", {.missing = {"-999"}});
  CHECK(std::ranges::count_if(table.inputs, [](float x) { return std::isnan(x); }) == 6);
  CHECK(table.columns[0].kind == Column::Kind::number);
}

TEST_CASE("one stray word among numbers is an error with its line") {
  const std::string rows = many_rows("1.25,2\n");
  CHECK_THROWS_WITH(
      table_of("x,y\n1,2\n3,4\nabout 5,6\n"),
      has_text("t.csv:4: error: column 'x' must hold numbers, but here it has 'about 5'"));
  CHECK_THROWS_WITH(table_of("x,y\n" + rows + "oops,1\n"),
                    has_text(fmt::format("t.csv:{}:", rows.size() / 7 + 2)));
  CHECK(table_of("x,y\n1,2\n3,4\n5+,6\n", {.categorical = {"x"}}).columns[0].texts.size() == 3);
}

TEST_CASE("rows far down decide what the first rows leave open") {
  CHECK(table_of("x,y\n" + many_rows(",1234567\n") + "red,2\n").columns[0].kind ==
        Column::Kind::text);
  CHECK(table_of("x;y\n" + many_rows("1,000;123\n") + "2,5;2\n").inputs[0] == 1);
  CHECK(table_of("x,y\n" + many_rows("01/02/1970,1\n") + "13/02/1970,2\n").inputs[0] == 31);
}

TEST_CASE("line breaks inside quotes may fall where the file is cut into chunks") {
  const std::string row = "\"one,\r\n2,\"\"three\"\"\n4,4\",7\r\n";
  const std::string rows = many_rows(row);
  const Examples table = table_of("note,y\r\n" + rows);
  CHECK(table.columns[0].texts == std::vector<std::string>{"one,\r\n2,\"three\"\n4,4"});
  CHECK(table.rows() == std::ssize(rows) / std::ssize(row));
  CHECK_THROWS_WITH(table_of("note,y\r\n" + rows + "5\n"),
                    has_text(fmt::format("t.csv:{}:", 3 * table.rows() + 2)));
}

TEST_CASE("what is ambiguous names the option that settles it") {
  const std::string dates = "day,y\n01/02/1970,1\n03/02/1970,2\n";
  CHECK_THROWS_WITH(table_of(dates), has_text("t.csv:2:") && has_text("dataset.dates=day_first"));
  CHECK(table_of(dates, {{.dates = "month_first"}}).inputs[0] == 1);
  CHECK_THROWS_WITH(table_of("x;y\n1.234;1\n"), has_text("dataset.decimal=comma"));
  CHECK(table_of("x;y\n1.234;1\n", {{.decimal = "comma"}}).inputs[0] == 1234);
  CHECK_THROWS_WITH(table_of("a,b\nc,d\ne,f\n"), has_text("dataset.header=true"));
  CHECK(table_of("a,b\nc,d\ne,f\n", {{.header = true}}).rows() == 2);
}

TEST_CASE("text is UTF-8 unless the encoding says otherwise") {
  const std::string latin = "town,y\nUlm,1\nK\xF6ln,2\n";
  CHECK_THROWS_WITH(table_of(latin), has_text("t.csv:3:") && has_text("'encoding'"));
  CHECK(table_of(latin, {{.encoding = "windows-1252"}}).columns[0].texts[1] == "Köln");
  const std::string wide(
      "\xFF\xFEx\0,\0y\0\n\0"
      "4\0,\0"
      "5\0",
      16);
  CHECK_THROWS_WITH(table_of(wide.substr(2)), has_text("'encoding'"));
  CHECK(table_of(wide, {{.encoding = "utf-16"}}).inputs[0] == 4);
  CHECK(
      table_of("town,y\n" + many_rows("Köln鳥,1\n") + "Ko\u0308ln鳥,2\n").columns[0].texts.size() ==
      1);
}

TEST_CASE("a broken table is refused with its line") {
  CHECK_THROWS_WITH(table_of("a,b,y\n1,2,3\n4,5\n6,7,8\n"),
                    has_text("t.csv:3: error: this row has 2 cells"));
  CHECK_THROWS_WITH(table_of("a,b,y\n1,2,3\n4,5,6,7\n6,7,8\n"), has_text("t.csv:3:"));
  CHECK_THROWS_WITH(table_of("a,y\n1,2,3\n4,5,6\n", {.target = {"y"}}),
                    has_text("header above it has 2"));
  CHECK_THROWS_WITH(table_of("a,y\n1,2\n\"3,4\n5,6\n"), has_text("t.csv:3: error: a quote"));
  CHECK_THROWS_WITH(table_of("a,y\n", {.target = {"y"}}), has_text("no rows"));
  CHECK_THROWS_WITH(table_of(""), has_text("empty"));
  CHECK_THROWS_WITH(table_of("a,y,y\n1,2,3\n", {.target = {"y"}}), has_text("2 columns named 'y'"));
  CHECK_THROWS_WITH(table_of("a,price\n1,2\n", {.target = {"prize"}}),
                    has_text("did you mean 'price'"));
  CHECK_THROWS_WITH(table_of(std::string(10 << 20, 'x')), has_text("limit of 8 MiB"));
  CHECK_THROWS_WITH(table_of(std::string(100'000, ',') + "1\n"), has_text("limit of 100,000"));
}

TEST_CASE("a gzipped table is read, unless it is cut short") {
  const Scratch scratch;
  REQUIRE(scratch.shell("seq 1 500 | sed 's/$/,1/' | gzip > t.gz").status == 0);
  const std::string bytes = scratch.read("t.gz");
  CHECK(table_of(bytes).rows() == 500);
  CHECK_THROWS_WITH(table_of(bytes.substr(0, bytes.size() - 4)), has_text("cut short"));
}
