#include <netkiln/component.hpp>

#include "loader/workshop.hpp"

namespace netkiln::test {

TEST_CASE("a new plugin of every kind compiles without warnings, passes its check and trains") {
  const std::string kind = kind_name(GENERATE(from_range(all_kinds)));
  const Workshop folder;
  folder.must("netkiln plugin new my_thing --out new --kind " + kind);
  const Outcome check = folder.must("netkiln plugin check new/my_thing.cpp");
  CHECK_THAT(check.out, has_text(kind + " my_thing: ok"));
  CHECK_THAT(check.err, !has_text("warning"));

  folder.must("netkiln run new/my_thing.yaml --out run");
  const auto validation = folder.json("run/run.json")["metrics"]["validation"];
  if (kind == "dataset") {
    CHECK(validation["accuracy"] > 0.9);
  } else if (kind == "tokenizer") {
    CHECK(folder.json("run/run.json")["metrics"]["train"]["accuracy"] > 0.3);
    CHECK(folder.must("netkiln generate run --prompt '  ' --tokens 5 --trust-plugins").out.size() ==
          12);
  } else if (kind == "metric") {
    CHECK(validation["my_thing"] > 0.5);
  } else {
    // Predicting 0 everywhere would be wrong by 0.25 on average.
    CHECK(validation["mae"] < 0.15);
  }
  CHECK(exists(folder / "run/my_thing.log") == (kind == "logger"));
}

TEST_CASE("plugin new overwrites nothing, and refuses names that could not work") {
  const Workshop folder;
  folder.write("mine.yaml", "precious");
  CHECK_THAT(folder.refusal("netkiln plugin new mine"), has_text("mine.yaml already exists"));
  CHECK(folder.read("mine.yaml") == "precious");
  CHECK_FALSE(exists(folder / "mine.cpp"));

  for (const char* name : {"'a b'", "../up", "9lives", "a.cpp", "''"}) {
    CHECK_THAT(folder.refusal(std::string("netkiln plugin new ") + name), has_text("cannot name"));
  }
  CHECK_THAT(folder.refusal("netkiln plugin new relu"), has_text("is built in"));
  CHECK_THAT(folder.refusal("netkiln plugin new a --kind optimiser"), has_text("'optimizer'"));
  CHECK_THAT(folder.refusal("netkiln plugin new a --out mine.yaml"), has_text("cannot make"));
}

}  // namespace netkiln::test
