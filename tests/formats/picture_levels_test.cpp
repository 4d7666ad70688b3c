#include <fmt/format.h>

#include <cmath>
#include <functional>
#include <map>
#include <netkiln/formats.hpp>

#include "support/catch.hpp"
#include "support/scratch.hpp"

using namespace netkiln;
using namespace netkiln::test;

namespace {

constexpr int picture_side = 8;

/// A TIFF of grey, with opacity if there are two channels. `sample` is given each position.
template <class Sample>
std::string grey_tiff(int channels, const std::function<double(int)>& sample) {
  std::string bytes("II*\0\10\0\0\0", 8);
  const auto append = [&bytes](auto value) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof(value));
  };
  const int count = picture_side * picture_side * channels;
  const int size = sizeof(Sample);
  const int format = std::is_floating_point_v<Sample> ? 3 : (std::is_signed_v<Sample> ? 2 : 1);
  std::map<std::uint16_t, int> tags{
      {256, picture_side}, {257, picture_side}, {258, 8 * size},     {262, 1},
      {273, 200},          {277, channels},     {279, count * size}, {339, format}};
  if (channels == 2) {
    tags[338] = 2;
  }
  append(static_cast<std::uint16_t>(tags.size()));
  for (const auto& [tag, value] : tags) {
    append(tag);
    append(std::uint16_t{3});
    append(1);
    append(value);
  }
  bytes.resize(200);
  for (int i = 0; i < count; ++i) {
    append(static_cast<Sample>(sample(i)));
  }
  return bytes;
}

/// Rows of 0, 30, 60 and so on, and a last one of 255.
int ramp(int position) { return position / picture_side == 7 ? 255 : position / picture_side * 30; }

std::string strokes(int grey, int row) {
  return grey_tiff<std::uint8_t>(
      2, [=](int i) { return i % 2 == 0 ? grey : (i / 2 / picture_side == row ? 255 : 0); });
}

RawData data_of(const std::vector<std::string>& files, const ImageOptions& options = {}) {
  const Scratch scratch;
  for (std::size_t i = 0; i < files.size(); ++i) {
    scratch.write(fmt::format("a/{:02}.tif", i), files[i]);
  }
  return read_image_folders(scratch.path(), "", "", options);
}

std::vector<std::uint8_t> first_row(const Data& data) {
  return {data.train.bytes.begin(), data.train.bytes.begin() + picture_side * picture_side};
}

}  // namespace

TEST_CASE("deep pictures become the bytes of 8-bit ones, whatever their units") {
  const auto bytes = first_row(data_of({grey_tiff<std::uint8_t>(1, ramp)}));
  for (const std::string& deep :
       {grey_tiff<std::uint16_t>(1, ramp),
        grey_tiff<std::uint16_t>(1, [](int i) { return 257 * ramp(i); }),
        grey_tiff<std::uint16_t>(1, [](int i) { return 30000 + 2 * ramp(i); }),
        grey_tiff<std::int16_t>(1, [](int i) { return 8 * ramp(i) - 1000; }),
        grey_tiff<float>(1, [](int i) { return i == 0 ? NAN : 1e-6 * ramp(i); }),
        grey_tiff<double>(1, [](int i) { return ramp(i) / 255.0; })}) {
    CHECK(first_row(data_of({deep})) == bytes);
  }
}

TEST_CASE("deep pictures share one range, which hot pixels and a stray frame do not widen") {
  std::vector files(
      12, grey_tiff<std::uint16_t>(1, [](int i) { return i == 20 ? 65535 : 4 * ramp(i); }));
  files[0] = grey_tiff<std::uint16_t>(1, [](int /*position*/) { return 200; });
  files[1] = grey_tiff<std::uint16_t>(1, [](int /*position*/) { return 60000; });
  const RawData data = data_of(files);
  CHECK(data.train.columns[0].reading.at("range") == std::vector<float>{0, 1020});
  CHECK(first_row(data)[0] == 50);
  CHECK(first_row(data_of(files, {.range = {100, 355}}))[0] == 100);
  const std::string dot = grey_tiff<std::uint16_t>(1, [](int i) { return i == 20 ? 90 : 0; });
  CHECK(first_row(data_of({dot}))[20] == 255);
}

TEST_CASE("transparent pictures get a background on which they show") {
  const auto stroke_and_ground = [](const Data& data) {
    return std::pair<int, int>(data.train.bytes.front(), data.train.bytes.back());
  };
  CHECK(stroke_and_ground(data_of({strokes(0, 0)})) == std::pair(0, 255));
  CHECK(stroke_and_ground(data_of({strokes(255, 0)})) == std::pair(255, 0));
  CHECK(stroke_and_ground(data_of({strokes(255, 0), strokes(0, 0)})) == std::pair(255, 128));
  const Data hidden = data_of({strokes(255, 0)}, {.background = 255});
  CHECK(stroke_and_ground(hidden) == std::pair(255, 255));
  CHECK_THAT(hidden.notes.at(0), has_text("nothing to see in 1 image"));
}

TEST_CASE("a run predicts a picture as it trained on it, alone or among others") {
  const bool is_deep = GENERATE(false, true);
  const auto picture = [is_deep](int kind, int gain) {
    return is_deep ? grey_tiff<std::uint16_t>(
                         1, [=](int i) { return (1 + kind) * gain * ramp(i) / 50; })
                   : strokes(gain == 1 ? 255 : 0, kind);
  };
  const Scratch scratch;
  scratch.write("p/a/1.tif", picture(0, 1));
  scratch.write("p/b/1.tif", picture(1, 1));
  scratch.write("e.yaml", R"(dataset: {type: image_folder, path: p}
model: {layers: [{type: dense, units: auto}]}
loss: softmax_cross_entropy
optimizer: {type: adam, learning_rate: 0.05}
training: {steps: 100, batch_size: all}
)");
  REQUIRE(scratch.netkiln("run e.yaml --out run --quiet").status == 0);
  const std::string trained = scratch.netkiln("evaluate run --json").out;
  CHECK(scratch.netkiln("evaluate run --json --input p").out == trained);
  const std::string alone = scratch.netkiln("predict run --input p/a/1.tif").out;
  CHECK_THAT(alone, has_text("\n1.tif,a,0.9"));

  scratch.write("p/a/2.tif", picture(0, 1000));
  scratch.write("p/a/3.tif", "damaged");
  const Outcome among = scratch.netkiln("predict run --input p/a");
  CHECK(among.status == 0);
  CHECK_THAT(among.out, has_text(alone.substr(0, alone.find(",0.9") + 7)) && has_text("\n2.tif,") &&
                            !has_text("3.tif"));
  CHECK_THAT(among.err, has_text("left out p/a/3.tif: the image is damaged"));
}
