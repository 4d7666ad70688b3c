#include <netkiln/formats.hpp>

#include "fixtures.hpp"
#include "formats/image_folders.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/scratch.hpp"

using namespace netkiln;
using namespace netkiln::test;

TEST_CASE("every kind of PNG and JPEG is decoded, turned and resized as Pillow does") {
  std::vector<std::string> notes;
  const Examples ours = read_pictures(fixture(""), {6, 8, 3}, false, notes);
  const Examples pillow = read_arrays(fixture("pictures.npy"), "");
  REQUIRE(ours.bytes.size() == pillow.bytes.size());
  for (Index row = 0; row < ours.rows(); ++row) {
    int worst = 0;
    for (Index i = row * 144; i < (row + 1) * 144; ++i) {
      worst = std::max(worst, std::abs(ours.bytes[i] - pillow.bytes[i]));
    }
    CAPTURE(ours.ids[row]);
    CHECK(worst <= 2);
  }
}

TEST_CASE("colour becomes grey as Pillow makes it") {
  std::vector<std::string> notes;
  const Examples colour = read_pictures(fixture("rgb.png"), {12, 20, 1}, false, notes);
  const Examples grey = read_pictures(fixture("grey.png"), {12, 20, 1}, false, notes);
  CHECK(std::ranges::equal(colour.bytes, grey.bytes,
                           [](int a, int b) { return std::abs(a - b) <= 1; }));
}

TEST_CASE("a folder for each class, as people leave them") {
  const Scratch scratch;
  const std::string png = read_file(fixture("grey.png"));
  scratch.write("bus/a.PNG", png);
  scratch.write("bus/._a.png", "a resource fork");
  scratch.write("bus/Thumbs.db", "thumbnails");
  scratch.write(".cache/b.png", png);
  scratch.write("train/misnamed.jpg", png);
  scratch.write("train/small.png", read_file(fixture("small.png")));
  const Data data = read_image_folders(scratch.path(), "", "", {});
  CHECK(data.train.labels == std::vector<std::string>{"bus", "train"});
  CHECK(data.train.targets == std::vector<double>{0, 1, 1});
  CHECK(data.train.shape == Shape{12, 20, 3});
  CHECK_THAT(data.notes.at(0), has_text("Thumbs.db"));

  scratch.write("loose.png", png);
  CHECK_THROWS_WITH(read_image_folders(scratch.path(), "", "", {}),
                    has_text("loose.png: error: this picture is not in a class's folder"));
}

TEST_CASE("folders named train, val and test that hold classes are the sets") {
  const Scratch scratch;
  for (const std::string name : {"train/a/1", "train/a/2", "train/b/1", "val/b/1", "Test/a/1"}) {
    scratch.write(name + ".png", read_file(fixture("grey.png")));
  }
  const Data data = read_image_folders(scratch.path(), "", "", {.size = Pair{4, 4}});
  CHECK(data.train.shape == Shape{4, 4, 1});
  CHECK(data.train.rows() == 3);
  CHECK(data.validation.labels == std::vector<std::string>{"b"});
  CHECK(data.test.labels == std::vector<std::string>{"a"});
}

TEST_CASE("a picture that is cut short is named") {
  const std::string name = GENERATE("rgb.png", "rgb.jpg");
  const Scratch scratch;
  const std::string bytes = read_file(fixture(name));
  scratch.write("a/" + name, bytes.substr(0, bytes.size() - 30));
  CHECK_THROWS_WITH(read_image_folders(scratch.path(), "", "", {}),
                    has_text(name + ": error: the picture is cut short"));
}
