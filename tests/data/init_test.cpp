#include <fmt/format.h>

#include "prepared.hpp"
#include "support/catch.hpp"
#include "support/scratch.hpp"

using namespace netkiln::test;

namespace {

/// The experiment that `init` writes, once `check` has accepted it.
std::string initialized(const Scratch& scratch, const std::string& arguments) {
  const Outcome outcome =
      scratch.netkiln("init " + arguments + " --out e/e.yaml && netkiln check e/e.yaml");
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
  return scratch.read("e/e.yaml");
}

std::string initialized_table(const std::string& table, const std::string& arguments = "") {
  const Scratch scratch;
  scratch.write("t.csv", table);
  return initialized(scratch, "t.csv --target last " + arguments);
}

}  // namespace

TEST_CASE("init leaves out names and ids, and says so") {
  const std::string text =
      initialized_table(rows_of("PatientID,name,store_id,income,town,y\n", [](int i) {
        return fmt::format("{},n{},{},{},t{},{}", i / 3, i % 100, i % 4, 1000 + i * 7919 % 9973,
                           i % 3, i % 2);
      }));
  CHECK_THAT(text, has_text("path: ../t.csv") && has_text("id: PatientID  #") &&
                       has_text("ignore: [name]  # left out") &&
                       has_text("categorical: [store_id, town]") && !has_text("income"));
}

TEST_CASE("init leaves out the notes beside a table, but no rare column that has a name") {
  const auto row = [](int i) {
    return fmt::format("{},{},{},,{}", noise(i), i == 3 ? "1" : "", i % 2, i == 3 ? "0.5" : "");
  };
  const Scratch scratch;
  scratch.write("t.csv", rows_of("x,rare,y,,\n", row));
  CHECK_THAT(initialized(scratch, "t.csv --target y"), has_text("ignore: [column_4, column_5]"));
}

TEST_CASE("init tells classes from a quantity") {
  const auto text_for = [](const std::function<int(int)>& target,
                           const std::string& arguments = "") {
    return initialized_table(
        rows_of("x,y\n", [&](int i) { return fmt::format("{}.5,{}", i, target(i)); }), arguments);
  };
  CHECK_THAT(text_for([](int i) { return 2 + i % 2 * 2; }), has_text("loss: softmax"));
  CHECK_THAT(text_for([](int i) { return i % 20; }), has_text("loss: softmax"));
  CHECK_THAT(text_for([](int i) { return i * i / 500; }), has_text("loss: mse"));
  CHECK_THAT(text_for([](int i) { return i % 5; }, "--task numbers"), has_text("loss: mse"));
}

TEST_CASE("init holds out the latest of rows that are in order of date") {
  const auto text_for = [](const std::function<int(int)>& year) {
    return initialized_table(rows_of(
        "day,x,y\n", [&](int i) { return fmt::format("{}-03-01,{},{}", year(i), i % 7, i % 2); }));
  };
  CHECK_THAT(text_for([](int i) { return 1900 + i; }),
             has_text("by: day\n  method: last  # the rows are in order of date"));
  CHECK_THAT(text_for([](int i) { return 2020 - i; }), has_text("by: day\n  method: last"));
  CHECK_THAT(text_for([](int i) { return 1900 + i * 37 % 50 + i * i % 7; }),
             !has_text("method") && has_text("the split is random") && has_text("split.by=day"));
}

TEST_CASE("init keeps the user's settings, and any name stays text") {
  const std::string text =
      initialized_table(rows_of("\"a: #\n[\";K\xF6ln;null\n",
                                [](int i) { return fmt::format("t{};{},5;{}", i % 3, i, i % 2); }),
                        "dataset.encoding=latin1");
  CHECK_THAT(text, has_text("encoding: latin1") && has_text("decimal: comma"));
}

TEST_CASE("init maps the labels that a test file spells otherwise") {
  const Scratch scratch;
  scratch.write(
      "a", rows_of("", [](int i) { return fmt::format("0.{}, {}", i, i % 2 == 0 ? "no" : ">5"); }));
  scratch.write("b", "|title\n1.5, no.\n2.5, >5.\n");
  CHECK_THAT(
      initialized(scratch, "a --target 2 --test b"),
      has_text("labels: {") && has_text("spells labels differently") && !has_text("  test:"));
}

