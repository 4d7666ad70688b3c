#include <cmath>
#include <netkiln/formats.hpp>
#include <netkiln/words.hpp>

#include "formats/series/calendar.hpp"
#include "support/catch.hpp"
#include "support/scratch.hpp"

using namespace netkiln;
using namespace netkiln::test;

namespace {

std::string pieces_of(std::string_view text, std::string_view (*take)(std::string_view&)) {
  std::string joined;
  for (std::string_view piece; !(piece = take(text)).empty();) {
    joined.append(piece) += '|';
  }
  return joined;
}

/// "word/TAG word/TAG; " for each row.
std::string tagged(const std::string& text, const ConllOptions& options = {}) {
  const Scratch scratch;
  const RawRows rows = read_conll(scratch.write("t", text), "", "", options, {}).train;
  std::string joined;
  for (Index row = 0; row < rows.count; ++row) {
    std::string_view words = rows.columns[0].prose(row);
    for (Index step = 0; !words.empty(); ++step) {
      const double tag = rows.columns[1].at(row, step);
      joined += take_line(words);
      joined += '/' + (std::isnan(tag) ? "?" : rows.columns[1].texts[static_cast<Index>(tag)]) +
                (words.empty() ? "; " : " ");
    }
  }
  return joined;
}

RawRows series_in(const std::string& text, const SeriesOptions& options = {}) {
  const Scratch scratch;
  return read_series(scratch.write("t.csv", text), options, {}).train;
}

std::vector<double> column_values(const RawRows& rows, Column::Role role) {
  std::vector<double> values(rows.count);
  for (Index row = 0; row < rows.count; ++row) {
    values[row] = rows.find(role)->cells.at(row);
  }
  return values;
}

/// The three times that follow a series with these.
std::string times_after(const std::string& header, const std::vector<std::string>& times) {
  std::string text = header + ",y\n";
  for (const std::string& time : times) {
    text += time + ",1.5\n";
  }
  const RawRows rows = series_in(text);
  const Column& time = *rows.find(Column::Role::order);
  const TimeStep step = TimeStep::of(time, rows);
  std::string after;
  for (const Index count : {1, 2, 3}) {
    after += step.time_text(step.after(time.cells.at(rows.count - 1), count)) + ';';
  }
  return after;
}

}  // namespace

TEST_CASE("a text is cut into characters, words, or what parts of words lie within") {
  const auto word = [](std::string_view& text) { return take_word(text); };
  const auto written = [](std::string_view& text) { return take_word(text, true); };
  CHECK(pieces_of("aé\n東😀", take_character) == "a|é|\n|東|😀|");
  CHECK(pieces_of("Don't pay $3.50,\nOK? 東京 привет😀", word) ==
        "Don't|pay|$|3.50|,|OK|?|東|京|привет|😀|");
  CHECK(pieces_of("a  b\n\nc", written) == "a|b|\n|\n|c|");
  CHECK(pieces_of("a  b,c\n\t▁d ", take_spaced_word) == "a|  b,c|\n|\t|▁|d| |");
  CHECK(pieces_of(" \t ", word).empty());
}

TEST_CASE("a text reads the same with any line ends, a byte-order mark or accents apart") {
  const Scratch scratch;
  const auto text_in = [&scratch](const std::string& bytes, const std::string& encoding = "") {
    return std::string(
        read_text(scratch.write("t", bytes), encoding, {}).train.columns[0].prose(0));
  };
  CHECK(text_in("\xEF\xBB\xBF"
                "cafe\xCC\x81\r\nb\rc") == "café\nb\nc");
  CHECK(text_in("caf\xE9", "latin1") == "café");
  CHECK(text_in("{\"json\": \"is text too\"}").size() == 23);
  CHECK(text_in(std::string(9 << 20, 'a')).size() == 9 << 20);
  CHECK_THROWS_WITH(text_in("a\nb\ncaf\xE9 x"), has_text("t:3") && has_text("dataset.encoding"));
  CHECK_THROWS_WITH(text_in(""), has_text("there is no text"));
  CHECK_THROWS_WITH(text_in("%PDF-1.4\n\xE2\xE3\xCF"), has_text("PDF, not plain text"));
}

TEST_CASE("a folder's texts are joined, without copies and files that are no text") {
  const Scratch scratch;
  scratch.write("f/b.txt", "two\n");
  scratch.write("f/a.txt", "one");
  scratch.write("f/c/copy.txt", "one");
  scratch.write("f/index.dat", std::string("\0\1\0", 3));
  const RawData data = read_text(scratch / "f", "", {});
  CHECK(data.train.columns[0].prose(0) == "one\ntwo\n");
  CHECK_THAT(data.notes.at(1), has_text("'index.dat'"));
  CHECK_THAT(data.notes.at(2), has_text("'c/copy.txt'"));
}

