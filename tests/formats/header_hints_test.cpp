#include <netkiln/formats.hpp>

#include "support/catch.hpp"
#include "support/runs.hpp"
#include "support/scratch.hpp"

namespace netkiln::test {
namespace {

RawRows rows_with_target_y(const std::string& text) {
  const Scratch scratch;
  return read_tables(scratch.write("t", text), "", {.target = {"y"}}, {}).train;
}

TEST_CASE("the target's name shows the header of a table of texts") {
  const std::string title = GENERATE("Survey,\nExported,2024-01-05\n,\n", "Input,Output\n");
  const RawRows rows = rows_with_target_y(title + "review,y\ngood,pos\nbad,neg\nfine,pos\n");
  CHECK(rows.file_columns == std::vector<std::string>{"review", "y"});
  CHECK(rows.count == 3);
}

TEST_CASE("units with digits are skipped, or else refused with the line to skip") {
  const std::string rows = "1,2.5,3\n4,5.5,7\n2,1.5,9\n8,0.5,1\n";
  CHECK(rows_with_target_y("a,b,y\n[1],[m2],[10^3 t]\n" + rows).count == 4);
  CHECK_THROWS_WITH(rows_with_target_y("a,b,y\n1000,EUR/kg,%\n" + rows), has_text("skip_rows=2"));
}

TEST_CASE("init says when a target may be lists of labels that it does not divide") {
  const auto said_of = [](const std::vector<std::string>& cells) {
    std::string text = "x,y\n";
    for (std::size_t row = 0; row < 80; ++row) {
      text += std::to_string(row * 37 % 11) + ",\"" + cells[row % cells.size()] + "\"\n";
    }
    const Scratch scratch;
    scratch.write("t.csv", text);
    return succeed(scratch, "netkiln init t.csv --target y").err;
  };
  CHECK_THAT(said_of({"1", "2", "3", "3,1", "1,2"}), has_text("dataset.categorical=y"));
  CHECK_THAT(said_of({"1", "2", "3", "3,5", "1,2"}), !has_text("dataset.categorical=y"));
  CHECK_THAT(said_of({"a", "b", "c", "a;b", "b;c", "c/a", "b/a", "c,b", "a,c"}),
             has_text("one mark"));
}

}  // namespace
}  // namespace netkiln::test