TEST_CASE("init takes pictures and arrays without a target") {
  const Scratch pictures;
  REQUIRE(pictures
              .shell("mkdir -p p/a p/b && cp \"$SOURCE\"/tests/formats/fixtures/*.png p/a && cp "
                     "\"$SOURCE\"/tests/formats/fixtures/*.jpg p/b")
              .status == 0);
  CHECK_THAT(initialized(pictures, "p"), has_text("size: [12, 20]") && has_text("conv2d"));
  CHECK_THAT(initialized(Scratch(), "\"$SOURCE\"/tests/formats/fixtures/stored.npz"),
             has_text("scale: 0.04") && has_text("loss: softmax"));
}

TEST_CASE("init never overwrites a file, and writes none for bad input") {
  const Scratch scratch;
  scratch.write("t.csv", "x,y\n1,a\n2,b\n");
  CHECK(scratch.netkiln("init t.csv --target y --out t.csv").status == 2);
  CHECK(scratch.read("t.csv") == "x,y\n1,a\n2,b\n");
  for (const std::string arguments :
       {"", "--target z", "--target y", "--target y dataset.nope=1"}) {
    CHECK(scratch.netkiln("init t.csv --out e.yaml " + arguments).status == 2);
  }
  CHECK_FALSE(std::filesystem::exists(scratch / "e.yaml"));
}

TEST_CASE("init splits by date when rows follow it nearly, by month, or within each group") {
  const auto day = [](int i) { return fmt::format("{}-03-01", 1900 + i); };
  const auto text_for = [](const std::function<std::string(int)>& start) {
    return initialized_table(
        rows_of("store,day,y\n", [&](int i) { return fmt::format("{},{}", start(i), noise(i)); }));
  };
  const auto by_day = has_text("by: day\n  method: last");
  CHECK_THAT(text_for([&](int i) { return "a," + day(i == 50 ? 51 : (i == 51 ? 50 : i)); }),
             by_day && has_text("nearly"));
  CHECK_THAT(text_for([&](int i) { return "a," + day(i / 4 * 4 + 3 - i * 3 % 4); }), by_day);
  CHECK_THAT(text_for([&](int i) { return fmt::format("s{},{}", i / 60, day(i % 60)); }),
             by_day && has_text("within each 'store'"));
  CHECK_THAT(
      text_for([&](int i) { return fmt::format("s{},{}", i / 3, day(i / 3 * 17 % 40 + i % 3)); }),
      by_day);
  CHECK_THAT(text_for([](int i) { return fmt::format("a,{}-{:02}", 1990 + i / 12, i % 12 + 1); }),
             by_day);
}

TEST_CASE("under a split by date, init learns from an id that repeats") {
  const std::string text = initialized_table(rows_of("customer_id,day,y\n", [](int i) {
    return fmt::format("c{},{}-03-01,{}", i * 7 % 20, 1900 + i / 2, noise(i));
  }));
  CHECK_THAT(text, has_text("embed: [customer_id]") && !has_text("  id:") && has_text("by: day"));
}

TEST_CASE("init embeds crossed ids and those of things, and groups by any other") {
  const auto text_for = [](const std::string& names, const std::function<int(int)>& second,
                           int rows_alike = 1) {
    return initialized_table(rows_of(
        names + ",x,y\n",
        [&](int i) {
          return fmt::format("{},{},{},{}", i / 12, second(i), noise(i, 1), noise(i / rows_alike));
        },
        600));
  };
  const auto crossed = [](int i) { return i * 7 % 150; };
  CHECK_THAT(text_for("userId,movieId", crossed), has_text("embed: [userId, movieId]") &&
                                                      !has_text("  id:") &&
                                                      has_text("split.group=userId"));
  CHECK_THAT(text_for("user,film", [](int i) { return i * 7 % 30; }),
             has_text("embed: [user, film]"));
  CHECK_THAT(text_for("patient,visit_id", [](int i) { return i / 4; }),
             has_text("id: patient") && has_text("ignore: [visit_id]") && !has_text("embed:"));
  CHECK_THAT(text_for("patient,age", crossed), has_text("id: patient") && !has_text("embed:"));
  // Each patient has one target.
  CHECK_THAT(text_for("patient,drug_id", crossed, 12),
             has_text("id: patient") && !has_text("embed:"));
  CHECK_THAT(text_for("dose,store_id", crossed),
             has_text("embed: [store_id]") && !has_text("  id:"));
}

