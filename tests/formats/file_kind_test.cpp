#include "formats/file_kind.hpp"

#include <netkiln/formats.hpp>

#include "support/catch.hpp"
#include "support/scratch.hpp"

using namespace netkiln;
using namespace netkiln::test;
using namespace std::string_literals;

TEST_CASE("a known format that is not read is named") {
  const Scratch scratch;
  for (const auto& [start, name] : Entries<std::string>{
           {"PAR1\x15\4\x15", "Parquet"},
           {"ARROW1\0\0"s, "Feather"},
           {"\x89HDF\r\n\x1A\n", "HDF5"},
           {"SQLite format 3\0"s, "SQLite"},
           {"\xD0\xCF\x11\xE0\xA1\xB1", "Excel (xls)"},
           {"\x80\4\x95", "Python pickle"},
           {"X\n\0\0\0\3"s, "R data"},
           {"\x28\xB5\x2F\xFD\4", "zstd"},
           {"GIF89a\1\0"s, "GIF"},
           {"%PDF-1.7\n", "PDF"},
           {"\xEF\xBB\xBF[\n  [1, 2],\n  [3, 4]\n]", "JSON"},
           {"version https://git-lfs.github.com/spec/v1\n", "a Git LFS pointer"}}) {
    const std::string path = scratch.write("data.csv", start);
    const auto names_it = has_text("data.csv: error: the file's format is " + name);
    CHECK_THROWS_WITH(require_text_table(path), names_it);
    CHECK_THROWS_WITH(read_tables(path, "", {.target = {"last"}}, {}), names_it);
  }
}

TEST_CASE("a table may start with the letters of a signature") {
  for (const std::string name :
       {"PAR1", "BMI", "ORCID", "GIF89a", "P5 ", "[[a]]", "{x}", "MATLAB 5"}) {
    CHECK(format_of(name + ",y\n1,2\n") == nullptr);
  }
}
