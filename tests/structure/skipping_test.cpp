#include "support/catch.hpp"
#include "support/paths.hpp"
#include "support/scratch.hpp"

namespace netkiln::test {
namespace {

// The dot hides these from an ordinary run.
TEST_CASE("sample that lacks its data", "[.sample]") {
  real_data("absent");
  FAIL("it went on");
}

TEST_CASE("sample that passes", "[.sample]") { CHECK(std::filesystem::exists(program())); }

TEST_CASE("a test that cannot run is named, and is not counted as passed") {
  const Scratch scratch;
  const std::string self = (build_folder() / "bin/test_structure").string();
  const Outcome both = scratch.shell(self + " [sample]");
  CHECK(both.status == 0);
  CHECK_THAT(both.out, has_text("skipped: sample that lacks its data (there is no absent") &&
                           has_text("\n1 passed, 0 failed, 1 skipped\n"));
  CHECK(scratch.shell(self + " 'sample that lacks*'").status == 77);
}

}  // namespace
}  // namespace netkiln::test
