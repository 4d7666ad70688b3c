#include <algorithm>
#include <cstdlib>
#include <netkiln/formats.hpp>
#include <netkiln/random.hpp>
#include <netkiln/words.hpp>

#include "fixtures.hpp"
#include "formats/picture.hpp"
#include "formats/series/calendar.hpp"
#include "picture_kinds.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/scratch.hpp"

using namespace netkiln;
using namespace netkiln::test;

namespace {

std::string mutated(std::string bytes, const Random& random) {
  const std::string tokens("\"\n\r,;\t -.:/(9'\xFF\0", 16);
  for (Index edit = 0; edit <= random.below(4, 0); ++edit) {
    const Random choice = random.fork(edit);
    const Index at = choice.below(std::ssize(bytes) + 1, 0);
    const Index length = 1 + choice.below(12, 1);
    switch (choice.below(5, 2)) {
      case 0:
        bytes.replace(at, 1, 1, static_cast<char>(choice.below(256, 3)));
        break;
      case 1:
        bytes.replace(at, choice.below(2, 4), 1, tokens[choice.below(std::ssize(tokens), 3)]);
        break;
      case 2:
        bytes.erase(at, length);
        break;
      case 3:
        bytes.insert(choice.below(std::ssize(bytes) + 1, 3), bytes.substr(at, length));
        break;
      default:
        bytes.resize(choice.below(4, 3) == 0 ? at : bytes.size());
    }
  }
  return bytes;
}

/// Every mutant is read or refused as bad input. NETKILN_FUZZ_ROUNDS makes the search longer.
void fuzz(const std::string& original, const std::function<void(const std::string&)>& read) {
  const char* wanted = std::getenv("NETKILN_FUZZ_ROUNDS");
  const Index rounds = wanted != nullptr ? std::stol(wanted) : 200;
  const Scratch scratch;
  read(scratch.write("original", original));
  Index refused = 0;
  for (Index round = 0; round < rounds; ++round) {
    const std::string bytes = mutated(original, Random(round, "fuzz"));
    CAPTURE(round, bytes);
    try {
      read(scratch.write("mutant", bytes));
    } catch (const InputError&) {
      ++refused;
    }
  }
  CHECK(refused > 0);
}

}  // namespace

TEST_CASE("damaged tables are read or refused") {
  const std::string text =
      GENERATE(as<std::string>(),
               "Title\nid,day,price,town,y\n1,2024-01-31T10:00+01:00,\"$1,200.5\",\"Kö\"\"ln\","
               "a\n2,3 Feb 24,(4),NA,b\n",
               "sep=;\r\n1,5;13/02/2024 1:00 pm;1\r\n2.000,5;;2\r\nTotal;;3\r\n",
               "# note\n# a b c d y\n\"x\ny\" 5% 1990-Q1 9:30 007\n\"z 7% 13/2/47 *** 5\n",
               "1.0  2\t\"a b\" 3\n4 ? c 5\n");
  fuzz(text, [](const std::string& path) {
    const Data data = read_tables(path, std::filesystem::path(path).replace_filename("original"),
                                  {.target = {"last"}}, {});
    REQUIRE(std::ssize(data.train.targets) == data.train.rows());
  });
}

TEST_CASE("damaged workbooks are read or refused") {
  fuzz(read_file(fixture("shared_texts.xlsx")),
       [](const std::string& path) { read_tables(path, "", {.target = {"y"}}, {}); });
}

TEST_CASE("damaged tagged sentences are read or refused") {
  const std::string text =
      GENERATE(as<std::string>(), "-DOCSTART- O\n\nEU B-ORG\n# O\nKöln B-LOC\n\nIt O\n",
               "# sent_id = 1\n1-2\tdon't\t_\n1\tdo\tAUX\n2\tn't\t_\n2.1\tx\tX\n\n1\ta b\tX\n");
  fuzz(text, [](const std::string& path) {
    const NewRows untagged;
    read_conll(path, "", "", {.context = 2}, {.new_rows = &untagged});
    const RawRows rows = read_conll(path, "", path, {.context = 2}, {}).test;
    for (Index row = 0; row < rows.count; ++row) {
      REQUIRE(std::ranges::count(rows.columns[0].prose(row), '\n') == rows.columns[1].length(row));
    }
  });
}

TEST_CASE("damaged .ts files are read or refused") {
  fuzz("# é\n@equalLength false\n@classLabel true a b\n@data\n1,2,?:4,5,NaN:a\n1e3:-2:b\n",
       [](const std::string& path) {
         const RawRows rows = read_ts(path, "", {}).train;
         for (Index row = 0; row < rows.count; ++row) {
           REQUIRE(rows.columns[0].length(row) >= 1);
           rows.columns[0].at(row, rows.columns[0].shape.size() - 1);
         }
       });
}

TEST_CASE("damaged series are read or refused") {
  const std::string text =
      GENERATE(as<std::string>(),
               "day,shop,y\n2024-01-31,a,1\n2024-01-31,b,\n2024-02-29,a,3\n2024-02-29,b,4\n",
               "year,month,day,hour,y\n2024,2,28,23,1\n2024,2,29,0,NA\n2024,2,29,1,3\n",
               "date,y\n20240105,1\n20240108,2\n20240104,3\n");
  fuzz(text, [](const std::string& path) {
    const RawRows rows = read_series(path, {}, {}).train;
    if (const Column* time = rows.find(Column::Role::order)) {
      const TimeStep step = TimeStep::of(*time, rows);
      REQUIRE(!step.time_text(step.after(time->cells.at(0), longest_context)).empty());
    }
  });
}

TEST_CASE("damaged texts are refused, or cut into pieces that lose nothing") {
  fuzz("It's 3.5 °C,\r\n  Köln 東京 👍🏽 ▁\t.", [](const std::string& path) {
    const Column column = read_text(path, "", {}).train.columns[0];
    const auto word = +[](std::string_view& text) { return take_word(text); };
    for (const auto take : {take_character, take_spaced_word, word}) {
      std::string joined;
      std::string_view rest = column.prose(0);
      for (std::string_view piece; !(piece = take(rest)).empty();) {
        joined += piece;
      }
      REQUIRE((rest.empty() && (take == word || joined == column.prose(0))));
    }
  });
}

TEST_CASE("damaged arrays are read or refused") {
  fuzz(idx_images, [](const std::string& path) { read_arrays(path, path); });
  fuzz(read_file(fixture("counting_fortran.npy")),
       [](const std::string& path) { read_arrays(path, path); });
  fuzz(read_file(fixture("words.npy")),
       [](const std::string& path) { read_arrays(fixture("counting_f4_little.npy"), path); });
  fuzz(read_file(fixture("deflated.npz")), [](const std::string& path) { read_npz(path, ""); });
}

TEST_CASE("damaged pictures are read or refused") {
  const std::string name =
      GENERATE("RGBA.png", "turned6.jpg", "runs.bmp", "tiles.tif", "P.tif", "RGBA.webp");
  fuzz(picture_kind(name), [](const std::string& path) {
    std::vector<std::uint8_t> pixels(25);
    fit_picture(flattened(read_picture(path), {}), {5, 5, 1}, pixels.data());
  });
}
