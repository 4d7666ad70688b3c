#include "formats/sniff/sniff.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <cmath>
#include <random>

#include "support/catch.hpp"
#include "support/scratch.hpp"

// Every guess, as a file and the schema that it should get.

namespace netkiln::test {
namespace {

TableSchema sniffed(const std::string& text, TableOptions options = {}) {
  const Scratch scratch;
  options.target.resize(1, "last");
  return TableSniffer(scratch.write("t", text), options, {}).sniff(false);
}

RawData sniffed_data(const std::string& text, TableOptions options = {}) {
  const Scratch scratch;
  options.target.resize(1, "last");
  return read_tables(scratch.write("t", text), "", options, {});
}

std::string skipped_in(const TableSchema& schema) {
  std::string text;
  for (const auto& [first, last, reason] : schema.layout.skipped) {
    text += fmt::format(" {}@{}", std::array{"stated", "units", "total", "note"}.at(int(reason)),
                        first);
  }
  return text;
}

/// The separator, the first line after the names, the skipped lines, and the columns in their
/// order.
std::string outline_of(TableSchema schema) {
  const TableLayout& layout = schema.layout;
  std::string text =
      fmt::format("{} from {}{}:", layout.keys.empty() ? separator_name(layout.separator) : "json",
                  layout.first_line, skipped_in(schema));
  std::ranges::sort(schema.columns, {}, &ColumnSchema::position);
  for (const ColumnSchema& column : schema.columns) {
    text += fmt::format(" {}={}{}{}{}{}{}", column.name,
                        std::array{"number", "date", "text", "time"}.at(
                            int(column.kind.value_or(Column::Kind::array))),
                        column.unit.empty() ? "" : '/' + column.unit,
                        column.decimal_comma == true ? "/comma" : "",
                        column.day_first == true ? "/day_first" : "",
                        column.first_year ? fmt::format("/{}", *column.first_year) : "",
                        column.keeps_na ? "/NA" : "");
  }
  return text;
}

using SchemaPairs = std::vector<std::pair<std::string, std::string>>;

void check_schemas(const SchemaPairs& pairs, const TableOptions& options = {}) {
  for (const auto& [file, schema] : pairs) {
    CAPTURE(file);
    CHECK(outline_of(sniffed(file, options)) == schema);
  }
}

void check_skipped(const SchemaPairs& pairs, const TableOptions& options = {}) {
  for (const auto& [file, skipped] : pairs) {
    CAPTURE(file);
    CHECK(skipped_in(sniffed(file, options)) == skipped);
  }
}

const std::string sales_head = "region,visits,sales\n";
const std::string north_sales = "North,40,296\nNorth,27,563\nNorth,34,486\n";
const std::string south_sales = "South,8,443\nSouth,30,509\nSouth,49,616\n";
const std::string all_sales = sales_head + north_sales + south_sales;

}  // namespace

TEST_CASE("the dialect and the header are sniffed") {
  check_schemas({
      {"a,y\n1,2\n3,4\n", ", from 2: a=number y=number"},
      {"a;y\n1,5;2\n3;4\n", "; from 2: a=number/comma y=number/comma"},
      {"sep=|\na|y\n1|2\n", "| from 3: a=number y=number"},
      {"a\t\ty\n1\t2\n3\t\t\t4\n", "tabs from 2: a=number y=number"},
      {" 1  2\n 3  4\n", "spaces from 1: column_1=number column_2=number"},
      {"Report\n\na,y\n1,2\n3,4\n", ", from 4: a=number y=number"},
      {"# a y\n1 2\n3 4\n", "spaces from 2: a=number y=number"},
      {"a,y\n--,--\n1,2\n3,4\n", ", from 3: a=number y=number"},
      {"\"a\",\"y\"\n\"r1\",1,2\n\"r2\",3,4\n", ", from 2: column_1=text a=number y=number"},
      {"town,2019,2020\nUlm,5,7\nBonn,8,3\n", ", from 2: town=text 2019=number 2020=number"},
  });
}

TEST_CASE("each column's kind, unit and missing marks are sniffed") {
  check_schemas({
      {"zip,size,y\n01234,5 kg,9%\n94105,7 kg,4%\n",
       ", from 2: zip=text size=number/kg y=number/%"},
      {"day,at,y\n13/01/2024,14:30,a\n01/02/2024,2:15 pm,b\n",
       ", from 2: day=date/day_first at=time y=text"},
      {"born,y\n15/6/65,1\n15/6/04,2\n", ", from 2: born=date/day_first/1935 y=number"},
      {"x,area,y\n?,EU,yes\n2,NA,NA\n3,AS,no\n", ", from 2: x=number area=text/NA y=text"},
  });
}

TEST_CASE("a header of several rows gives the names, and a row of units is skipped") {
  const std::string rows = "S0,0.5,-8,2.2,6,54\nS1,0,-1.7,0.4,1.6,53\nS2,2,1.9,1.3,-7,51\n";
  const std::string names =
      ": Id=text In T=number In P=number Out T=number Out P=number Yield=number";
  const SchemaPairs pairs{
      {"Id,In,,Out,,Yield\n,T,P,T,P,\n" + rows, ", from 3" + names},
      {"Id,In,,Out,,Yield\nId,T,P,T,P,Yield\n" + rows, ", from 3" + names},
      {"Id,In,In,Out,Out,Yield\n,T,P,T,P,\n" + rows, ", from 3" + names},
      {"Trial 7,,,,,\nId,In,,Out,,Yield\n,T,P,T,P,\n,K,bar,K,bar,%\n" + rows,
       ", from 4 units@4" + names},
      {"Id,a,b,c,d,Yield\n,°C,bar,l/min,rpm,%\n" + rows,
       ", from 2 units@2: Id=text a=number b=number c=number d=number Yield=number"},
      {"Id,Yield\n[-],[kg]\nS0,4\nS1,5\n", ", from 2 units@2: Id=text Yield=number"},
      {"Id,Cost,,Gain,,Yield\n,2019,2020,2019,2020,\n" + rows,
       ", from 3: Id=text Cost 2019=number Cost 2020=number Gain 2019=number Gain 2020=number "
       "Yield=number"},
      // The lowest names tell the columns apart, so the row above is a title.
      {",In,,Out,,\nId,a,b,c,d,Yield\n" + rows,
       ", from 3: Id=text a=number b=number c=number d=number Yield=number"}};
  check_schemas(pairs, {.target = {"Yield"}});
  check_schemas(pairs);
  CHECK(sniffed(pairs[1].first, {.target = {"Out P"}}).columns.back().position == 4);
  CHECK(sniffed(pairs[1].first, {{.header_rows = 1}}).layout.names[3] == "T");
  CHECK(sniffed("A,A,B\nx,y,z\nu,v,w\nv,u,w\n", {{.header_rows = 2}}).layout.names ==
        std::vector<std::string>{"A x", "A y", "B"});
  CHECK_THROWS_WITH(sniffed_data("name,age\nBob,old\nAnn,4\nEve,5\nJo,6\n"), has_text("t:2:"));
}

TEST_CASE("totals are found by their numbers, whatever they are called and wherever they stand") {
  const auto with = [](const std::string& north, const std::string& south,
                       const std::string& all = "") {
    return sales_head + north_sales + north + '\n' + south_sales + south + '\n' + all;
  };
  check_skipped({
      {with("North Total,101,1345", "South Total,87,1568"), " total@5 total@9"},
      {with("Subtotal,,1345", "Subtotal,,1568", "Grand Total,,2913\n"),
       " total@5 total@9 total@10"},
      {with("Carried forward,,1345", "Carried forward,,2913",
            "East,5,200\nEast,9,300\nCarried forward,,3413\n"),
       " total@5 total@9 total@12"},
      {all_sales + "mean,,485.5\nsd,,98.1\nn,,6\n", " total@8 total@9 total@10"},
      {with("North Total,,", "South Total,,"), " total@5 total@9"},
      {"g,a,b,y\nA,1,2,3.25\nA,4,5,600.5\nA Total,,,604\nB,7,8,9.75\nB,1,1,700.5\nB Total,,,710\n",
       " total@4 total@7"},
      {"g,a,b,y\nA,1,2,3\nA Count,,,1\nB,4,5,6\nB Count,,,1\nC,7,8,9\nC Count,,,1\n",
       " total@3 total@5 total@7"},
      {with(",101,1345", ",87,1568", ",188,2913\n"), " total@5 total@9 total@10"},
      {with("Yhteensä,101,1345", "Yhteensä,87,1568"), " total@5 total@9"},
      {with("North Average,33.667,448.333", "South Average,29,522.667"), " total@5 total@9"},
      {with("North Total,101,1345", "South Total,87,1568",
            "East,5,200\nEast,9,300\nEast Total,44,900\n"),
       " total@5 total@9 total@12"},
      {sales_head + "All north,101,1345\n" + north_sales + "All south,87,1568\n" + south_sales +
           "Grand Total,188,2913\n",
       " total@2 total@6 total@10"},
      {sales_head + "World,188,2913\n" + north_sales + south_sales, " total@2"},
      {all_sales + "Total,188,2913\n", " total@8"},
      {all_sales + "TOTAL:,,\n", " total@8"},
      {all_sales + "Mean,31.3,485.5\nMax,49,616\n", " total@8 total@9"},
      {"year,sales\n2020,5\n2021,7\n2022,6\nTotal,18\n", " total@5"},
      {"n;y\n1,25;1.000,5\n2,5;2.000,25\n3;10\n4;20\n5;30\n15,75;3.060,75\n", " total@7"},
  });
}

TEST_CASE("totals among JSON records are found as in a table") {
  std::string text;
  for (const auto& [region, sales] : Entries<int>{{"a", 417},
                                                  {"a", 533},
                                                  {"a", 395},
                                                  {"a Total", 1345},
                                                  {"b", 616},
                                                  {"b", 448},
                                                  {"b", 504},
                                                  {"b Total", 1568}}) {
    text += fmt::format(R"({{"region": "{}", "sales": {}}})", region, sales) + '\n';
  }
  CHECK(skipped_in(sniffed(text)) == " total@4 total@8");
}

TEST_CASE("totals that are out of date are found by their size") {
  const auto thrice = [](const std::string& total) {
    return sales_head + north_sales + total + south_sales + total + north_sales + total;
  };
  check_skipped({
      {thrice("Total,120,1700\n"), " total@5 total@9 total@13"},
      {sales_head + north_sales + "Subtotal,120,1700\n" + south_sales, " total@5"},
      {thrice("Total,31,470\n"), ""},
      {thrice("Total,9000,170000\n") + south_sales, ""},
  });
}

TEST_CASE("rows that only look like totals are data") {
  check_skipped({
      {all_sales + "Total,31,470\n", ""},
      {all_sales + "Max,,470\n", ""},
      {sales_head + north_sales + "Total Recall,95,2700\n" + south_sales, ""},
      {"kind,n,y\nTotal,1,2\nPartial,1,1\nPartial,1,2\nTotal,2,3\nTotal,3,1\nPartial,2,2\nTotal,1,"
       "1\n",
       ""},
      {"x,y\n1000,10\n2000,20\n3000,30\n", ""},
      {"x,y\n1,1\n1,2\n2,3\n4,5\n8,8\n16,13\n32,21\n", ""},
  });
  CHECK(skipped_in(sniffed(sales_head + north_sales + "North Total,101,1345\n" + south_sales +
                           "Total Recall,95,700\nSouth Total,182,2268\n")) == " total@5 total@10");
}

TEST_CASE("no row of noise is taken for a total or a note") {
  std::mt19937 random(1);
  for (int table = 0; table < 300; ++table) {
    const int width = 1 + table % 4;
    const unsigned range = std::array{2U, 5U, 30U, 1000U, 100'000U}.at(table % 5);
    std::string text = "kind" + std::string(width - 1, ',') + ",y\n";
    for (int row = 0; row < 4 + table % 7 * 9; ++row) {
      text += std::array{"Shell", "Total", "Esso", "Sum 41"}.at(row < 2 ? row : random() % 4);
      for (int column = 0; column < width; ++column) {
        text += fmt::format(",{}", int(random() % range) - (table % 3 == 0 ? int(range / 2) : 0));
      }
      text += '\n';
    }
    CAPTURE(text);
    CHECK(skipped_in(sniffed(text, {{.header = true}})).empty());
  }
}

TEST_CASE("notes below a table are skipped, and short rows of data are not") {
  CHECK_THROWS_WITH(sniffed(all_sales + "West,4"), has_text("t:8:") && has_text("cut short"));
  check_skipped({
      {all_sales + "Source: the annual report\n", " note@8"},
      {all_sales + "\nPrepared by,Smith,\n* provisional,,\n", " note@9 note@10"},
      {all_sales + "Figures for 2024, unaudited, in euros, as of May\n", " note@8"},
      {all_sales + "Total,188,2913\n,,\nExported on Monday,,\n", " total@8 note@10"},
      {"x,y\n1,2\n3,4\n(2 rows)\n", " note@4"},
      {"x,y\n1,2\n3,4\nEND,\n", " note@4"},
      {"```csv\nx,y\n1,2\n3,4\n```\n", " note@5"},
      {all_sales + "West,,\n", ""},
      {all_sales + "\nWest,4,\n", ""},
      {"day,y\n2024-01-01,1\n2024-01-02,2\n\n2024-01-03,\n", ""},
      {"text,y\nthis is a long text,1\nand here is one more,2\n\nthe last one is the longest of "
       "them all,\n",
       ""},
  });
}

TEST_CASE("totals and notes are found past the first megabyte too") {
  std::string text = "id,x,y\n";
  Index rows = 0;
  Index sum = 0;
  for (; text.size() < 1'100'000; ++rows) {
    text += fmt::format("a row with a long name to fill the file soon enough {:>60},{},1\n", rows,
                        rows % 7);
    sum += rows % 7;
  }
  const std::string end =
      GENERATE_COPY(fmt::format("Kaikki,{},{}\n", sum, rows), std::string("Source: us,,\n"));
  CHECK(sniffed_data(text + end).train.count == rows);
}

TEST_CASE("the rows to skip and a column's spelling can be stated") {
  const std::string text = "made by,us,today\n" + all_sales + "Total,188,2913\n";
  const RawData data = sniffed_data(text, {{.skip_rows = {"1", "4-5", "not 9"}}});
  CHECK(data.train.file_columns == std::vector<std::string>{"region", "visits", "sales"});
  CHECK(data.train.count == 5);
  CHECK(sniffed_data(all_sales, {{.skip_rows = {"4-"}}}).train.count == 2);
  CHECK_THROWS_WITH(sniffed(text, {{.skip_rows = {"5-2"}}}), has_text("names no lines"));
  CHECK_THAT(fmt::format("{}", fmt::join(sniffed_data(all_sales + "Total,188,2913\n").notes, "\n")),
             has_text("skipped line 8") && has_text("'Total'") && has_text("'not 8'"));

  const std::string cells = "a;b;c;d;y\n1.234;01/02/2024;7;3m;-1\n2.000;03/04/2024;-1;4;2\n";
  const TableOptions options{.columns = {{"a", {.decimal = "comma"}},
                                         {"b", {.dates = "day_first"}},
                                         {"c", {.kind = "category", .missing = {"-1"}}},
                                         {"d", {.unit = "m"}}}};
  CHECK(outline_of(sniffed(cells, options)) ==
        "; from 2: a=number/comma b=date/day_first c=text d=number/m y=number");
  const RawRows rows = sniffed_data(cells, options).train;
  CHECK(std::isnan(rows.columns[2].cells.at(1)));
  CHECK(rows.columns[4].cells.at(0) == -1);
  CHECK_THROWS_WITH(sniffed(cells, {.columns = {{"e", {}}}}), has_text("no column 'e'"));
}

TEST_CASE("JSON records are a table, one on each line or in a list") {
  const std::string first =
      R"({"size": 1.5, "at": {"town": "Köln \"}"}, "tags": ["a", "b"], "v": [1, 2], "y": true})";
  const std::string second = R"({"y": false, "v": [3, 4.5], "size": NaN, "tags": [], "late": 7})";
  const std::string text =
      GENERATE_COPY(first + '\n' + second, "\xEF\xBB\xBF" + first + "\r\n\r\n" + second + "\r\n",
                    '[' + first + ',' + second + ']',
                    "```json\n// made today\n[\n " + first + ",\n " + second + "\n]\n```\n");
  CAPTURE(text);
  CHECK(outline_of(sniffed(text, {.target = {"y"}})) ==
        "json from 1: size=number at.town=text tags=text late=number v.1=number v.2=number y=text");
  const RawRows rows = sniffed_data(text, {.target = {"y"}}).train;
  REQUIRE(rows.count == 2);
  CHECK(rows.columns[0].cells.at(0) == 1.5);
  CHECK(std::isnan(rows.columns[0].cells.at(1)));
  CHECK(rows.columns[1].texts == std::vector<std::string>{"Köln \"}"});
  CHECK(rows.columns[2].texts == std::vector<std::string>{"a|b"});
  CHECK(rows.columns[5].cells.at(1) == 4.5);
}

