#include <fmt/format.h>

#include <cmath>
#include <netkiln/formats.hpp>

#include "formats/series/series_clock.hpp"
#include "support/catch.hpp"
#include "support/scratch.hpp"

using namespace netkiln;
using namespace netkiln::test;

namespace {

/// A Monday.
constexpr double new_year_2024 = 19'723;

std::string day_text(double days) {
  return TimeStep{TimeStep::Unit::seconds, day_seconds}.time_text(new_year_2024 + days);
}

/// Lines that are empty are left out.
std::string series_lines(std::string text, int count, const std::function<std::string(int)>& line) {
  for (int i = 0; i < count; ++i) {
    if (const std::string own = line(i); !own.empty()) {
      text += own + '\n';
    }
  }
  return text;
}

struct ReadSeries {
  RawData data;
  const RawRows& rows = data.train;
  SeriesLayout layout = SeriesLayout::of(rows);

  explicit ReadSeries(const std::string& text, const SeriesOptions& options = {})
      : data(read_series(Scratch().write("t.csv", text), options, {})) {}

  /// The times after the first series' end.
  std::string next(Index count = 3) const {
    std::string joined;
    for (const std::string& time :
         SeriesClock(rows).texts_after(end_of_series(rows, 0) - 1, count)) {
      joined += time + ';';
    }
    return joined;
  }

  std::string values() const {
    std::string joined;
    for (Index row = 0; row < rows.count; ++row) {
      const bool starts = std::ranges::count(rows.timeline.starts, row) > 0;
      joined += fmt::format("{}{} ", starts ? series_name(rows, row) + ": " : "",
                            rows.find(Column::Role::target)->cells.at(row));
    }
    return joined;
  }

  std::string notes() const {
    std::string joined;
    for (const std::string& note : data.notes) {
      joined += note + '\n';
    }
    return joined;
  }
};

SeriesOptions forecasting_y(Index horizon = 1) {
  SeriesOptions options;
  options.target = {"y"};
  options.horizon = horizon;
  return options;
}

}  // namespace

TEST_CASE("an absent step is a missing value, unless each row is to be a step") {
  const std::string text = "month,y\n2024-01,1\n2024-02,2\n2024-05,5\n2024-06,\n2024-07,7\n";
  CHECK(ReadSeries(text).values() == ": 1 2 nan nan 5 nan 7 ");
  SeriesOptions by_rows;
  by_rows.steps = "rows";
  CHECK(ReadSeries(text, by_rows).values() == ": 1 2 5 nan 7 ");
  const ReadSeries events(
      series_lines("t,y\n", 40, [](int i) { return fmt::format("{},1", i * i * 0.37); }));
  CHECK(events.rows.count == 40);
  CHECK_THAT(events.notes(), has_text("no regular distance"));
}

TEST_CASE("steps follow the days and the hours that a series has") {
  const auto on_days = [](const std::function<bool(int)>& is_open) {
    return ReadSeries(series_lines(
        "date,y\n", 140, [&](int day) { return is_open(day) ? day_text(day) + ",1" : ""; }));
  };
  const ReadSeries six = on_days([](int day) { return day % 7 != 6 || day == 20; });
  CHECK(six.next() == "2024-05-20;2024-05-21;2024-05-22;");
  CHECK((six.layout.step.season() == 6 && six.rows.count == 120));
  CHECK_THAT(six.notes(), has_text("left out 1 row on days") && has_text("2024-01-21"));
  const ReadSeries holidays = on_days([](int day) { return day % 7 < 5 && day % 31 != 9; });
  CHECK((holidays.layout.step.season() == 5 && holidays.rows.count == 100));
  CHECK(on_days([](int day) { return day % 7 % 2 == 0 && day % 7 < 6; }).next() ==
        "2024-05-20;2024-05-22;2024-05-24;");
  CHECK(on_days([](int day) { return day % 7 != 6 || day > 110; }).layout.step.season() == 7);
  CHECK(on_days([](int day) { return day * day % 11 != 3; }).layout.step.season() == 7);

  const ReadSeries hours(series_lines("time,y\n", 24 * 27, [](int hour) {
    return hour % 24 >= 7 && hour % 24 < 18 && hour / 24 % 7 != 6 ? day_text(hour / 24.0) + ",1"
                                                                  : "";
  }));
  CHECK(hours.next(2) == "2024-01-29 07:00:00;2024-01-29 08:00:00;");
  CHECK((hours.layout.step.season() == 11 && hours.layout.step.long_season() == 66));
  CHECK(hours.layout.step.text() == "1 hour (Monday to Saturday, 07:00 to 17:00)");
}

