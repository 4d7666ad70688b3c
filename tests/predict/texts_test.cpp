#include <fmt/format.h>

#include <array>

#include "trained_run.hpp"

using namespace netkiln::test;

namespace {

constexpr std::array topics{"billing", "delivery", "account"};

int one_of(int count, int row, int salt) {
  return static_cast<int>(std::abs(netkiln::Random(salt, "words").normal(row)) * 1e6) % count;
}

/// Words that say nothing, drawn from so many.
std::string filler(int row, int words, int different = 20) {
  std::string text;
  for (int i = 0; i < words; ++i) {
    const int word = one_of(different, row, i + 10);
    text += fmt::format("{:c}{:c}{:c} ", 'a' + word % 26, 'a' + word / 26 % 26, 'a' + word / 676);
  }
  return text;
}

std::string keyword(int topic, int row) {
  constexpr std::array words{"invoice", "refund", "parcel", "courier", "password", "profile"};
  return words.at(2 * topic + one_of(2, row, 1));
}

nlohmann::json untouched(const TrainedRun& run, const std::string& arguments) {
  run.output("init " + arguments + " --out e.yaml");
  run.output("run e.yaml --out run --quiet");
  return run.info()["metrics"]["test"];
}

}  // namespace

TEST_CASE("init learns a long text that tells only at its end") {
  const TrainedRun run;
  run.write("t.csv", rows_of(
                         "text,topic\n",
                         [](int i) {
                           return filler(i, 300, 1500) + keyword(i % 3, i) + ',' + topics.at(i % 3);
                         },
                         400));
  CHECK(untouched(run, "t.csv --target topic")["accuracy"] > 0.95);
}

TEST_CASE("init learns from short descriptions, and leaves out numbered orders") {
  const TrainedRun run;
  run.write("t.csv", rows_of(
                         "description,order,amount,topic\n",
                         [](int i) {
                           return fmt::format("{} {},Order {},{},{}", keyword(i % 3, i),
                                              10'000 + one_of(80'000, i, 2), 7 * i, noise(i),
                                              topics.at(i % 3));
                         },
                         200));
  CHECK(untouched(run, "t.csv --target topic")["accuracy"] > 0.95);
  CHECK_THAT(run.read("e.yaml"), has_text("text: [description]") && has_text("ignore: [order]"));
}

TEST_CASE("init leaves short descriptions out of a short, wide table") {
  const TrainedRun run;
  const auto row = [](int i) {
    return fmt::format("{} {},{},{},{},{},{}", keyword(i % 3, i), 10'000 + one_of(80'000, i, 2),
                       noise(i), noise(i + 500), noise(i + 1000), noise(i + 1500),
                       topics.at(i % 3));
  };
  run.write("t.csv", rows_of("description,a,b,c,d,topic\n", row, 200));
  untouched(run, "t.csv --target topic");
  CHECK_THAT(run.read("e.yaml"), !has_text("text: [description]"));
}

TEST_CASE("init finds nothing in texts of noise") {
  const TrainedRun run;
  run.write("t.csv", rows_of(
                         "text,topic\n",
                         [](int i) { return filler(i, 10, 300) + ',' + topics.at(i % 3); }, 600));
  CHECK(untouched(run, "t.csv --target topic")["accuracy"] < 0.5);
}

TEST_CASE("a cell's several labels are learned one by one, and predicted as they were spelled") {
  const auto [opening, separator, closing] = GENERATE(
      table<std::string, std::string, std::string>({{"", "#", ""}, {"\"['", "', '", "']\""}}));
  const TrainedRun run;
  run.write("t.csv", rows_of(
                         "text,topics\n",
                         [&, o = opening, s = separator, c = closing](int i) {
                           std::string text = filler(i, 6);
                           std::string labels;
                           for (int topic = 0; topic < 3; ++topic) {
                             if (((i % 7 + 1) >> topic) % 2 == 1) {
                               text += keyword(topic, i) + ' ';
                               labels += (labels.empty() ? "" : s) + topics.at(topic);
                             }
                           }
                           return text + ',' + o + labels + c;
                         },
                         350));
  CHECK(untouched(run, "t.csv --target topics")["f1"] > 0.95);
  CHECK_THAT(run.output("predict run --feed 'text=aaa refund password'"),
             has_text("prediction,p_account,p_billing,p_delivery\n" + opening + "account" +
                      separator + "billing" + closing + ','));
  run.write("new.csv", "text,topics\naaa parcel,delivery\naaa parcel,praise\n");
  CHECK_THAT(run.refusal("evaluate run --input new.csv"), has_text("'praise'"));
}

TEST_CASE("a folder of text files for each class is learned, and each new file is one text") {
  const TrainedRun run;
  for (int i = 0; i < 90; ++i) {
    run.write(fmt::format("mail/{}/{}/{}.txt", i < 60 ? "train" : "test", topics.at(i % 3), i),
              filler(i, 4) + "\n\n" + keyword(i % 3, i));
  }
  CHECK(untouched(run, "mail")["accuracy"] > 0.95);
  run.write("new/a.txt", "aaa\nparcel\n");
  run.write("new/b.txt", "refund");
  CHECK(csv_column(run.output("predict run --input new"), 1) ==
        Cells{"prediction", "delivery", "billing"});
  CHECK_THAT(run.output("predict run --input new/a.txt"), has_text("\na.txt,delivery,"));
  CHECK_THAT(run.output("evaluate run --input mail/test"), has_text("accuracy"));
}

TEST_CASE("fastText's lines are learned, and new ones need no label") {
  const TrainedRun run;
  run.write("t.txt", rows_of(
                         "",
                         [](int i) {
                           return fmt::format("__label__{} {}, {}", topics.at(i % 3), filler(i, 4),
                                              keyword(i % 3, i));
                         },
                         90));
  CHECK(untouched(run, "t.txt")["accuracy"] > 0.95);
  run.write("new.txt", "a parcel, at last\nmy password\n");
  CHECK(csv_column(run.output("predict run --input new.txt"), 0) ==
        Cells{"prediction", "delivery", "account"});
}