TEST_CASE("init embeds the categories that would be cut or dropped") {
  const auto text_for = [](const std::function<int(int)>& value) {
    return initialized_table(rows_of(
        "x,kind,y\n",
        [&](int i) { return fmt::format("{},k{},{}", noise(i), value(i), noise(i, 1)); }, 600));
  };
  CHECK_THAT(text_for([](int i) { return i % 100; }), has_text("categorical: [kind]"));
  CHECK_THAT(text_for([](int i) { return i % 101; }), has_text("embed: [kind]"));
  CHECK_THAT(text_for([](int i) { return i % 3 == 0 ? i % 12 : i; }), has_text("embed: [kind]"));
  CHECK_THAT(text_for([](int i) { return i % 500; }), has_text("ignore: [kind]"));
}

TEST_CASE("init warns of the columns that give the target away, and of no other") {
  const auto warning_for = [](const std::function<std::string(int)>& cells) {
    const Scratch scratch;
    scratch.write("t.csv", rows_of("a,b,y\n", cells, 300));
    const Outcome outcome = scratch.netkiln("init t.csv --target y");
    REQUIRE(outcome.status == 0);
    return outcome.err;
  };
  // The file is sorted by its class.
  const auto with_class = [&](const std::function<std::string(int)>& a) {
    return warning_for(
        [&](int i) { return fmt::format("{},{},{}", a(i), noise(i), i < 60 ? "gone" : "here"); });
  };
  const auto warns = has_text("warning: column 'a' gives the target 'y' away");
  CHECK_THAT(with_class([](int i) { return i < 60 ? "closed" : (i % 2 == 0 ? "new" : "old"); }),
             warns);
  CHECK_THAT(with_class([](int i) { return i < 60 ? std::to_string(noise(i, 1)) : "NA"; }), warns);
  CHECK_THAT(with_class([](int i) { return std::to_string(noise(i, 1) + (i < 60 ? 9 : 0)); }),
             warns);
  CHECK_THAT(with_class([](int i) { return std::to_string(noise(i, 1) + (i < 60 ? 3 : 0)); }),
             !warns);
  CHECK_THAT(with_class([](int i) { return std::to_string(i % 4); }), !warns);
  const auto with_number = [&](double blur) {
    return warning_for([&](int i) {
      return fmt::format("{},{},{}", std::exp(3 * (noise(i, 1) + blur * noise(i, 2))), noise(i),
                         noise(i, 1));
    });
  };
  CHECK_THAT(with_number(0.01), warns);
  CHECK_THAT(with_number(0.3), !warns);
  const auto copied = [](int i) {
    return fmt::format("{},{},{}", noise(i / 3), noise(i / 3, 1), noise(i / 3, 2));
  };
  CHECK_THAT(warning_for(copied), !has_text("away"));
}

TEST_CASE("init says what it assumes of a column that groups the rows") {
  const auto text_for = [](const std::string& name) {
    return initialized_table(rows_of(name + ",x,y\n", [](int i) {
      return fmt::format("s{},{},{}", i / 4, noise(i), noise(i / 4, 1) > 0 ? "p" : "q");
    }));
  };
  CHECK_THAT(text_for("speaker"), has_text("id: speaker") &&
                                      has_text("other values of 'speaker'") &&
                                      has_text("split.group"));
  CHECK_THAT(text_for("farm"), has_text("same values of 'farm'") && has_text("split.group=farm"));
}

TEST_CASE("init takes a number that decides the target for a group only if it is no reading") {
  const auto text_for = [](const std::function<double(int)>& target) {
    return initialized_table(rows_of(
        "level,x,y\n",
        [&](int i) { return fmt::format("{},{},{}", i * 7 % 60, noise(i), target(i * 7 % 60)); },
        600));
  };
  CHECK_THAT(text_for([](int level) { return 0.3 * level * level; }), !has_text("assumes"));
  CHECK_THAT(text_for([](int level) { return level > 20 ? 1 : 0; }), !has_text("assumes"));
  CHECK_THAT(text_for([](int level) { return noise(level, 1); }), has_text("split.group=level"));
}