TEST_CASE("JSON that is no table is refused with its line") {
  const std::string good = "{\"x\": 1, \"y\": 2}\n";
  CHECK_THROWS_WITH(sniffed_data(good + "\n{\"x\": 1 \"y\": 2}\n"),
                    has_text("t:3:") && has_text("not valid JSON"));
  CHECK_THROWS_WITH(sniffed_data(good + "{\"x\": 1,\n" + good),
                    has_text("t:2:") && has_text("never closed"));
  CHECK_THROWS_WITH(sniffed_data('[' + good + ',' + good), has_text("never closed"));
  CHECK_THROWS_WITH(sniffed_data(good + "7\n"), has_text("t:2:") && has_text("no JSON record"));
  CHECK_THROWS_WITH(sniffed_data(R"({"x": {"0": 1, "1": 2}, "y": {"0": 3, "1": 4}})"),
                    has_text("orient='records'"));
}

TEST_CASE("a stored schema is obeyed where the sniffer would say otherwise") {
  const Scratch scratch;
  const TableOptions options{.target = {"sales"}};
  const std::string path = scratch.write("t.csv", all_sales + "Total,188,2913\n");
  TableSchema schema = TableSniffer(path, options, {}).sniff(false);
  schema.layout.skipped.clear();
  schema.columns[1].kind = Column::Kind::text;
  const DataRequest request{.schemas = {{path, schema_json(schema, options)}}};
  const RawRows rows = read_tables(path, "", options, request).train;
  CHECK(rows.count == 7);
  CHECK(rows.columns[1].kind == Column::Kind::text);
  CHECK(rows.schema == request.schemas[0].second);
  CHECK(read_tables(path, "", {.target = {"sales"}, .numeric = {"visits"}}, request).train.count ==
        6);
}

}  // namespace netkiln::test
