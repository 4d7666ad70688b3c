#include <fmt/format.h>

#include "trained_run.hpp"

using namespace netkiln::test;

TEST_CASE("a far value gets a warning with its column and rows, and counts as one at the bound") {
  const TrainedRun run;
  run.write("t.csv", "year,y\n2007,1\n2008,2\n2009,3\n");
  run.train("dataset: {type: csv, path: t.csv, target: y}\nloss: mse");
  run.write("new.csv", "year\n2010\n2024\n1800\n");
  const Outcome outcome = run.netkiln("predict run --input new.csv");
  const Cells cells = csv_column(outcome.out, 0);
  CHECK(std::stod(cells.at(1)) == Approx(4).margin(0.01));
  CHECK(cells.at(2) == cells.at(1));
  CHECK(std::stod(cells.at(3)) == Approx(0).margin(0.01));
  CHECK_THAT(outcome.err, has_text("column 'year' has 2024, 1800 in rows 2, 3"));
  CHECK_THAT(run.netkiln("predict run --feed year=2024").err,
             has_text("column 'year' has 2024 in row 1"));
}

TEST_CASE("a new file may fill an empty column, spell truth otherwise, and have its own encoding") {
  const TrainedRun run;
  run.write("t.csv",
            "note,paid,member,town,y\n,true,1,K\xF6ln,1\n,false,0,Ulm,2\n,true,0,Ulm,4\n,false,1,"
            "Ulm,8\n");
  run.train("dataset: {type: csv, path: t.csv, target: y, encoding: windows-1252}\nloss: mse");
  run.write("new.csv", "note,paid,member,town\n,true,1,K\xF6ln\n,false,0,Ulm\n");
  const std::string expected = run.output("predict run --input new.csv");
  run.write("new.csv", GENERATE("note,paid,member,town\nhello,1,TRUE,Köln\n7,0,no,Ulm\n",
                                "note,paid,member,town\n,Yes,y,Köln\n,N,False,Ulm\n"));
  const Outcome outcome = run.netkiln("predict run --input new.csv");
  CHECK(outcome.out == expected);
  CHECK(outcome.err.empty());
}

TEST_CASE("a new file's units and two-digit years must mean what training's did") {
  const TrainedRun run;
  run.write(
      "t.csv",
      "share,size,born,y\n10%,5 kg,1940-01-13,1\n90%,7 kg,1990-01-13,2\n50%,6 kg,1960-01-13,4\n");
  run.train("dataset: {type: csv, path: t.csv, target: y}\nloss: mse");
  CHECK(run.output("predict run --feed share=20 size=6 born=13/1/45") ==
        run.output("predict run --feed share=20% 'size=6 KG' born=1945-01-13"));
  CHECK_THAT(run.refusal("predict run --feed share=0.2 size=6 born=NA"),
             has_text("plain fractions") && has_text("'%'"));
  CHECK_THAT(run.refusal("predict run --feed share=20 'size=6 lb' born=NA"),
             has_text("'lb'") && has_text("'kg'"));
}

TEST_CASE("predict reads standard input, and a long file in pieces") {
  const TrainedRun run;
  run.write("t.csv", "id,x,t,y\na,1,p,1\nb,2,q,2\nc,3,p,5\n");
  run.train("dataset: {type: csv, path: t.csv, target: y, id: id}\nloss: mse");
  const Cells few = csv_column(run.output("predict run --input - < t.csv"), 1);
  constexpr int rows = 100'000;
  run.write("long.csv", rows_of(
                            "id,x,t\n",
                            [](int i) {
                              return fmt::format("r{},{},{}", i, 1 + i % 2, i % 2 == 0 ? "p" : "q");
                            },
                            rows) +
                            "last,99,p\n");
  const Outcome outcome = run.netkiln("predict run --input long.csv");
  const Cells many = csv_column(outcome.out, 1);
  REQUIRE(many.size() == rows + 2);
  CHECK(std::stod(many[rows]) == Approx(std::stod(few.at(2))));
  CHECK(csv_column(outcome.out, 0)[rows] == "r99999");
  CHECK_THAT(outcome.err, has_text("in row 100001"));
}

TEST_CASE("--out writes the format of its name, and replaces nothing but earlier answers") {
  const TrainedRun run;
  run.write("t.csv", "x,y\n1,a\n2,b\n");
  run.train("dataset: {type: csv, path: t.csv, target: y}\nloss: softmax_cross_entropy");
  for (const char* own :
       {"prediction,actual,notes\na,b,c\n", "actual,prediction\na,b\n", "loss\n1\n"}) {
    run.write("mine.csv", own);
    CHECK_THAT(run.refusal("predict run --input t.csv --out mine.csv"), has_text("exists"));
    CHECK(run.read("mine.csv") == own);
  }
  run.output(
      "predict run --input t.csv --out p.npy && netkiln predict run --input t.csv --out p.npy");
  CHECK_THAT(run.read("p.npy").substr(1, 80), has_text("NUMPY") && has_text("'shape': (2, 2)"));
  CHECK(run.read("p.npy").size() == 256 + 4 * sizeof(float));
  REQUIRE(run.shell("cp \"$SOURCE\"/tests/formats/fixtures/words.npy .").status == 0);
  CHECK_THAT(run.refusal("predict run --input t.csv --out words.npy"), has_text("exists"));
  CHECK_THAT(run.refusal("predict run --input t.csv --out p.png"), has_text("not images"));
  CHECK_THAT(run.refusal("predict run --input t.csv --out p.xlsx"), has_text(".csv, .npy or .png"));
}
