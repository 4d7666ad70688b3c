#include "formats/arrays.hpp"

#include <numeric>

#include "fixtures.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/scratch.hpp"

using namespace netkiln;
using namespace netkiln::test;

TEST_CASE("every element type, byte order, layout and version of NPY gives the same rows") {
  std::vector<float> counting(24);
  std::iota(counting.begin(), counting.end(), 0);
  int files = 0;
  for (const std::string name : visible_files(fixture(""))) {
    if (name.starts_with("counting_")) {
      CAPTURE(name);
      Examples rows = read_arrays(fixture(name), "");
      CHECK(rows.shape == Shape{2, 3});
      CHECK(rows.bytes.empty() == (name != "counting_u1_little.npy"));
      rows.inputs.insert(rows.inputs.end(), rows.bytes.begin(), rows.bytes.end());
      CHECK(rows.inputs == counting);
      ++files;
    }
  }
  CHECK(files == 13);
}

TEST_CASE("an array's labels may be text, or too large for a float") {
  const std::string inputs = fixture("counting_f4_little.npy");
  const Examples words = read_arrays(inputs, fixture("words.npy"));
  CHECK(words.labels == std::vector<std::string>{"né", "cat", "鳥"});
  CHECK(words.targets == std::vector<double>{0, 1, 0, 2});
  CHECK(Examples(read_arrays(inputs, fixture("large_labels.npy"))).targets[1] == 16'777'217);
}

TEST_CASE("an NPZ file gives its sets, and other arrays in it are not read") {
  const Data data = read_npz(fixture(GENERATE("stored.npz", "deflated.npz")), "");
  CHECK(data.train.rows() == 4);
  CHECK(data.train.bytes[23] == 23);
  CHECK(data.train.target_width == 2);
  CHECK(data.validation.rows() == 0);
  CHECK(data.test.rows() == 2);
}

TEST_CASE("IDX is read gzipped or not") {
  const Scratch scratch;
  scratch.write("images", idx_images);
  scratch.write("labels", idx_labels);
  REQUIRE(scratch.shell("gzip -k images").status == 0);
  const Examples rows = read_arrays(scratch / GENERATE("images", "images.gz"), scratch / "labels");
  CHECK(rows.shape == Shape{2, 2});
  CHECK(rows.bytes[5] == 'f');
  CHECK(rows.targets == std::vector<double>{7, 3});
}

TEST_CASE("channels move from the first axis to the last") {
  RawRows raw =
      Examples{.shape = {2, 1, 3}, .inputs = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}}.as_columns();
  move_channels_last(raw.columns[0], raw.count);
  const Examples rows = raw;
  CHECK(rows.shape == Shape{1, 3, 2});
  CHECK(rows.inputs == std::vector<float>{1, 4, 2, 5, 3, 6, 7, 10, 8, 11, 9, 12});
}

TEST_CASE("a bad array is refused with its file and cause") {
  const Scratch scratch;
  const auto read = [&](const std::string& bytes) { read_arrays(scratch.write("a", bytes), ""); };
  CHECK_THROWS_WITH(read_arrays(fixture("objects.npy"), ""), has_text("pickled"));
  CHECK_THROWS_WITH(read_arrays(fixture("nan.npy"), ""),
                    has_text("nan.npy: error: the value at index [2, 1, 1] is NaN"));
  CHECK_THROWS_WITH(read_npz(fixture("uneven.npz"), ""),
                    has_text("[y_train]") && has_text("3 rows") && has_text("4 rows"));
  CHECK_THROWS_WITH(read_npz(fixture("unnamed.npz"), ""), has_text("'x_train' among 'arr_0'"));
  CHECK_THROWS_WITH(read(idx_images.substr(0, 22)), has_text("ends at index 6"));
  CHECK_THROWS_WITH(read(idx_images + "x"), has_text("holds more than"));
  CHECK_THROWS_WITH(read(idx_images.substr(0, 4) + std::string(12, '\xFF')),
                    has_text("more than the file holds"));
  CHECK_THROWS_WITH(read("1,2,3"), has_text("not an NPY or IDX file"));
  CHECK_THROWS_WITH(read_arrays(scratch / "absent", ""), has_text("No such file"));

  std::string zip = read_file(fixture("stored.npz"));
  CHECK_THROWS_WITH(read_npz(scratch.write("cut.npz", zip.substr(0, 700)), ""),
                    has_text("cut short or corrupt"));
  zip[zip.find("\x15\x16\x17")] = 0;
  CHECK_THROWS_WITH(read_npz(scratch.write("flipped.npz", zip), ""), has_text("corrupt"));
}
