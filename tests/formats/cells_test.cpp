#include "formats/table/cells.hpp"

#include <nlohmann/json.hpp>

#include "formats/numbers.hpp"
#include "formats/table/dates.hpp"
#include "formats/table/records.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"

using namespace netkiln;

TEST_CASE("numbers as people write them") {
  for (const char* text : {"-1234.5", "-1,234.5", "(1,234.50)", "1234.5-", "−1234.5", "-1.2345E+03",
                           "-$1,234.5", "$-1234.5", "-1 234.5 €", "-1'234.5", "-１２３４.５"}) {
    CAPTURE(text);
    CHECK(written_number(text, false) == -1234.5);
  }
  for (const char* text : {"1234,5", "1.234,5", "1\u00A0234,5", "+1234,5 %"}) {
    CAPTURE(text);
    CHECK(written_number(text, true) == 1234.5);
  }
  for (const char* text : {"", "-", "1,23", "0,123", "1,2345", "1.2.3", "12 kg", "inf", "nan",
                           "1e39", "--1", "0x10", "1 2", "(-1)"}) {
    CAPTURE(text);
    CHECK_FALSE(written_number(text, false));
  }
  CHECK_FALSE(written_number("1.5", true));
}

TEST_CASE("dates in their usual spellings are the same day") {
  constexpr double day = 19'753;  // date -ud 2024-01-31 +%s, over 86,400
  for (const char* text : {"2024-01-31", "2024/1/31", "31/01/2024", "31.01.2024", "31/1/24",
                           "31 Jan 2024", "January 31, 2024", "31-JAN-24", "2024-01-31T00:00:00Z",
                           "2024-01-31 12:00 AM", "2024-01-30T19:00:00.000-05:00"}) {
    CAPTURE(text);
    CHECK(written_date(text, {}).value_or(WrittenDate()).days == Approx(day).epsilon(1e-12));
  }
  CHECK(written_date("1/31/2024 6:00 pm", {.day_first = false}).value_or(WrittenDate()).days ==
        day + 0.75);
  for (const char* text : {"2023-02-29", "1/31/2024", "1.2.10", "2024-01-31 noon", "555-12-3456",
                           "2012-13", "1990.01", "12-34"}) {
    CAPTURE(text);
    CHECK_FALSE(written_date(text, {}));
  }
}

TEST_CASE("a month or a quarter is its first day") {
  for (const char* text : {"1970-04", "1970/4", "04/1970", "Apr 1970", "April, 1970", "1970M04",
                           "1970-Q2", "1970Q2", "Q2 1970", "1970 Apr"}) {
    CAPTURE(text);
    CHECK(written_date(text, {}).value_or(WrittenDate()).days == 90);
  }
}

TEST_CASE("the csv-spectrum files parse to their JSON") {
  const auto folder = test::real_data("csv-spectrum");
  const auto files = visible_files(folder / "csvs");
  REQUIRE(files.size() >= 11);
  for (std::filesystem::path name : files) {
    std::vector<std::string> header;
    nlohmann::json rows;
    split_rows(TextReader(folder / "csvs" / name, "").next(1000), ',', 0, [&](const TableRow& row) {
      if (header.empty()) {
        header = {row.cells.begin(), row.cells.end()};
        return;
      }
      rows.emplace_back();
      for (std::size_t i = 0; i < row.cells.size(); ++i) {
        rows.back()[header.at(i)] = row.cells[i];
      }
    });
    const auto expected = read_file(folder / "json" / name.replace_extension("json"));
    CHECK(rows.dump() == nlohmann::json::parse(expected).dump());
  }
}
