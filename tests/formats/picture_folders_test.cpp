#include <netkiln/formats.hpp>

#include "fixtures.hpp"
#include "picture_kinds.hpp"

using namespace netkiln;
using namespace netkiln::test;

namespace {

using Names = std::vector<std::string>;

struct PictureFolder : Scratch {
  explicit PictureFolder(const Names& files) {
    for (const std::string& file : files) {
      write(file + ".png", read_file(fixture("grey.png")));
    }
  }

  Data data() const { return read_image_folders(path(), "", "", {}); }
};

std::string all_notes(const Data& data) {
  std::string text;
  for (const std::string& note : data.notes) {
    text += note + '\n';
  }
  return text;
}

}  // namespace

TEST_CASE("a folder for each class, as people leave them") {
  const Scratch scratch;
  const std::string png = read_file(fixture("grey.png"));
  scratch.write("bus/a.PNG", png);
  scratch.write("bus/a.PNG.bak", png);
  scratch.write("bus/._a.png", "a resource fork");
  scratch.write("bus/Thumbs.db", "thumbnails");
  scratch.write("bus/moving.gif", picture_kind("other.gif"));
  scratch.write(".cache/b.png", png);
  scratch.write("test tube/no ending", png);
  scratch.write("train/misnamed.jpg", png);
  scratch.write("train/pages.TIFF", picture_kind("pages.TIFF"));
  const Data data = read_image_folders(scratch.path(), "", "", {});
  CHECK(data.train.labels == Names{"bus", "test tube", "train"});
  CHECK(data.train.targets == std::vector<double>{0, 1, 2, 2});
  CHECK(data.train.shape == Shape{12, 20, 3});
  CHECK_THAT(all_notes(data), has_text("Thumbs.db") && has_text("skipped 1 GIF image") &&
                                  has_text("frames is read in 1 image: 'train/pages.TIFF'"));

  scratch.write("loose.png", png);
  CHECK_THROWS_WITH(read_image_folders(scratch.path(), "", "", {}),
                    has_text("loose.png: error: this image is not in a class's folder"));
}

TEST_CASE("folders that are named as sets are the sets") {
  const Names sets =
      GENERATE(Names{"train", "val", "Test"}, Names{"training_set", "valid-set", "test_set"},
               Names{"seg_train/seg_train", "seg_val/seg_val", "seg_test/seg_test"},
               Names{"all/v2/TrainImages", "all/v2/Validation Data", "all/v2/testset"});
  const Data data = PictureFolder({sets[0] + "/a/1", sets[0] + "/a/2", sets[0] + "/b/1",
                                   sets[1] + "/b/day/1", sets[2] + "/a/1"})
                        .data();
  CHECK(data.train.ids == Names{"a/1.png", "a/2.png", "b/1.png"});
  CHECK(data.validation.labels == Names{"b"});
  CHECK(data.test.labels == Names{"a"});
  CHECK(data.notes.empty());
}

TEST_CASE("a wrapping folder is entered, and classes that hold folders stay classes") {
  CHECK(PictureFolder({"pets/cat/1", "pets/dog/1"}).data().train.labels == Names{"cat", "dog"});
  CHECK(PictureFolder({"bullet_train/day/1", "bus/day/1"}).data().train.labels ==
        Names{"bullet_train", "bus"});
  CHECK(PictureFolder({"invalid/day/1", "valid/day/1"}).data().train.labels ==
        Names{"invalid", "valid"});
}

TEST_CASE("each folder that is not used is named") {
  const PictureFolder folder({"train/a/1", "train/b/1", "train_more/a/1", "dev/a/1", "dev/b/1",
                              "val/1", "test/test/1", "preview"});
  const Data data = folder.data();
  CHECK(data.train.rows() + data.validation.rows() + data.test.rows() == 2);
  CHECK_THAT(all_notes(data), has_text("'dev' is not used, with its 2 images") &&
                                  has_text("'val' is") && has_text("'test' is") &&
                                  has_text("'train_more' is") && has_text("'preview.png'"));
  const Data with_dev = read_image_folders(folder.path(), folder / "dev", "", {});
  CHECK(with_dev.validation.rows() == 2);
  CHECK_THAT(all_notes(with_dev), !has_text("'dev'"));
}

TEST_CASE("the names of sets never become classes") {
  CHECK_THROWS_WITH(PictureFolder({"train/cat.1", "test1/1"}).data(),
                    has_text("no folders of classes"));
  CHECK_THROWS_WITH(PictureFolder({"images/a/1", "test/a/1"}).data(), has_text("is named train"));
  CHECK_THROWS_WITH(PictureFolder({"train1/a/1", "train2/a/1"}).data(),
                    has_text("'train1', 'train2'"));
  const PictureFolder folder({"a/1", "b/1", "held/a/1"});
  CHECK(Data(read_image_folders(folder.path(), "", folder / "held/", {})).train.labels ==
        Names{"a", "b"});
}

TEST_CASE("a folder of pictures in another format is told by that format") {
  const Scratch scratch;
  scratch.write("a/1.heic", std::string("\0\0\0\30ftypheic\0\0\0\0", 16));
  CHECK_THROWS_WITH(read_image_folders(scratch.path(), "", "", {}),
                    has_text("1 HEIC image, which"));
}

TEST_CASE("all damaged pictures are listed at once, and the others can still be predicted") {
  const PictureFolder folder({"train/a/2", "train/b/1", "test/a/1"});
  folder.write("train/a/1.jpg", picture_kind("RGB.jpg").substr(0, 700));
  folder.write("train/b/2.png", "");
  folder.write("test/a/2.bmp", picture_kind("RGB.bmp").substr(0, 100));
  const auto names_them = has_text("a/1.jpg: error: the image is damaged");
  CHECK_THROWS_WITH(folder.data(), names_them && has_text("b/2.png: ") && has_text("a/2.bmp: "));

  const Examples rest = new_pictures(folder / "train", {12, 20, 1});
  CHECK(rest.ids == Names{"a/2.png", "b/1.png"});
  CHECK(rest.bytes == PictureFolder({"a/1", "b/1"}).data().train.bytes);
  CHECK_THROWS_WITH(new_pictures(folder / "train/a/1.jpg", {12, 20, 1}), names_them);
  CHECK_THROWS_WITH(new_pictures(folder / "train", {12, 20, 1}, true), names_them);
}