TEST_CASE("init keeps a column that counts up or tells the time, unless it is named as a count") {
  const auto text_for = [](const std::string& name, const std::function<std::string(int)>& value) {
    return initialized_table(rows_of(name + ",x,y\n", [&](int i) {
      return fmt::format("{},{},{}", value(i), noise(i), i / 60);
    }));
  };
  const auto count = [](int i) { return std::to_string(i + 1); };
  const auto left_out = Catch::Matchers::Matches("[^]*(  id|ignore):[^]*");
  CHECK_THAT(text_for("dose", count), !left_out);
  CHECK_THAT(text_for("dose", count), has_text("'dose' is learned from"));
  CHECK_THAT(text_for("time", [](int i) { return fmt::format("{}:{:02}", i / 5, i * 7 % 60); }),
             !left_out);
  CHECK_THAT(text_for("Obs", count), has_text("id: Obs"));
}

TEST_CASE("init points out a far-off value that repeats") {
  const auto text_for = [](const std::string& odd) {
    return initialized_table(rows_of("x,y\n", [&](int i) {
      return fmt::format("{},{}", i % 9 == 0 ? odd : fmt::format("{}", 10 + noise(i)), i % 2);
    }));
  };
  CHECK_THAT(text_for("-200"),
             has_text("'x' has -200 in 14 rows") && has_text("dataset.missing=-200"));
  CHECK_THAT(text_for("10"), !has_text("dataset.missing"));
}

TEST_CASE("init refuses the classes that run would refuse, in a table of any size") {
  const Scratch scratch;
  scratch.write("t.csv",
                rows_of(
                    "x,y\n", [](int i) { return fmt::format("{},{}.5", i, i % 40); }, 2000));
  const Outcome outcome = scratch.netkiln("init t.csv --target y --task classes");
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.err, has_text("40 different values"));
}

TEST_CASE("init gives each of several targets a head of its own kind") {
  const Scratch scratch;
  scratch.write("t.csv", rows_of("x,sales,left.us\n", [](int i) {
                  return fmt::format("{},{},{}", noise(i), noise(i, 1), i % 3 == 0 ? "yes" : "no");
                }));
  CHECK_THAT(initialized(scratch, "t.csv --target sales --target left.us"),
             has_text("  sales:\n    output: output_1") && has_text("loss: mse") &&
                 has_text("  left_us:\n") && has_text("target: left.us") &&
                 has_text("loss: softmax"));
  CHECK_THAT(scratch.netkiln("init t.csv --target sales --target sales").err,
             has_text("'sales' is given twice"));
  CHECK_THROWS_WITH(
      prepared("dataset: {type: csv, path: t.csv, target: [sales, left.us]}\n" + as_classes,
               scratch.path()),
      has_text("under 'heads'"));
}

TEST_CASE("init says what to change when named arrays give it no model") {
  const Scratch scratch;
  const std::string init =
      "init \"$SOURCE\"/tests/parity/fixtures/data/two_images.npz --target flag ";
  CHECK_THAT(scratch.netkiln(init).err, has_text("add dataset.inputs=["));
  CHECK_THAT(scratch.netkiln(init + "'dataset.inputs=[a, flag]'").err,
             has_text("take it out of one list"));
  const Outcome pixels = scratch.netkiln(init + "--target mask 'dataset.inputs=[a, b]'");
  CHECK(pixels.status == 2);
  CHECK_THAT(pixels.err, has_text("'mask'") && has_text("list only the image"));
}

