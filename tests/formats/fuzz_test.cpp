#include <cstdlib>
#include <netkiln/formats.hpp>
#include <netkiln/random.hpp>

#include "fixtures.hpp"
#include "formats/picture.hpp"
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