TEST_CASE("the local calendar decides, and times keep their zone") {
  // In Berlin, summer time was from 26 March to 29 October 2023, and began on 31 March 2024.
  const ReadSeries berlin(series_lines("date,y\n", 455, [](int i) {
    return fmt::format("{} 00:00:00+0{}:00,1", day_text(i - 365), i > 84 && i <= 301 ? 2 : 1);
  }));
  CHECK(berlin.rows.count == 455);
  CHECK(berlin.next(2) == "2024-03-31 00:00:00+01:00;2024-04-01 00:00:00+02:00;");
  CHECK(ReadSeries(
            "date,y\n2024-02-01T00:00+00:00,1\n2024-03-01T00:00+00:00,1\n2024-04-01T00:00+01:00,1\n"
            "2024-05-01T00:00+01:00,1\n")
            .next(1) == "2024-06-01T00:00:00+01:00;");
  const ReadSeries tokyo(series_lines("date,y\n", 26, [](int day) {
    return day % 7 < 5 ? day_text(day) + " 00:00:00+09:00,1" : "";
  }));
  CHECK(tokyo.next(1) == "2024-01-29 00:00:00+09:00;");
  const ReadSeries meter(
      "t,y\n2023-10-29 01:00+02:00,1\n2023-10-29 02:00+02:00,2\n2023-10-29 02:00+01:00,3\n"
      "2023-10-29 03:00+01:00,4\n");
  CHECK(meter.values() == ": 1 2 3 4 ");
  CHECK(meter.next(1) == "2023-10-29 04:00:00+01:00;");
}

TEST_CASE("an hour may come twice only where clocks go back") {
  const auto on = [](const std::string& day) {
    return ReadSeries(
        fmt::format("t,y\n{0} 01:00,1\n{0} 02:00,2\n{0} 02:00,3\n{0} 03:00,4\n", day));
  };
  CHECK(on("2023-10-29").values() == ": 1 2 4 ");
  CHECK_THAT(on("2023-10-29").notes(), has_text("came twice"));
  CHECK_THROWS_WITH(on("2023-10-25"), has_text("t.csv:4") && has_text("also that of line 3"));
}

TEST_CASE("times are read as spreadsheets and offices write them") {
  const auto [text, next] = GENERATE(table<std::string, std::string>({
      {"Month,y\nFeb-11,3\nJan-11,2\nDec-10,1\n", "2011-03-01;"},
      {"Year,Month,y\n2010,Dec,1\n2011,Jan,2\n2011,Feb,3\n", "2011-03-01;"},
      {"year,month,y\n2010,08,1\n2010,09,2\n2010,10,3\n", "2010-11-01;"},
      {"year,quarter,y\n2010,Q3,1\n2010,Q4,2\n2011,Q1,3\n", "2011-04-01;"},
      {"year,week,y\n2020,52,1\n2020,53,2\n2021,1,3\n", "2021-01-11;"},
      {"week,y\n202052,1\n202053,2\n202101,3\n", "2021-01-11;"},
      {"date,y\n45292,1\n45323,2\n45352,3\n", "45383;"},
      {"ds,y\n3,3\n2,2\n1,1\n", "4;"},
  }));
  INFO(text);
  const ReadSeries read(text);
  CHECK(read.values() == ": 1 2 3 ");
  CHECK(read.next(1) == next);
}

TEST_CASE("a column that may be the time is not passed over in silence") {
  CHECK_THROWS_WITH(ReadSeries("Month,y\nMai 24,3\nApr 24,2\nMär 24,1\n"),
                    has_text("'Month' seems to be the time") && has_text("'Mai 24'"));
  CHECK_THROWS_WITH(ReadSeries("when,y\nJan-30,1\nJan-31,2\nFeb-01,3\nFeb-02,4\n"),
                    has_text("a day without a year"));
  CHECK_THAT(
      ReadSeries(series_lines("n,y\n", 9, [](int i) { return fmt::format("{},1.5", 9 - i); }),
                 forecasting_y())
          .notes(),
      has_text("if 'n' is the time"));
}

