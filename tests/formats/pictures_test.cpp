#include <cstring>
#include <netkiln/formats.hpp>

#include "fixtures.hpp"
#include "formats/picture.hpp"
#include "picture_kinds.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/scratch.hpp"

using namespace netkiln;
using namespace netkiln::test;

namespace {

/// `file` holds what pillow_pictures.py writes.
void check_against_pillow(const std::filesystem::path& path, const std::filesystem::path& file) {
  CAPTURE(path);
  const std::string bytes = read_file(file);
  std::vector<float> pillow(bytes.size() / sizeof(float));
  std::memcpy(pillow.data(), bytes.data(), bytes.size());
  const Picture ours = read_picture(path);
  REQUIRE(static_cast<float>(ours.height) == pillow[0]);
  REQUIRE(static_cast<float>(ours.width) == pillow[1]);
  const auto channels = static_cast<Index>(pillow[2]);
  const auto sample = [&](Index at) {
    return ours.counts.empty() ? ours.pixels[at] : ours.counts[at];
  };
  float worst = 0;
  for (Index i = 0; i < ours.height * ours.width * channels; ++i) {
    const Index pixel = i / channels * ours.channels;
    float value = sample(pixel + i % channels % ours.colours());
    if (i % channels == 3) {
      value = ours.is_transparent() ? sample(pixel + ours.colours()) : ours.full;
    }
    worst =
        std::max(worst, std::abs(value * (channels == 1 ? 1 : 255 / ours.full) - pillow[3 + i]));
  }
  CHECK(worst <= (channels == 1 ? 0 : 1));
}

std::string refusal_of(const std::string& bytes) {
  try {
    read_picture(Scratch().write("a.png", bytes));
  } catch (const InputError& error) {
    return error.what();
  }
  return "read";
}

std::vector<std::uint8_t> pixels_of(const std::string& bytes) {
  return read_picture(Scratch().write("a", bytes)).pixels;
}

}  // namespace

TEST_CASE("every kind of picture has Pillow's pixels") {
  const auto files = visible_files(picture_kinds() / "pillow");
  REQUIRE(files.size() > 90);
  for (const std::filesystem::path& file : files) {
    check_against_pillow(picture_kinds() / file, picture_kinds() / "pillow" / file);
  }
}

TEST_CASE("PngSuite's valid files have Pillow's pixels") {
  const std::filesystem::path suite = real_data("pngsuite");
  const Scratch pillow;
  run_pillow(pillow, "'" + suite.string() + "'/[!x]*.png");
  const auto files = visible_files(pillow / "pillow");
  REQUIRE(files.size() > 150);
  for (const std::filesystem::path& file : files) {
    check_against_pillow(suite / file, pillow / "pillow" / file);
  }
}

TEST_CASE("pictures are laid on white and resized as Pillow does") {
  const Examples ours = new_pictures(fixture(""), {6, 8, 3});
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
  const Examples colour = new_pictures(fixture("rgb.png"), {12, 20, 1});
  const Examples grey = new_pictures(fixture("grey.png"), {12, 20, 1});
  CHECK(std::ranges::equal(colour.bytes, grey.bytes,
                           [](int a, int b) { return std::abs(a - b) <= 1; }));
}

TEST_CASE("a picture that is cut anywhere in its pixels is damaged") {
  const std::string name = GENERATE("RGB.png", "RGB.jpg", "progressive.jpg", "RGB.bmp", "runs.bmp",
                                    "RGB.webp", "tiles.tif");
  const std::string bytes = picture_kind(name);
  for (std::size_t size = 0; size + 24 < bytes.size(); size += 1 + bytes.size() / 40) {
    CAPTURE(name, size);
    CHECK_THAT(refusal_of(bytes.substr(0, size)), has_text("a.png: error: the image is damaged"));
  }
}

TEST_CASE("a JPEG is damaged if it lacks pixels, whatever else is odd") {
  const std::string whole = picture_kind(GENERATE("RGB.jpg", "progressive.jpg"));
  const std::string stray = std::string(whole).insert(whole.find("\xFF\xDB"), "stray");
  CHECK(pixels_of(whole.substr(0, whole.size() - 2)) == pixels_of(whole));
  CHECK(pixels_of(stray) == pixels_of(whole));
  CHECK(pixels_of(whole + "a trailer") == pixels_of(whole));
  const std::string cut = stray.substr(0, stray.size() - 40);
  for (const std::string& bytes : {cut, cut + "\xFF\xD9", cut + std::string(4000, '\0'),
                                   whole.substr(0, whole.rfind("\xFF\xDA"))}) {
    CHECK_THAT(refusal_of(bytes), has_text("is damaged"));
  }
}

TEST_CASE("a picture past the limit is refused by its header") {
  const std::string name = GENERATE("huge.png", "huge.jpg", "huge.bmp", "huge.tif", "huge.webp");
  CHECK_THAT(refusal_of(picture_kind(name)), has_text("16000×16000 pixels, and the limit is"));
}

TEST_CASE("a picture of a kind that is not read is told by its kind") {
  CHECK_THAT(refusal_of(picture_kind("other.gif")), has_text("format is GIF, not PNG"));
  CHECK_THAT(refusal_of(picture_kind("other.ppm")), has_text("Netpbm"));
  CHECK_THAT(refusal_of(picture_kind("bands.tif")), has_text("a TIFF of 5 bands"));
  CHECK_THAT(refusal_of(picture_kind("rgb_and_bands.tif")), has_text("a TIFF of 6 bands"));
  CHECK_THAT(refusal_of(picture_kind("rgb_and_infrared.tif")), has_text("a TIFF of 4 bands"));
  CHECK_THAT(refusal_of("<!DOCTYPE html>\n<title>404</title>"), has_text("format is HTML"));
}
