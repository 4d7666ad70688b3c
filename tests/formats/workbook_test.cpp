#include <fmt/format.h>

#include <cmath>
#include <ctime>
#include <netkiln/formats.hpp>

#include "fixtures.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/scratch.hpp"

using namespace netkiln;
using namespace netkiln::test;

namespace {

RawData workbook_data(const std::string& path, const std::string& sheet = "") {
  TableOptions options{.target = {"y"}};
  options.sheet = sheet;
  return read_tables(path, "", options, {});
}

std::vector<double> column_values(const RawRows& rows, Index column) {
  std::vector<double> values;
  for (Index row = 0; row < rows.count; ++row) {
    values.push_back(rows.columns[column].cells.at(row));
  }
  return values;
}

std::string sheet_of(const std::string& rows, const std::string& after = "") {
  return "<worksheet><sheetData>" + rows + "</sheetData>" + after + "</worksheet>";
}

const std::string x_and_y = R"(<row><c t="str"><v>x</v></c><c t="str"><v>y</v></c></row>)";

/// Its styles 1 and 2 are durations. Like all that programs write, it asks to be computed.
RawData workbook_with(const std::vector<std::string>& sheets) {
  const Scratch scratch;
  std::string entries;
  std::string links = R"(<Relationship Id="s" Type="a/styles" Target="styles.xml"/>)";
  for (std::size_t i = 0; i < sheets.size(); ++i) {
    entries += fmt::format(R"(<sheet name="S{0}" r:id="{0}"/>)", i);
    links += fmt::format(R"(<Relationship Id="{0}" Type="a/worksheet" Target="/xl/{0}.xml"/>)", i);
    scratch.write(fmt::format("xl/{}.xml", i), sheets[i]);
  }
  scratch.write("xl/workbook.xml", R"(<workbook xmlns:r="r"><sheets>)" + entries +
                                       R"(</sheets><calcPr fullCalcOnLoad="1"/></workbook>)");
  scratch.write("xl/_rels/workbook.xml.rels", "<Relationships>" + links + "</Relationships>");
  scratch.write("xl/styles.xml",
                R"(<s><numFmts><numFmt numFmtId="164" formatCode="[hh]:mm"/></numFmts><cellXfs>
                   <xf numFmtId="0"/><xf numFmtId="164"/><xf numFmtId="46"/></cellXfs></s>)");
  REQUIRE(scratch.shell("python3 -m zipfile -c t.xlsx xl").status == 0);
  return workbook_data(scratch / "t.xlsx");
}

/// A workbook with the columns x and y, and these rows of XML below their names.
RawData workbook_of(const std::string& rows, const std::string& after = "",
                    const std::string& before = "") {
  return workbook_with({before + sheet_of(x_and_y + rows, after)});
}

/// A row for each of the cells, with a number beside it.
std::string rows_of_cells(const std::vector<std::string>& cells) {
  std::string rows;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    rows += fmt::format("<row>{}<c><v>{}</v></c></row>", cells[i], i * i + 10);
  }
  return rows;
}

}  // namespace

TEST_CASE("a workbook is the same table however its cells are kept") {
  const std::string name = GENERATE("openpyxl.xlsx", "shared_texts.xlsx", "inline_texts_1904.xlsx");
  CAPTURE(name);
  const RawRows rows = workbook_data(fixture(name)).train;
  REQUIRE(rows.file_columns ==
          std::vector<std::string>{"size", "town", "day", "clock", "paid", "y"});
  REQUIRE(rows.count == 3);
  CHECK(rows.columns[0].cells.at(0) == 1.234F);
  CHECK(std::isnan(rows.columns[0].cells.at(1)));
  CHECK(rows.columns[0].cells.at(2) == -2e-7F);
  CHECK(rows.columns[1].texts == std::vector<std::string>{"Köln \"A\" & B", "Ulm\tNord"});
  CHECK(rows.columns[2].kind == Column::Kind::date);
  CHECK(column_values(rows, 2) == std::vector{19'782.0, -0.25, 10'957.25});
  CHECK(column_values(rows, 3) == std::vector{14.5, 0.25, 23.0});
  CHECK(rows.columns[4].texts == std::vector<std::string>{"TRUE", "FALSE"});
  CHECK(column_values(rows, 5) == std::vector{1.0, 2.0, 3.0});
}

TEST_CASE("a workbook's sheet is found and named, or is given by its name or number") {
  const std::string path = fixture("shared_texts.xlsx");
  CHECK_THAT(workbook_data(path).notes[0], has_text("'R&D'") && has_text("dataset.sheet"));
  CHECK(column_values(workbook_data(path, "old").train, 1) == std::vector{8.0, 10.0});
  CHECK(workbook_data(path, "3").train.count == 3);
  CHECK_THROWS_WITH(workbook_data(path, "New"), has_text("no sheet 'New'") && has_text("'R&D'"));
}

