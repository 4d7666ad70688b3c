#include <fmt/ranges.h>

#include <array>
#include <cmath>

#include "library/opened.hpp"

namespace netkiln::test {
namespace {

const std::string mixed_header = "size,colour,code,day,share\n";

/// One good row for the run `mixed`.
struct MixedRow {
  GivenNumbers size{3.5};
  GivenTexts colour{"red"};
  GivenNumbers code{2};
  GivenTexts day{"2024-03-05"};
  GivenNumbers share{40};
  GivenColumns columns{given("size", size), given("colour", colour), given("code", code),
                       given("day", day), given("share", share)};
};

/// As CSV without quotes. It frees the table.
std::string table_text(netkiln_answers* table) {
  INFO(netkiln_error());
  REQUIRE(table != nullptr);
  std::size_t count = 0;
  std::int64_t rows = 0;
  const netkiln_field* fields = netkiln_table(table, &count, &rows);
  std::string text;
  for (std::int64_t row = -1; row < rows; ++row) {
    for (std::size_t i = 0; i < count; ++i) {
      if (row < 0) {
        text += fields[i].name;
      } else if (fields[i].kind == NETKILN_NUMBER) {
        text += fmt::format("{}", static_cast<float>(netkiln_numbers(table, i)[row]));
      } else {
        text += fields[i].labels[netkiln_classes(table, i)[row]];
      }
      text += i + 1 < count ? ',' : '\n';
    }
  }
  netkiln_free(table);
  return text;
}

TEST_CASE("a model tells of its inputs and outputs") {
  const Opened opened(made_runs() / "mixed");
  std::vector<std::pair<std::string, netkiln_kind>> fields;
  for (const auto side : {opened.inputs(), opened.outputs()}) {
    for (const netkiln_field& field : side) {
      fields.emplace_back(field.name, field.kind);
    }
  }
  CHECK(fields == decltype(fields){{"size", NETKILN_NUMBER},
                                   {"colour", NETKILN_CATEGORY},
                                   {"day", NETKILN_DATE},
                                   {"share", NETKILN_NUMBER},
                                   {"code", NETKILN_CATEGORY},
                                   {"kind", NETKILN_CATEGORY},
                                   {"price", NETKILN_NUMBER}});
  CHECK(opened.inputs()[4].label_count == 4);
  const netkiln_field& kind = opened.outputs()[0];
  CHECK(std::vector<std::string>(kind.labels, kind.labels + kind.label_count) ==
        std::vector<std::string>{"cheap", "dear"});

  const Opened pictures(made_runs() / "pictures");
  const netkiln_field& input = pictures.inputs()[0];
  CHECK(std::string(input.name) == "input");
  CHECK(std::vector(input.shape, input.shape + input.rank) == std::vector<std::int64_t>{6, 6, 3});
}

TEST_CASE("columns in memory mean what the same cells mean in a file, however they are given") {
  const std::string wanted = printed_for("mixed", mixed_header +
                                                      "3.5,red,2,2024-03-05,40%\n"
                                                      ",,0,1970-01-11,5%\n"
                                                      "-99,NA,3,,\n"
                                                      "inf, GREEN ,1,2024-12-31,12.5%\n"
                                                      "1000,purple,7,2024-01-01,90%\n");
  Opened opened(made_runs() / "mixed");
  const GivenNumbers size{3.5, NAN, -99, INFINITY, 1000};
  const GivenTexts colour{"red", nullptr, "NA", " GREEN ", "purple"};
  const std::vector<std::uint8_t> code{2, 0, 3, 1, 7};
  const GivenNumbers days{19'787, 10, NAN, 20'088, 19'723};
  const std::vector<float> spaced_shares{40, 0, 5, 0, NAN, 0, 12.5, 0, 90};
  CHECK(opened.lines(
            {given("unused", size),
             given("Colour", colour),
             given("size", size),
             {"code", NETKILN_U8, code.data()},
             given("day", days),
             {.name = "share", .type = NETKILN_F32, .values = spaced_shares.data(), .stride = 2}},
            5) == wanted);
  CHECK_THAT(fmt::format("{}", fmt::join(opened.warnings, "\n")),
             has_text("'size' has 1000 in row 5") && has_text("'purple'") && has_text("'7'"));

  CHECK(opened.lines({given("size", GivenTexts{"3.5", "", "-99", "inf", "1,000"}),
                      given("colour", colour), given("code", GivenTexts{"2", "0", "3.0", "1", "7"}),
                      given("day", GivenTexts{"2024-03-05", "1970-01-11", "NA", "31 Dec 2024",
                                              "2024-01-01"}),
                      given("share", GivenTexts{"40%", "5%", nullptr, "12.5%", "90%"})},
                     5) == wanted);
}

TEST_CASE("a call's answer and warnings owe nothing to the calls before it") {
  Opened opened(made_runs() / "mixed");
  const GivenNumbers sizes{1, 900, 3};
  const GivenTexts colours(3, "blue");
  opened.lines({given("size", sizes), given("colour", colours), given("code", GivenNumbers(3)),
                given("day", GivenNumbers(3, 19'800)), given("share", GivenNumbers(3, 50))},
               3);
  MixedRow row;
  for (const auto& [size, colour, warnings] : {std::tuple{3.5, "red", 0U},
                                               {1.0, "blue", 0U},
                                               {500.0, "blue", 1U},
                                               {2.0, "purple", 1U},
                                               {2.0, "Red", 0U},
                                               {4.0, "green", 0U},
                                               {5.0, "", 0U}}) {
    CAPTURE(size, colour);
    row.size[0] = size;
    row.colour[0] = colour;
    opened.warnings.clear();
    CHECK(
        opened.lines(row.columns, 1) ==
        printed_for("mixed", mixed_header + fmt::format("{},{},2,2024-03-05,40%\n", size, colour)));
    CHECK(opened.warnings.size() == warnings);
  }
}

TEST_CASE("many rows get a file's bits, as columns or as one array, on any number of threads") {
  constexpr std::int64_t rows = 4100;
  GivenNumbers values;
  std::string table = "size,price\n";
  for (std::int64_t row = 0; row < rows; ++row) {
    values.push_back(row == 4098 ? 777 : static_cast<double>(row * 37 % 101) / 8);
    values.push_back(static_cast<double>(900 + row % 71));
    table += fmt::format("{},{}\n", values[2 * row], values.back());
  }
  const std::string wanted = printed_for("wide", table);
  Opened opened(made_runs() / "wide", GENERATE(1, 3));
  const std::int64_t width = 2;
  CHECK((opened.lines({{nullptr, NETKILN_F64, values.data(), 1, &width}}, rows) == wanted));
  CHECK((opened.lines({{.name = "price", .type = NETKILN_F64, .values = &values[1], .stride = 2},
                       {.name = "size", .type = NETKILN_F64, .values = &values[0], .stride = 2}},
                      rows) == wanted));
  REQUIRE(opened.warnings.size() == 2);
  CHECK_THAT(opened.warnings[1], has_text("777 in row 4099,"));
}

TEST_CASE(
    "pictures come as bytes or numbers, with their channels last or first, also to an archive") {
  succeed(made_runs(), "netkiln pack pictures --out pictures.tar.gz");
  const Opened opened(made_runs() / "pictures.tar.gz");
  const std::string wanted = printed(made_runs(), "pictures --input pictures.idx");
  const std::string bytes = made_runs().read("pictures.idx").substr(20);
  const std::array<std::int64_t, 3> last{6, 6, 3};
  const std::array<std::int64_t, 3> first{3, 6, 6};
  GivenNumbers turned(bytes.size());
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    turned[at / 108 * 108 + at % 3 * 36 + at % 108 / 3] = static_cast<std::uint8_t>(bytes[at]);
  }
  // The weights are packed for this one row, and must serve for more.
  opened.lines({{"input", NETKILN_U8, bytes.data(), 3, last.data()}}, 1);
  CHECK(opened.lines({{"input", NETKILN_U8, bytes.data(), 3, last.data()}}, 8) == wanted);
  CHECK(opened.lines({{nullptr, NETKILN_F64, turned.data(), 3, first.data()}}, 8) == wanted);

  CHECK_THAT(opened.refusal({{nullptr, NETKILN_U8, bytes.data(), 2, last.data()}}),
             has_text("the shape 6×6, but the model takes 6×6×3"));
  CHECK_THAT(opened.refusal({{nullptr, NETKILN_U8, bytes.data(), 2, &last[1]}}, 6),
             has_text("one row"));
  turned[200] = NAN;
  CHECK_THAT(opened.refusal({{nullptr, NETKILN_F64, turned.data(), 3, first.data()}}, 8),
             has_text("rows:2: error: 'input' has a value that is NaN"));
}

TEST_CASE("prose may be empty, unknown or too long") {
  Opened opened(made_runs() / "prose");
  const GivenTexts remarks{"red and blue", nullptr, "grün 🙂", "red and red and red and red"};
  CHECK(opened.lines({given(nullptr, remarks)}, 4) ==
        printed_for("prose",
                    "remark,x\nred and blue,1\n,1\ngrün 🙂,1\nred and red and red and red,1\n"));
  REQUIRE(opened.warnings.size() == 1);
  CHECK_THAT(opened.warnings[0], has_text("cut off"));
  CHECK_THAT(opened.refusal({given("remark", GivenTexts{"gr\xFCn"})}), has_text("not UTF-8"));
  CHECK_THAT(opened.refusal({given("remark", GivenNumbers{1})}), has_text("must hold texts"));
}

TEST_CASE("padded sequences count up to their lengths") {
  const Scratch folder;
  folder.write(
      "cases.ts",
      "@problemName p\n@univariate false\n@equalLength false\n@classLabel true a b\n@data\n"
      "1,2,3:4,5,6:a\n7:8:b\n2,1:0,3:a\n");
  folder.write(
      "e.yaml",
      "dataset: {type: ts, path: cases.ts}\nloss: softmax_cross_entropy\noptimizer: adam\n"
      "model: {layers: [{type: gru, units: 4, output: last}, {type: dense, units: auto}]}\n"
      "training: {epochs: 1}\n");
  succeed(folder, "netkiln run e.yaml --out run");
  const Opened opened(folder / "run");
  const GivenNumbers steps{1, 4, 2, 5, 3, 6, 7, 8, 99, 99, INFINITY, 99, 2, 0, 1, 3, 99, 99};
  const std::array<std::int64_t, 2> shape{3, 2};
  std::array<std::int64_t, 3> lengths{3, 1, 2};
  const GivenColumns columns{
      {nullptr, NETKILN_F64, steps.data(), 2, shape.data(), 0, lengths.data()}};
  CHECK(opened.lines(columns, 3) == printed(folder, "run --input cases.ts"));
  lengths[2] = 4;
  CHECK_THAT(opened.refusal(columns, 3), has_text("rows:3: error") && has_text("from 1 to 3"));
}

TEST_CASE("a series gives one forecast, whatever the order of its rows") {
  const Scratch folder;
  std::string table = "day,level\n";
  for (int day = 1; day <= 28; ++day) {
    table += fmt::format("2024-02-{:02},{}\n", day, day * 5 % 7);
  }
  folder.write("all.csv", table);
  folder.write("last.csv", "day,level\n2024-03-01,1\n2024-03-02,4\n2024-03-03,2\n");
  folder.write(
      "e.yaml",
      "dataset: {type: series, path: all.csv, time: day, target: level, window: 3, steps: rows}\n"
      "model: {layers: [{type: dense, units: auto}]}\n"
      "loss: mse\noptimizer: adam\ntraining: {epochs: 1}\n");
  succeed(folder, "netkiln run e.yaml --out run");
  const Opened opened(folder / "run");
  REQUIRE(opened.inputs().size() == 2);
  const GivenTexts days{"2024-03-03", "2024-03-01", "2024-03-02"};
  const GivenNumbers levels{2, 1, 4};
  const GivenColumns columns{given(opened.inputs()[0].name, levels),
                             given(opened.inputs()[1].name, days)};
  CHECK("2024-03-04," + opened.lines(columns, 3, 1) == printed(folder, "run --input last.csv"));
  CHECK_THAT(opened.refusal(columns, 1), has_text("the given rows: error: the model needs 3 rows"));

  const GivenNumbers since_1970{19'785, 19'783, 19'784};
  const GivenColumns typed{columns[0], {"day", NETKILN_DAYS, since_1970.data()}};
  CHECK(table_text(netkiln_predict_table(opened.model, typed.data(), 2, 3, nullptr)) ==
        folder.netkiln("predict run --input last.csv").out);
}

TEST_CASE("a table of answers is what the command prints, for a file and for typed columns") {
  const Opened opened(made_runs() / "mixed");
  const std::filesystem::path file =
      made_runs().write("typed.csv",
                        "size,colour,code,day,share\n3,red,2,2024-03-05,40%\n"
                        ",blue,1,1970-01-11,5%\n");
  const std::string wanted = succeed(made_runs(), "netkiln predict mixed --input typed.csv").out;
  CHECK(table_text(netkiln_predict_file(opened.model, file.c_str(), nullptr)) == wanted);

  const std::array<std::int64_t, 4> wholes{3, 2, INT64_MIN, 1};
  const GivenTexts colours{"red", "blue"};
  const GivenNumbers days{19'787, 10};
  const GivenNumbers shares{40, 5};
  GivenColumns columns{{.name = "size", .type = NETKILN_I64, .values = wholes.data(), .stride = 2},
                       {.name = "code", .type = NETKILN_I64, .values = &wholes[1], .stride = 2},
                       {"day", NETKILN_DAYS, days.data()},
                       given("colour", colours),
                       given("share", shares)};
  int stop = 0;
  const netkiln_options options{.threads = -1, .stop = &stop};
  CHECK(table_text(netkiln_predict_table(opened.model, columns.data(), 5, 2, &options)) == wanted);
  stop = 1;
  CHECK(netkiln_predict_table(opened.model, columns.data(), 5, 2, &options) == nullptr);
  CHECK_THAT(netkiln_error(), has_text("stopped"));
  columns[4].type = NETKILN_DAYS;
  CHECK_THAT(opened.refusal(columns, 2), has_text("'share' must hold numbers, but has dates"));
}

TEST_CASE("wrong columns are refused with their place, and the model goes on") {
  const Opened opened(made_runs() / "mixed");
  const MixedRow row;
  const std::string wanted = opened.lines(row.columns, 1);
  const auto with_size = [&](const netkiln_column& size) {
    GivenColumns columns = row.columns;
    columns[0] = size;
    return opened.refusal(columns);
  };
  const std::int64_t two = 2;
  const std::array<std::int64_t, 3> huge{1 << 30, 1 << 30, 1 << 30};
  CHECK_THAT(with_size(given("mass", row.size)), has_text("there is no column 'size'"));
  CHECK_THAT(with_size(given("size", GivenTexts{"big"})),
             has_text("rows:1: error: column 'size' must hold numbers, but here it has 'big'"));
  CHECK_THAT(with_size(given("size", GivenNumbers{1e300})), has_text("too large for 32 bits"));
  CHECK_THAT(with_size({"size", NETKILN_F64, nullptr}), has_text("null pointer"));
  CHECK_THAT(with_size({"size", NETKILN_U8, &two, 1, &two}), has_text("has 2 values a row"));
  CHECK_THAT(with_size({"size", NETKILN_U8, &two, 3, huge.data()}), has_text("axis of length"));
  CHECK_THAT(with_size({"size", NETKILN_U8, &two, 1}), has_text("no such shape"));
  CHECK_THAT(with_size({.name = "size", .values = &two, .lengths = &two}), has_text("no sequence"));

  GivenColumns twice = row.columns;
  twice.push_back(twice[0]);
  CHECK_THAT(opened.refusal(twice), has_text("more than one column could be 'size'"));
  CHECK_THAT(opened.refusal({given(nullptr, row.size)}), has_text("each column by its name"));
  CHECK_THAT(opened.refusal(row.columns, 0), has_text("no rows"));
  CHECK_THAT(opened.refusal(row.columns, INT64_MAX), has_text("there is room for"));
  CHECK(opened.lines(row.columns, 1) == wanted);
}

TEST_CASE("what cannot be opened or asked for gives null and a message") {
  const auto failure = [](const void* result) {
    REQUIRE(result == nullptr);
    return std::string(netkiln_error());
  };
  const Scratch folder;
  CHECK(failure(netkiln_open((folder / "none").c_str(), nullptr)) + '\n' ==
        folder.netkiln("evaluate $PWD/none").err);
  failure(netkiln_open(folder.write("run.tar.gz", "no archive").c_str(), nullptr));
  succeed(folder, "cp -r '" + (made_runs() / "wide").string() + "' damaged");
  flip_bit(folder, "damaged/model.safetensors");
  CHECK_THAT(failure(netkiln_open((folder / "damaged").c_str(), nullptr)),
             has_text("model.safetensors"));
  CHECK_THAT(failure(netkiln_open(nullptr, nullptr)), has_text("'path' is a null pointer"));
  CHECK_THAT(failure(netkiln_predict(nullptr, nullptr, 0, 1)), has_text("'model'"));
  CHECK_THAT(failure(netkiln_numbers(nullptr, 0)), has_text("'answers'"));

  const Opened opened(made_runs() / "mixed");
  const MixedRow row;
  netkiln_answers* answers = netkiln_predict(opened.model, row.columns.data(), 5, 1);
  CHECK_THAT(failure(netkiln_numbers(answers, 2)), has_text("no output 2"));
  CHECK_THAT(failure(netkiln_classes(answers, 1)), has_text("no classes"));
  netkiln_free(answers);
}

}  // namespace
}  // namespace netkiln::test
