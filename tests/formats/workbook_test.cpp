#include <cmath>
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

/// A workbook with the columns x and y, and these rows of XML below their names.
RawData workbook_of(const std::string& rows, const std::string& after = "",
                    const std::string& before = "") {
  const Scratch scratch;
  scratch.write("xl/workbook.xml",
                R"(<workbook xmlns:r="r"><sheets><sheet name="A" r:id="1"/></sheets></workbook>)");
  scratch.write("xl/_rels/workbook.xml.rels",
                R"(<Relationships><Relationship Id="1" Type="a/worksheet" Target="/xl/a.xml"/>
                   </Relationships>)");
  scratch.write("xl/a.xml", before + R"(<worksheet><sheetData><row><c t="str"><v>x</v></c>
                                        <c t="str"><v>y</v></c></row>)" +
                                rows + "</sheetData>" + after + "</worksheet>");
  REQUIRE(scratch.shell("python3 -m zipfile -c t.xlsx xl").status == 0);
  return workbook_data(scratch / "t.xlsx");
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
