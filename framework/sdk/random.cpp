#include <Random123/philox.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <netkiln/portable.hpp>
#include <netkiln/random.hpp>
#include <numbers>
#include <utility>

namespace netkiln {
namespace {

using Block = std::array<std::uint32_t, 4>;
constexpr Index block_size = 4;

/// Each use of a key reads its own part of the counter space.
enum class Stream : std::uint32_t { uniform, normal, integer, fork };

Block random_block(std::uint64_t key, Stream stream, std::uint64_t counter) {
  const auto low = [](std::uint64_t bits) { return static_cast<std::uint32_t>(bits); };
  const philox4x32_ctr_t bits =
      philox4x32_R(10, {{low(counter), low(counter >> 32U), static_cast<std::uint32_t>(stream), 0}},
                   {{low(key), low(key >> 32U)}});
  return {bits.v[0], bits.v[1], bits.v[2], bits.v[3]};
}

std::uint64_t random_word(std::uint64_t key, Stream stream, std::uint64_t counter) {
  const Block block = random_block(key, stream, counter);
  return (std::uint64_t{block[0]} << 32U) | block[1];
}

float unit_interval(std::uint32_t bits) { return static_cast<float>(bits >> 8U) * 0x1p-24F; }

std::array<float, 4> uniform_block(std::uint64_t key, Index number) {
  const Block bits = random_block(key, Stream::uniform, number);
  return {unit_interval(bits[0]), unit_interval(bits[1]), unit_interval(bits[2]),
          unit_interval(bits[3])};
}

/// The Box-Muller transform.
std::array<float, 4> normal_block(std::uint64_t key, Index number) {
  const Block bits = random_block(key, Stream::normal, number);
  std::array<float, 4> values{};
  for (std::size_t i = 0; i < values.size(); i += 2) {
    const float radius = std::sqrt(-2 * portable::log(1 - unit_interval(bits[i])));
    const float angle = 2 * std::numbers::pi_v<float> * unit_interval(bits[i + 1]);
    values[i] = radius * portable::cos(angle);
    values[i + 1] = radius * portable::sin(angle);
  }
  return values;
}

template <auto make_block>
void fill_from_blocks(std::uint64_t key, Index first, std::span<float> values) {
  const Index count = std::ssize(values);
  Index done = 0;
  for (; done < count && (first + done) % block_size != 0; ++done) {
    values[done] = make_block(key, first / block_size)[(first + done) % block_size];
  }
  for (; done + block_size <= count; done += block_size) {
    std::ranges::copy(make_block(key, (first + done) / block_size), values.begin() + done);
  }
  if (done < count) {
    std::copy_n(make_block(key, (first + done) / block_size).begin(), count - done,
                values.begin() + done);
  }
}

}  // namespace

Random::Random(Index seed, std::string_view purpose, std::string_view name) : key_(seed) {
  for (const std::string_view text : {purpose, name}) {
    *this = fork(std::ssize(text));
    for (const char letter : text) {
      *this = fork(static_cast<unsigned char>(letter));
    }
  }
}

Random Random::fork(Index number) const {
  Random forked;
  forked.key_ = random_word(key_, Stream::fork, number);
  return forked;
}

float Random::uniform(Index position) const {
  return uniform_block(key_, position / block_size)[position % block_size];
}

float Random::normal(Index position) const {
  return normal_block(key_, position / block_size)[position % block_size];
}

Index Random::below(Index count, Index position) const {
  return static_cast<Index>(random_word(key_, Stream::integer, position) % count);
}

void Random::fill_uniform(Index first, std::span<float> values) const {
  fill_from_blocks<uniform_block>(key_, first, values);
}

void Random::fill_normal(Index first, std::span<float> values) const {
  fill_from_blocks<normal_block>(key_, first, values);
}

void Random::shuffle(std::span<Index> items) const {
  // Partners are drawn some at a time, so that a long list's are fetched from memory together.
  std::array<Index, 32> partners{};
  for (Index last = std::ssize(items) - 1; last > 0; last -= std::ssize(partners)) {
    const Index count = std::min(last, std::ssize(partners));
    for (Index i = 0; i < count; ++i) {
      partners[i] = below(last - i + 1, last - i);
      __builtin_prefetch(&items[partners[i]]);
    }
    for (Index i = 0; i < count; ++i) {
      std::swap(items[last - i], items[partners[i]]);
    }
  }
}

}  // namespace netkiln
