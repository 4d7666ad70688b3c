#include <fmt/format.h>

#include "loader/workshop.hpp"
#include "support/tables.hpp"

namespace netkiln::test {

TEST_CASE("a plugin alone adds a data format that init, predict and evaluate then know") {
  const Workshop folder;
  folder.write("rows.svm", rows_of("", [](int i) {
                 return fmt::format("{} {}:{}", i % 2 == 0 ? "even" : "odd", 1 + i % 2,
                                    5 + noise(i));
               }));
  folder.write("new.svm", "odd 2:5\neven 1:4.5\n");
  folder.must("netkiln init rows.svm --plugin svmlight.cpp --out rows.yaml");
  CHECK_THAT(folder.read("rows.yaml"), has_text("type: svmlight"));
  folder.must("netkiln run rows.yaml training.epochs=10 --out run && rm svmlight.cpp");

  const std::string answers = folder.must("netkiln predict run --input new.svm").out;
  CHECK(answers.starts_with("prediction,p_even,p_odd\nodd,"));
  CHECK_THAT(answers, has_text("\neven,"));
  CHECK(nlohmann::json::parse(folder.must("netkiln evaluate run --input new.svm --json").out)
            .at("accuracy") == 1);
  // The model is not tied to the format.
  folder.write("new.csv", "0,5,0\n4.5,0,0\n");
  CHECK(folder.must("netkiln predict run --input new.csv").out == answers);
}

}  // namespace netkiln::test