TEST_CASE("a merged cell holds for each of its rows, and an error is a missing value") {
  const RawRows rows =
      workbook_of(
          R"(<row><c t="inlineStr"><is><r><t>a</t></r><r><t>b</t></r><rPh><t>?</t></rPh></is>
                     </c><c><v>1</v></c></row><row><c r="B3"><v>2</v></c></row>
                     <row r="9"><c t="e"><v>#NAME?</v></c><c><v>3</v></c></row>)",
          R"(<mergeCells><mergeCell ref="A2:A5"/></mergeCells>)")
          .train;
  REQUIRE(rows.count == 3);
  CHECK(rows.columns[0].texts == std::vector<std::string>{"ab"});
  CHECK(rows.columns[0].cells.at(1) == 0);
  CHECK(std::isnan(rows.columns[0].cells.at(2)));
}

TEST_CASE("a workbook that cannot be read is refused with the cause") {
  CHECK_THROWS_WITH(workbook_of(R"(<row r="7"><c><f>1+1</f><v/></c></row>)"),
                    has_text("t.xlsx:7") && has_text("never computed"));
  CHECK_THROWS_WITH(workbook_of(R"(<row><c t="s"><v>5</v></c></row>)"), has_text("not there"));
  CHECK_THROWS_WITH(workbook_of(R"(<row><c r="ZZZ2"><v>5</v></c></row>)"), has_text("'ZZZ2'"));
  CHECK_THROWS_WITH(workbook_of("<row>"), has_text("malformed"));
  CHECK_THROWS_WITH(workbook_of("", "", "<!DOCTYPE worksheet>"), has_text("document type"));
  std::string rows = R"(<row><c r="XFD2"><v>1</v></c></row>)";
  for (int i = 0; i < 4000; ++i) {
    rows += "<row><c><v>1</v></c></row>";
  }
  CHECK_THROWS_WITH(workbook_of(rows), has_text("50 million cells"));
  const Scratch scratch;
  const std::string whole = read_file(fixture("openpyxl.xlsx"));
  CHECK_THROWS_WITH(workbook_data(scratch.write("cut.xlsx", whole.substr(0, whole.size() - 400))),
                    has_text("cut short"));
}

TEST_CASE("a workbook's formula is never taken for the 0 that stands in for its result") {
  const std::string zero = "<c><f>B2*2</f><v>0</v></c>";
  CHECK_THROWS_WITH(workbook_of(rows_of_cells({"<c><v>4</v></c>", zero, zero})),
                    has_text("t.xlsx:3") && has_text("never computed"));
  CHECK(column_values(workbook_of(rows_of_cells({zero, "<c><f>B3*2</f><v>22</v></c>"})).train, 0) ==
        std::vector{0.0, 22.0});
  const std::string label = R"(<row><c t="str"><v>a</v></c><c><f>LEN(A2)</f><v>0</v></c></row>)";
  CHECK_THROWS_WITH(workbook_of(label + label), has_text("never computed"));
}

TEST_CASE("a workbook's formulas need no results outside its table") {
  const std::string body = rows_of_cells(std::vector<std::string>(20, "<c><v>4</v></c>"));
  const std::string today = R"(<row><c t="str"><v>y</v></c><c><f>TODAY()</f><v/></c></row>)";
  const std::string title = "<row><c><f>TODAY()</f><v>0</v></c></row>";
  const std::string total = R"(<row><c t="str"><v>Total</v></c><c><f>SUM(B:B)</f><v/></c></row>)";
  const RawData data = workbook_with(
      {sheet_of(title), sheet_of(today + today), sheet_of(title + x_and_y + body + total)});
  CHECK(data.train.count == 20);
}

TEST_CASE("a workbook's durations are hours, however long") {
  const RawRows rows =
      workbook_of(rows_of_cells({R"(<c s="1"><v>0.25</v></c>)", R"(<c s="1"><v>41</v></c>)",
                                 R"(<c s="2"><v>5000.5</v></c>)", R"(<c s="2"><v>-0.125</v></c>)"}))
          .train;
  CHECK(rows.columns[0].kind == Column::Kind::time);
  CHECK(column_values(rows, 0) == std::vector{6.0, 984.0, 120'012.0, -3.0});
}

TEST_CASE("a workbook's escapes are decoded once") {
  std::vector<std::string> cells;
  for (const char* text : {"a_x000B_b", "c_x000D_\nd", "e_x005F_x000D_f", "_xD83D__xde00_",
                           "_x00G1__x41_", "g_x000D_h"}) {
    cells.push_back(fmt::format(R"(<c t="inlineStr"><is><t>{}</t></is></c>)", text));
  }
  CHECK(workbook_of(rows_of_cells(cells)).train.columns[0].texts ==
        std::vector<std::string>{"a\vb", "c d", "e_x000D_f", "😀", "_x00G1__x41_", "g h"});
}

TEST_CASE("a workbook's many sheets are gone through once, and the first of equals is taken") {
  std::vector<std::string> sheets(3000, sheet_of(""));
  // The zip file has 2999.xml before 300.xml.
  sheets[300] = sheet_of(x_and_y + rows_of_cells({"<c><v>1</v></c>", "<c><v>2</v></c>"}));
  sheets[2999] = sheet_of(x_and_y + rows_of_cells({"<c><v>3</v></c>", "<c><v>4</v></c>"}));
  const std::clock_t start = std::clock();
  CHECK(column_values(workbook_with(sheets).train, 0) == std::vector{1.0, 2.0});
  CHECK(std::clock() - start < 8 * CLOCKS_PER_SEC);
}