TEST_CASE("one stray time is named, and makes no grid") {
  const std::string stray = GENERATE("1970-01-01 00:00", "2027-01-01 10:00", "9999-12-31 00:00");
  const std::string minutes = series_lines("time,y\n", 50, [&](int i) {
    return i == 20 ? stray + ",1" : fmt::format("2024-01-01 10:{:02},1", i);
  });
  CHECK_THROWS_WITH(ReadSeries(minutes),
                    has_text("t.csv:22") && has_text(stray.substr(0, 10)) && has_text("far from"));
  CHECK_THROWS_WITH(ReadSeries(series_lines(
                        "date,y\n", 200, [](int i) { return day_text(i == 58 ? 273 : i) + ",1"; })),
                    has_text("t.csv:60") && has_text("far from"));
  // Two stretches of many rows have no stray.
  CHECK_THROWS_WITH(
      ReadSeries(series_lines(
          "time,y\n", 50,
          [](int i) { return fmt::format("{}-01-01 10:{:02},1", i < 25 ? 2004 : 2024, i); })),
      has_text("t.csv:27") && has_text("dataset.steps=rows"));
}

TEST_CASE("the columns that name a series are found, and no others") {
  const ReadSeries shops(
      series_lines("date,visitors,store,region,item,promo,y\n", 120,
                   [](int i) {
                     const int day = i / 12;
                     return fmt::format("{},{},{},{},{},{},1", day_text(day), i * 37 % 53, i % 4,
                                        i % 4 < 2 ? "west" : "east", i / 4 % 3, i % 5 / 4);
                   }),
      forecasting_y());
  CHECK(shops.layout.ids == std::vector<std::string>{"store", "item"});
  CHECK(shops.layout.constant == std::vector<std::string>{"region"});
  CHECK(shops.rows.timeline.starts.size() == 12);
  const ReadSeries eras(series_lines("name,year,y\n", 100, [](int i) {
    return fmt::format("s{},{},1", i / 10, 1900 + i / 10 * 7 + i % 10);
  }));
  CHECK(eras.layout.ids == std::vector<std::string>{"name"});
}

TEST_CASE("a table with a series in each row is read as the long one is") {
  const std::string wide = GENERATE(
      "shop,2024-01,2024-02,2024-03,2024-04\na,1,,3,4\nb,,6,7.5,\n",
      "shop,Apr-24,Mar-24,Feb-24,Jan-24,Total\nb,,7.5,6,,13.5\na,4,3,,1,8\n",
      "shop;01.01.2024;01.02.2024;01.03.2024;01.04.2024\na;1;;3;4\nb;;6;7,5;\n",
      "shop,202401,202402,202403,202404\na,1,NA,3,4\nb,NA,6,7.5,NA\n",
      "\"shop\",\"X2024.01\",\"X2024.02\",\"X2024.03\",\"X2024.04\"\na,1,NA,3,4\nb,NA,6,7.5,NA\n");
  INFO(wide);
  const ReadSeries read(wide);
  CHECK(read.values() == "a: 1 nan 3 4 b: 6 7.5 nan ");
  CHECK(read.next(1) == "2024-05-01;");
  CHECK(read.rows.with(Column::Role::input).size() == 1);
}

TEST_CASE("numbered columns are steps beside a name, whether or not short rows are filled up") {
  const std::string header = GENERATE("V1,V2,V3,V4,V5,V6,V7,V8,V9,V10,V11\n", "");
  const std::string filling = GENERATE(",", "");
  const ReadSeries read(
      fmt::format("{0}a,5,2,3,4,5,6,7,8{1}{1}\nb,9,8,7,6,5,4,3,2,1,0\nc,7,1,1,1,1,1,1,1,1{1}\n",
                  header, filling));
  CHECK(read.values() == "a: 5 2 3 4 5 6 7 8 b: 9 8 7 6 5 4 3 2 1 0 c: 7 1 1 1 1 1 1 1 1 ");
  const ReadSeries channels(series_lines(
      "s1,s2,s3,s4,s5,s6,s7,s8\n", 20, [](int i) { return fmt::format("{}.5,1,2,3,4,5,6,7", i); }));
  CHECK(channels.rows.with(Column::Role::target).size() == 8);
}

TEST_CASE("a column is known ahead only if it is filled in for the horizon, or listed") {
  const std::string text = "t,promo,heat,y\n1,0,9,1\n2,1,8,2\n3,0,7,3\n4,1,6,\n5,0,,\n6,1,,\n";
  const ReadSeries read(text, forecasting_y(3));
  CHECK(read.layout.known == std::vector<std::string>{"promo"});
  CHECK(read.rows.timeline.ends == std::vector<Index>{3});
  CHECK_THAT(read.notes(), has_text("'heat' is filled in after the last target, but not for"));
  CHECK(ReadSeries("t,heat,y\n1,9,1\n2,8,2\n", forecasting_y()).layout.known.empty());
  SeriesOptions listed = forecasting_y();
  listed.known = std::vector<std::string>{"y"};
  CHECK_THROWS_WITH(ReadSeries(text, listed), has_text("'y' is the target"));
}