TEST_CASE("CoNLL files give each word once, with its tag") {
  const std::string rest = "\t_\t_\t0\troot\t_\t_\n";
  const std::string conllu = "# text = I can't\n1\tI\ti\tPRON" + rest + "2-3\tcan't\t_\t_" + rest +
                             "2\tca\tcan\tAUX" + rest + "3\tn't\tnot\t_" + rest +
                             "3.1\tgo\tgo\tVERB" + rest + "\n1\t#\t#\tSYM" + rest +
                             "2\t1 000\tx\tNUM" + rest;
  CHECK(tagged(conllu) == "I/PRON ca/AUX n't/?; #/SYM 1 000/NUM; ");
  CHECK(tagged(conllu, {.token = "LEMMA", .tag = "8"}).starts_with("i/root can/root"));
  CHECK(tagged("-DOCSTART- -X- O\r\n\r\n# SYM O\r\n1  CD B\r\n \r\n\r\nEU NNP I") ==
        "#/O 1/B; EU/I; ");
  CHECK(tagged("a\tX\nb\tY\nc\tX\n\nd\tY\n", {.context = 2}) == "a/X b/Y; c/X; d/Y; ");
  CHECK_THROWS_WITH(tagged("a X\nb\nc X\n"), has_text("t:2") && has_text("1 column"));
  CHECK_THROWS_WITH(tagged("a X\n", {.tag = "3"}), has_text("no column '3'"));
  CHECK_THROWS_WITH(tagged("a\nb\n"), has_text("both token and tag"));
}

TEST_CASE("a CoNLL comment may have a token's columns, and a token may start with #") {
  const std::string text =
      "# id 84a5\tdomain=en\nthe _ _ O\n\n# a short note\n#x _ _ O\n\n#y _ _ B-tag\n";
  CHECK(tagged(text) == "the/O; #x/O; #y/B-tag; ");
  CHECK(tagged(text, {.hash_lines = "tokens"}).starts_with("#/domain=en the/O"));
  CHECK(tagged("# sentence 1\tO\na\tO\n\n#\t#\nb\tO\n") == "a/O; #/# b/O; ");
}

TEST_CASE("CoNLL-U's columns have the names that the file declares, and _ may be a tag") {
  const std::string declared = "# global.columns = ID UPOS FORM HEAD\n1\tD\tthe\t2\n2\tN\tcat\t0\n";
  CHECK(tagged(declared) == "the/D cat/N; ");
  CHECK(tagged(declared, {.tag = "head"}) == "the/2 cat/0; ");
  CHECK_THROWS_WITH(tagged(declared, {.tag = "lemma"}), has_text("no column 'lemma'"));
  const std::string rest = "\t0\tdep\t_\t_\n";
  const std::string features = "1\ta\ta\t_\t_\t_" + rest + "2\tb\tb\tN\t_\tNumber=Sing" + rest;
  CHECK(tagged(features, {.tag = "feats"}) == "a/_ b/Number=Sing; ");
  CHECK(tagged(features, {.tag = "6", .underscore = "missing"}) == "a/? b/Number=Sing; ");
  CHECK(tagged(features) == "a/? b/N; ");
  CHECK(tagged("a _\nb ARG\nc _\n") == "a/_ b/ARG c/_; ");
  CHECK(tagged("a X\nb Y\nc _\nd X\ne Y\n\nf _\ng _\n") == "a/X b/Y c/? d/X e/Y; f/? g/?; ");
}

TEST_CASE(".ts files may have labels with spaces, or a colon and no label") {
  const Scratch scratch;
  const std::string spaced = "@classLabel true sitting down up\n@data\n1,2:sitting down\n3,4:up\n";
  CHECK(read_ts(scratch.write("a.ts", spaced), "", {}).train.columns[1].texts ==
        std::vector<std::string>{"sitting down", "up"});
  const RawRows rows =
      read_ts(scratch.write("b.ts", "@classLabel false\n@data\n1,2:3,4:\n"), "", {}).train;
  CHECK((rows.columns.size() == 1 && rows.columns[0].shape == Shape{2, 2}));
}

