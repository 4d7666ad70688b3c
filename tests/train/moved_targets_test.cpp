#include <cmath>

#include "data/statistics.hpp"
#include "support/catch.hpp"
#include "support/trained.hpp"
#include "train/split_feed.hpp"

using namespace netkiln;
using namespace netkiln::test;

namespace {

constexpr Index batch = 12;
constexpr Index pixels = 36;

/// Pixel i has the value 1 + i and the class i % 3. Odd rows lack the last head's picture.
struct CountingSplit : Split {
  Index rows() const override { return batch; }
  bool has_gaps(Index head) const override { return head == 2; }

  void gather_input(Index /*input*/, std::span<const Index> /*chosen*/,
                    Tensor values) const override {
    for (Index i = 0; i < values.size(); ++i) {
      values[i] = static_cast<float>(1 + i % pixels);
    }
  }

  void gather_target(Index head, std::span<const Index> chosen, Tensor values) const override {
    gather_input(0, chosen, values);
    for (Index i = 0; i < values.size() && head > 0; ++i) {
      values[i] =
          head == 1 ? static_cast<float>(i % 3) : (chosen[i / pixels] % 2 == 1 ? NAN : values[i]);
    }
  }
};

Setup augmented(const std::string& lines, const Shape& mask = {6, 6}) {
  PreparedData data = noise_data({6, 6, 1}, 0, batch);
  const Targets picture{.width = pixels};
  data.encoding.targets = {{"copy", {}, "input", picture, {6, 6, 1}},
                           {"mask", {"mask"}, {}, {TargetKind::classes, 1, {"a", "b", "c"}}, mask},
                           {"depth", {"depth"}, {}, picture, {6, 6, 1}}};
  data.splits[0].second = std::make_shared<CountingSplit>();
  return set_up(experiment_of(R"(
model:
  layers:
    - {type: conv2d, name: picture, filters: 1, kernel: 1}
    - {type: upsample2d, factor: )" +
                              std::to_string(mask[0] / 6) + R"(}
    - {type: conv2d, name: classes, filters: 3, kernel: 1}
heads:
  copy: {output: picture, loss: mse}
  mask: {output: classes, loss: softmax_cross_entropy}
  depth: {output: picture, loss: mse}
optimizer: sgd
)" + lines),
                data);
}

/// The input and then each head's target, for one batch.
std::vector<std::vector<float>> first_batch(const Setup& setup) {
  const Augmenter augmenter(setup.experiment, setup.network);
  SplitFeed feed(setup.network, batch, &augmenter);
  const std::vector<Index> rows = all_rows(batch);
  feed.choose(setup.data.train(), rows, true);
  std::vector<std::vector<float>> values{std::vector<float>(batch * pixels)};
  feed.gather(0, 0, {values[0].data(), batch, pixels});
  for (Index head = 0; head < 3; ++head) {
    const std::span<const float> target = feed.targets(head).values.all();
    values.emplace_back(target.begin(), target.end());
  }
  return values;
}

}  // namespace

TEST_CASE("targets that are pictures move with the input, and get neither noise nor erasing") {
  const std::string moves = "training: {augment: [random_flip, {type: random_crop, padding: 2}";
  const auto moved = first_batch(augmented(moves + "]}"));
  const auto noisy = first_batch(augmented(moves + ", gaussian_noise, random_erase]}"));
  CHECK(moved[0] != first_batch(augmented(""))[0]);
  CHECK(noisy[0] != moved[0]);
  CHECK(noisy[1] == moved[0]);
  Index wrong = 0;
  for (Index i = 0; i < batch * pixels; ++i) {
    // What a crop brings in from outside is 0, and has no class.
    const auto pixel = static_cast<Index>(moved[0][i]) - 1;
    const bool has_class =
        pixel < 0 ? std::isnan(noisy[2][i]) : noisy[2][i] == static_cast<float>(pixel % 3);
    const bool has_depth =
        i / pixels % 2 == 1 ? std::isnan(noisy[3][i]) : noisy[3][i] == moved[0][i];
    wrong += has_class && has_depth ? 0 : 1;
  }
  CHECK(wrong == 0);
  CHECK(std::ranges::count(moved[0], 0) > 0);
}

TEST_CASE("a target picture that could not be moved alike is refused") {
  CHECK_THROWS_WITH(augmented("training: {augment: [random_flip]}", {12, 12}),
                    has_text("cannot move those of the target, 12×12"));
  CHECK_NOTHROW(augmented("training: {augment: [gaussian_noise]}", {12, 12}));
}
