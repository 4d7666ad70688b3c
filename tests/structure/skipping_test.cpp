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

TEST_CASE("sample that skips within an assertion", "[.sample]") {
  CHECK(exists(real_data("absent")));
}

TEST_CASE("sample that fails before it skips", "[.failing]") {
  CHECK(program().empty());
  skip("too late");
}

TEST_CASE("sample that throws", "[.failing]") { throw std::runtime_error("unexpected"); }

TEST_CASE("sample that passes", "[.sample]") { CHECK(std::filesystem::exists(program())); }

TEST_CASE("a test that cannot run is named, and is not counted as passed") {
  const Scratch scratch;
  const std::string self = (build_folder() / "bin/test_structure").string();
  const Outcome both = scratch.shell(self + " [sample]");
  CHECK(both.status == 0);
  CHECK_THAT(both.out, has_text("skipped: sample that lacks its data (there is no absent") &&
                           has_text("\n1 passed, 0 failed, 2 skipped\n"));
  CHECK(scratch.shell(self + " 'sample that lacks*'").status == 77);
  const Outcome failing = scratch.shell(self + " [failing]");
  CHECK(failing.status == 1);
  CHECK_THAT(failing.out, has_text("\n0 passed, 2 failed, 0 skipped\n"));
}

}  // namespace
}  // namespace netkiln::test