TEST_CASE(".ts files give steps × channels, without the filling of short cases") {
  const Scratch scratch;
  const auto cases_in = [&scratch](const std::string& text) {
    return read_ts(scratch.write("t.ts", text), "", {}).train;
  };
  const std::string header = "# caf\xE9\n@classLabel true up Down\n@data\n";
  const RawRows rows = cases_in(header + "1,2,3:4,?,6:Down\n\n7,NaN,?:8,?,?:up\n");
  const Column& series = rows.columns[0];
  CHECK(series.shape == Shape{3, 2});
  CHECK((series.length(0) == 3 && series.length(1) == 1));
  CHECK((series.at(0, 1) == 4 && series.at(0, 2) == 2 && series.at(1, 1) == 8));
  CHECK(std::isnan(series.at(0, 3)));
  CHECK(rows.columns[1].texts == std::vector<std::string>{"Down", "up"});
  CHECK(cases_in("@targetlabel TRUE\n@DATA\n1,2:0.5").columns[1].cells.at(0) == 0.5);
  const auto [body, cause] = GENERATE(table<std::string, std::string>({
      {"1,2:3,4:up\n1,2:up\n", "t.ts:5: error: this case has 1 channel"},
      {"1,2:3:up\n", "differ in length"},
      {"1,x:up\n", "'x' is not a number"},
      {"1,2:left\n", "'left' is not among the labels"},
      {"1,2\n", "no target"},
      {"", "no cases"},
  }));
  CHECK_THROWS_WITH(cases_in(header + body), has_text(cause));
}

TEST_CASE("a series is sorted by its id and time, and gaps in its inputs look only back") {
  const RawRows rows = series_in(
      "shop,day,sales\nb,2024-01-02,\na,2024-01-02,2\nb,2024-01-03,30\na,2024-01-01,1\n"
      "b,2024-01-01,10\na,2024-01-03,\na,2024-01-04,4\n");
  CHECK(rows.find(Column::Role::id)->name == "shop");
  CHECK(rows.timeline.starts == std::vector<Index>{0, 4});
  CHECK(column_values(rows, Column::Role::input) == std::vector<double>{1, 2, 2, 4, 10, 10, 30});
  CHECK(std::isnan(column_values(rows, Column::Role::target)[2]));
  SeriesOptions first_two;
  first_two.rows = 2;
  CHECK(column_values(series_in("t,y\n3,30\n1,10\n2,20\n", first_two), Column::Role::target) ==
        std::vector<double>{10, 20});
}

TEST_CASE("a series' repeated, missing and impossible times are errors with their lines") {
  CHECK_THROWS_WITH(series_in("Sales\n\nday,y\n2024-01-01,1\n\n2024-01-02,2\n2024-01-01,3\n"),
                    has_text("t.csv:7") && has_text("2024-01-01 is also that of line 4"));
  CHECK_THROWS_WITH(series_in("day,y\n2024-01-01,1\n,2\n"),
                    has_text("t.csv:3") && has_text("no time"));
  CHECK_THROWS_WITH(series_in("year,month,day,y\n2023,2,28,1\n2023,2,29,2\n"),
                    has_text("t.csv:3") && has_text("not in the calendar"));
}

TEST_CASE("time goes on by the calendar") {
  CHECK(times_after("month", {"2023-10", "2023-11", "2023-12"}) ==
        "2024-01-01;2024-02-01;2024-03-01;");
  CHECK(times_after("day", {"2023-11-30", "2023-12-31", "2024-01-31"}) ==
        "2024-02-29;2024-03-31;2024-04-30;");
  CHECK(times_after("q", {"2023-Q2", "2023-Q3"}) == "2023-10-01;2024-01-01;2024-04-01;");
  CHECK(times_after("day", {"2022-07-15", "2023-07-15"}) == "2024-07-15;2025-07-15;2026-07-15;");
  CHECK(times_after("day", {"2024-01-05", "2024-01-08", "2024-01-09", "2024-01-10",
                            "2024-01-11"}) == "2024-01-12;2024-01-15;2024-01-16;");
  CHECK(times_after("day", {"2024-02-24", "2024-02-25", "2024-02-27", "2024-02-28"}) ==
        "2024-02-29;2024-03-01;2024-03-02;");
  CHECK(times_after("date", {"20231229", "20231230"}) == "2023-12-31;2024-01-01;2024-01-02;");
  CHECK(times_after("year,month,day,hour", {"2014,12,31,21", "2014,12,31,22"}) ==
        "2014-12-31 23:00:00;2015-01-01 00:00:00;2015-01-01 01:00:00;");
  CHECK(times_after("day,clock", {"1969-12-31,23:20", "1969-12-31,23:30", "1969-12-31,23:40"}) ==
        "1969-12-31 23:50:00;1970-01-01 00:00:00;1970-01-01 00:10:00;");
  CHECK(times_after("year", {"1990", "1995"}) == "2000;2005;2010;");
  CHECK(times_after("t", {"0.1", "0.2", "0.3"}) == "0.4;0.5;0.6;");
}
