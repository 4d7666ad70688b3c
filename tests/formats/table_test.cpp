#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <netkiln/formats.hpp>

#include "support/catch.hpp"
#include "support/paths.hpp"
#include "support/scratch.hpp"

using namespace netkiln;
using namespace netkiln::test;

namespace {

/// The target is the last column, unless the options say otherwise.
RawData data_of(const std::string& text, TableOptions options = {}) {
  const Scratch scratch;
  options.target.resize(1, "last");
  return read_tables(scratch.write("t.csv", text), "", options, {});
}

Examples table_of(const std::string& text, const TableOptions& options = {}) {
  return data_of(text, options).train;
}

std::vector<std::string> first_texts(const std::string& text, const TableOptions& options = {}) {
  return table_of(text, options).columns[0].texts;
}

std::string notes_of(const std::string& text) {
  return fmt::format("{}", fmt::join(data_of(text).notes, "\n"));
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
      "# size town y\n1.5 \"Le Mans\" a\n-2 Ulm b\n3000 Ulm a\n",
      "# made by, a, script\n% today\nsize,town,y\n1.5,Le Mans,a\n# later\n-2,Ulm,b\n3000,Ulm,a\n",
      "\"size\" \"town\" \"y\"\n\"1\" 1.5 \"Le Mans\" \"a\"\n\"4\" -2 \"Ulm\" \"b\"\n\"9\" 3000 "
      "\"Ulm\" \"a\"\n",
      "size\ttown\t\ty\n1.5\t\tLe Mans\ta\n-2\tUlm\t\t\t\tb\n3000\tUlm\ta\n",
      "size,town,y\n1.5,Le Mans,a\n\xEF\xBB\xBFsize,town,y\n-2,Ulm,b\nsize,town,y\n3000,Ulm,a\n",
      "size,town,y\n1.5 kg,Le Mans,a\n-2 KG,Ulm,b\n3000kg,Ulm,a\n",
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
  CHECK(data_of(",a,b\n0,2,3\n1,6,7\n").train.file_columns ==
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
  CHECK_THROWS_WITH(table_of("a,y\n1,2\n\"3,4\n5,6\n"),
                    has_text("t.csv:3: error: column 'a' must hold numbers"));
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

TEST_CASE("a quote that does not close at the end of a cell swallows no line") {
  using Texts = std::vector<std::string>;
  CHECK(first_texts("t,x,y\n\"Hi\" she said,1,a\nplain,2,b\nhe said \"bye\",3,a\n") ==
        Texts{"\"Hi\" she said", "plain", "he said \"bye\""});
  CHECK(first_texts("t,x,y\n\"never closed,1,a\nplain,2,b\n") == Texts{"\"never closed", "plain"});
  CHECK(first_texts("t,x,y\n\"open,1,a\nplain,2,b\na disk of 5\",3,a\n") ==
        Texts{"\"open", "plain", "a disk of 5\""});
  CHECK(first_texts("t,x,y\nplain,2,b\n\"12\" pipe, steel\",1,a\n") ==
        Texts{"plain", "12\" pipe, steel"});
  CHECK(table_of("y\tt\nham\t\"So\nspam\tfree\nham\tbye\"\n", {.target = {"y"}}).rows() == 3);
  const std::string rows = many_rows("plain,2\n");
  CHECK(table_of("t,y\n\"far from any other,1\n" + rows).rows() == 1 + std::ssize(rows) / 8);
  CHECK_THAT(notes_of("t,y\na,1\n\"b,2\n"), has_text("1 row in") && has_text("first line 3"));
}

TEST_CASE("prose with a comma in each line stays one cell") {
  CHECK(
      table_of("y,t\npos,\"Hello\nwell, fine\nyes, good\"\nneg,bad\n", {.target = {"y"}}).rows() ==
      2);
}

TEST_CASE(
    "infinity and stars among numbers are missing, and so is a listed number in any spelling") {
  const auto gaps = [](const Examples& table) {
    return std::ranges::count_if(table.inputs, [](float x) { return std::isnan(x); });
  };
  CHECK(gaps(table_of("x,y\n***,1\ninf,2\n-Infinity,3\n####,4\n5,5\n")) == 4);
  CHECK(gaps(table_of("x;y\n-200,0;1\n-200;2\n-2e2;3\n7,5;4\n", {.missing = {"-200"}})) == 3);
  CHECK(gaps(table_of("x,y\n31/12/9999,1\n13/01/2024,2\n", {.missing = {"9999-12-31"}})) == 1);
}

TEST_CASE("NA is a label among codes like it, and the option decides either way") {
  using Texts = std::vector<std::string>;
  const std::string regions = "x,y\n1,EU\n2,NA\n3,AS\n4,\n";
  const std::string answers = "x,y\n1,yes\n2,NA\n3,no\n";
  CHECK(table_of(regions).labels == Texts{"EU", "NA", "AS"});
  CHECK(table_of(regions, {.missing = {"NA"}}).labels == Texts{"EU", "AS"});
  CHECK(table_of(answers).labels == Texts{"yes", "no"});
  CHECK(table_of(answers, {.missing = {"not NA"}}).labels == Texts{"yes", "NA", "no"});
  CHECK_THAT(notes_of(answers), has_text("taken for a missing value") && has_text("'not NA'"));
}

TEST_CASE("codes with leading zeros are categories, unless they are listed as numeric") {
  CHECK(first_texts("zip,y\n" + many_rows("94105,1\n") + "02134,2\n").size() == 2);
  CHECK(table_of("zip,y\n94105,1\n02134,2\n", {.numeric = {"zip"}}).inputs[1] == 2134);
  CHECK(table_of("x,y\n0.5,1\n0,2\n").columns[0].kind == Column::Kind::number);
}

TEST_CASE("a mix of units, or of percentages and plain numbers, is named") {
  CHECK_THROWS_WITH(table_of("x,y\n0.9,1\n90%,2\n"),
                    has_text("t.csv:3:") && has_text("mixes percentages") && has_text("'0.9'"));
  CHECK_THROWS_WITH(table_of("x,y\n" + many_rows("0.9,1\n") + "90%,2\n"),
                    has_text("mixes percentages"));
  CHECK_THROWS_WITH(table_of("x,y\n$5,1\n6 €,2\n"), has_text("mixes units"));
  CHECK(table_of("x,y\n0,1\n90%,2\n").inputs == std::vector<float>{0, 90});
  std::string weights = "x,y\n";
  std::string seats = weights;
  for (int i = 1; i < 40; ++i) {
    weights += fmt::format("{} {},1\n", i, i % 2 == 0 ? "kg" : "lb");
    seats += fmt::format("{}{},1\n", i, i % 2 == 0 ? "A" : "B");
  }
  CHECK_THROWS_WITH(table_of(weights), has_text("mixes units") && has_text("'1 lb'"));
  CHECK(first_texts(seats).size() == 39);
}

TEST_CASE("two-digit years get the century that keeps them together, or a message") {
  const auto years = [](std::initializer_list<int> digits, const TableOptions& options = {}) {
    std::string text = "born,y\n";
    for (const int year : digits) {
      text += fmt::format("15/6/{:02},1\n", year);
    }
    std::vector<int> read;
    for (const float days : table_of(text, options).inputs) {
      read.push_back(1970 + static_cast<int>(std::floor(days / 365.25)));
    }
    return read;
  };
  CHECK(years({40, 65, 90, 4}) == std::vector{1940, 1965, 1990, 2004});
  CHECK(years({19, 24, 31}) == std::vector{2019, 2024, 2031});
  CHECK(years({55, 62}) == std::vector{1955, 1962});
  CHECK(years({19, 24}, {.first_year = 1900}) == std::vector{1919, 1924});
  std::string century = "born,y\n";
  for (int year = 0; year < 100; year += 2) {
    century += fmt::format("15/6/{:02},1\n", year);
  }
  CHECK_THROWS_WITH(table_of(century), has_text("two digits") && has_text("dataset.first_year"));
}

TEST_CASE("times of day are hours") {
  CHECK(table_of("t,y\n02:30,1\n2:15 pm,2\n23:59:60,3\n").inputs ==
        std::vector<float>{2.5, 14.25, 24});
}

TEST_CASE("every row of the SMS collection is read") {
  CHECK(read_tables(real_data("text") / "SMSSpamCollection.txt", "", {.target = {"1"}}, {})
            .train.count == 5574);
}

TEST_CASE("a header may count up, and a row of totals may have no name") {
  CHECK(table_of(",0,1\n0,0.5,7\n1,0.25,3\n").rows() == 2);
  CHECK(table_of("name,2019,2020\nUlm,5,7\nBonn,8,3\n").rows() == 2);
  CHECK_THROWS_WITH(table_of("0,1,2\n0.5,7,1\n0.25,3,1\n"), has_text("header or data"));
  const std::string rows = "town,x,y\na,1,2\nb,2,2\nc,3,1\nd,4,1\ne,5,2\n";
  CHECK(table_of(rows + ",15,8\n").rows() == 5);
  CHECK(table_of(rows + ",15,2\n").rows() == 6);
}

TEST_CASE("a date may have its weekday, or be a week") {
  for (const std::string day : {"Monday, January 02, 2017", "Mon Jan  2 00:00:00 2017",
                                "Mon, 2 Jan 2017 00:00:00 +0000", "2017-W01"}) {
    CAPTURE(day);
    CHECK(table_of("day;y\n" + day + ";1\n").inputs == std::vector<float>{17168});
  }
}