TEST_CASE("init finds time in the parts of a date, in a clock and in a number that is named so") {
  const auto text_for = [](const std::string& names, const std::function<std::string(int)>& cells) {
    return initialized_table(rows_of(names + ",x,y\n", [&](int i) {
      return fmt::format("{},{},{}", cells(i), noise(i), noise(i, 1));
    }));
  };
  CHECK_THAT(text_for("Day,Month,Year",
                      [](int i) { return fmt::format("{},{},2020", 1 + i % 28, 1 + i / 28); }),
             has_text("by: [Year, Month, Day]"));
  CHECK_THAT(text_for("clock", [](int i) { return fmt::format("{}:{:02}", 8 + i / 60, i % 60); }),
             has_text("by: clock"));
  CHECK_THAT(text_for("time_s", [](int i) { return std::to_string(i * 0.5); }),
             has_text("by: time_s"));
  CHECK_THAT(text_for("time_s", [](int i) { return std::to_string(noise(i, 2)); }),
             !has_text("by:"));
  CHECK_THAT(text_for("date", [](int i) { return fmt::format("day {} of the reign", i); }),
             has_text("split.method=last"));
}

TEST_CASE("init reads sentences as free text, and long labels as categories") {
  const std::string text = initialized_table(rows_of("body,degree,full name,x,y\n", [](int i) {
    return fmt::format(
        "the parcel came {} days late,a degree of level {} or higher,Dr Ann B{},{},{}", i % 30,
        i % 4, i, i % 7, i % 2);
  }));
  CHECK_THAT(text, has_text("text: [body]") && has_text("categorical: [degree]") &&
                       has_text("ignore: [full name]") && has_text("inputs: [numbers, text_1]"));
  CHECK_THAT(initialized_table(rows_of(
                 "说明,y\n", [](int i) { return fmt::format("这个包裹晚到了{}天,{}", i, i % 2); })),
             has_text("token_bag") && !has_text("concat"));
}

TEST_CASE("init writes a forecaster for the columns, the season and the drift that it finds") {
  const auto text_for = [](const std::function<double(int)>& value) {
    return initialized_table(rows_of("No,year,month,y\n",
                                     [&](int i) {
                                       return fmt::format("{},{},{},{}", i, 2000 + i / 12,
                                                          i % 12 + 1, value(i));
                                     }),
                             "--task forecast --horizon 3");
  };
  CHECK_THAT(text_for([](int i) { return i + noise(i); }),
             has_text("time: [year, month]") && has_text("ignore: [") && has_text("horizon: 3") &&
                 has_text("cut: own_end"));
  const Scratch scratch;
  scratch.write("t.csv", "t,y\n1,5\n");
  CHECK_THAT(scratch.netkiln("init t.csv --target y --task forecast --horizon 9").err,
             has_text("no series has two values"));
  CHECK_THAT(scratch.netkiln("init t.csv --target y --horizon 2").err, has_text("--task forecast"));
}

TEST_CASE("init names the task that a text or a lone series lacks") {
  const Scratch scratch;
  scratch.write("t.txt",
                "First Citizen:\nBefore we proceed, hear me speak.\n\nAll:\nSpeak, speak.\n");
  CHECK_THAT(scratch.netkiln("init t.txt").err, has_text("--task language"));
  const auto line = [](int i) { return fmt::format("{}-03-01,{}", 1900 + i, noise(i)); };
  CHECK_THAT(initialized_table(rows_of("day,y\n", line, 100)), has_text("--task forecast"));
}

TEST_CASE("init writes a model for a text, tagged sentences and a .ts file") {
  const auto [name, line, arguments,
              layer] = GENERATE(table<std::string, std::string, std::string, std::string>({
      {"t.txt", "Line {} of a text.", "--task language", "causal: true"},
      {"t.conll", "the DET\nw{} NOUN\n", "", "lstm"},
      {"t.conll", "in O\nw{} B-LOC\n", "", "{metric: entity_f1, patience: 12, warmup: 300 steps}"},
      {"t.txt", "the DET\nw{} NOUN\n", "--task tags", "lstm"},
      {"t.ts", "1,2,{0}:{0}.5", "", "loss: mse"},
  }));
  const Scratch scratch;
  scratch.write(
      name, rows_of(name == "t.ts" ? "@targetLabel true\n@data\n" : "",
                    [&pattern = line](int i) { return fmt::format(fmt::runtime(pattern), i); }));
  CHECK_THAT(initialized(scratch, name + " " + arguments), has_text(layer));
}
