#include "formula/program/axis_loops.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <netkiln/vectorize.hpp>
#include <numeric>
#include <stdexcept>

namespace netkiln::formula {
namespace {

/// A result and its operands as outer × an axis × inner.
struct Around {
  Index outer = 1;
  /// Of the first operand and of the result.
  Index count = 1;
  Index result_count = 1;
  Index inner = 1;
  const float* x = nullptr;
  const float* index = nullptr;
  float* result = nullptr;
};

/// The order of a reduction is the same at every vector width.
constexpr Index partial_results = 8;
using Partial = std::array<float, partial_results>;

struct Adding {
  static constexpr float none = 0;
  float operator()(float a, float b) const { return a + b; }
};

struct Largest {
  static constexpr float none = -INFINITY;
  float operator()(float a, float b) const { return std::isnan(b) ? b : (a < b ? b : a); }
};

/// Joins `count` vectors that lie `stride` apart, in four chains.
template <class Join>
[[gnu::always_inline]] inline Partial join_vectors(const float* x, Index count, Index stride) {
  constexpr Join join;
  Partial a;
  a.fill(Join::none);
  Partial b = a;
  Partial c = a;
  Partial d = a;
  for (; count >= 4; count -= 4, x += 4 * stride) {
#pragma omp simd
    for (Index lane = 0; lane < partial_results; ++lane) {
      a[lane] = join(a[lane], x[lane]);
      b[lane] = join(b[lane], x[stride + lane]);
      c[lane] = join(c[lane], x[2 * stride + lane]);
      d[lane] = join(d[lane], x[3 * stride + lane]);
    }
  }
  for (; count > 0; --count, x += stride) {
#pragma omp simd
    for (Index lane = 0; lane < partial_results; ++lane) {
      a[lane] = join(a[lane], x[lane]);
    }
  }
#pragma omp simd
  for (Index lane = 0; lane < partial_results; ++lane) {
    a[lane] = join(join(a[lane], b[lane]), join(c[lane], d[lane]));
  }
  return a;
}

template <class Join>
[[gnu::always_inline]] inline float join_lanes(const float* x) {
  constexpr Join join;
  return join(join(join(x[0], x[1]), join(x[2], x[3])), join(join(x[4], x[5]), join(x[6], x[7])));
}

template <class Join>
void reduce_last_axis(const Around& at) {
  vectorized([at] {
    if (at.count == partial_results) {
#pragma omp simd
      for (Index row = 0; row < at.outer; ++row) {
        at.result[row] = join_lanes<Join>(at.x + row * partial_results);
      }
      return;
    }
    const Index vectors = at.count / partial_results;
    for (Index row = 0; row < at.outer; ++row) {
      const float* x = at.x + row * at.count;
      float total = vectors == 0
                        ? Join::none
                        : join_lanes<Join>(join_vectors<Join>(x, vectors, partial_results).data());
      for (Index i = vectors * partial_results; i < at.count; ++i) {
        total = Join()(total, x[i]);
      }
      at.result[row] = total;
    }
  });
}

template <class Join>
void reduce(const Around& at) {
  if (at.inner == 1) {
    return reduce_last_axis<Join>(at);
  }
  vectorized([at] {
    for (Index row = 0; row < at.outer; ++row) {
      const float* x = at.x + row * at.count * at.inner;
      float* result = at.result + row * at.inner;
      Index first = 0;
      for (; first + partial_results <= at.inner; first += partial_results) {
        std::ranges::copy(join_vectors<Join>(x + first, at.count, at.inner), result + first);
      }
      for (; first < at.inner; ++first) {
        float total = Join::none;
        for (Index i = 0; i < at.count; ++i) {
          total = Join()(total, x[i * at.inner + first]);
        }
        result[first] = total;
      }
    }
  });
}

void running_sums(const Around& at) {
  std::copy_n(at.x, at.outer * at.count * at.inner, at.result);
  for (Index row = 0; row < at.outer; ++row) {
    float* sums = at.result + row * at.count * at.inner;
    for (Index i = at.inner; i < at.count * at.inner; ++i) {
      sums[i] += sums[i - at.inner];
    }
  }
}

/// NaN counts as the largest, and of equal values the first comes first.
void indices_of_largest(const Around& at) {
  if (at.result_count > at.count) {
    throw std::out_of_range(
        fmt::format("it asks for the {} largest of {} values", at.result_count, at.count));
  }
  thread_local std::vector<Index> order;
  order.resize(at.count);
  for (Index line = 0; line < at.outer * at.inner; ++line) {
    const Index row = line / at.inner;
    const float* x = at.x + row * at.count * at.inner + line % at.inner;
    std::iota(order.begin(), order.end(), 0);
    std::ranges::partial_sort(order, order.begin() + at.result_count, [&](Index a, Index b) {
      const float first = x[a * at.inner];
      const float second = x[b * at.inner];
      if (std::isnan(first) != std::isnan(second)) {
        return std::isnan(first);
      }
      return first > second || (!(first < second) && a < b);
    });
    for (Index i = 0; i < at.result_count; ++i) {
      at.result[(row * at.result_count + i) * at.inner + line % at.inner] =
          static_cast<float>(order[i]);
    }
  }
}

/// Calls `use` with the place of each index, and that of the value which it names among `entries`.
template <class Use>
void for_indices(const Around& at, Index indices, Index entries, const Use& use) {
  for (Index line = 0; line < at.outer * indices; ++line) {
    for (Index i = 0; i < at.inner; ++i) {
      const Index own = line * at.inner + i;
      use(own, (line / indices * entries + position_among(at.index[own], entries)) * at.inner + i);
    }
  }
}

void gather_values(const Around& at) {
  for_indices(at, at.result_count, at.count,
              [&](Index own, Index named) { at.result[own] = at.x[named]; });
}

void scatter_values(const Around& at) {
  std::fill_n(at.result, at.outer * at.result_count * at.inner, 0.0F);
  for_indices(at, at.count, at.result_count,
              [&](Index own, Index named) { at.result[named] += at.x[own]; });
}

void take_rows(const Around& at) {
  for (Index row = 0; row < at.result_count; ++row) {
    std::copy_n(at.x + position_among(at.index[row], at.count) * at.inner, at.inner,
                at.result + row * at.inner);
  }
}

void put_rows(const Around& at) {
  std::fill_n(at.result, at.result_count * at.inner, 0.0F);
  for (Index row = 0; row < at.count; ++row) {
    for_each_index(at.inner,
                   [to = at.result + position_among(at.index[row], at.result_count) * at.inner,
                    from = at.x + row * at.inner](Index i) { to[i] += from[i]; });
  }
}

auto loop_of(Code code) -> void (*)(const Around&) {
  switch (code) {
    case Code::sum:
      return reduce<Adding>;
    case Code::max:
      return reduce<Largest>;
    case Code::cumsum:
      return running_sums;
    case Code::top:
      return indices_of_largest;
    case Code::gather:
      return gather_values;
    case Code::scatter:
      return scatter_values;
    case Code::take:
      return take_rows;
    default:
      return put_rows;
  }
}

}  // namespace

Index position_among(float index, Index count) {
  const auto size = static_cast<float>(count);
  if (!(index >= -size && index < size) || static_cast<float>(static_cast<Index>(index)) != index) {
    throw std::out_of_range(
        fmt::format("the index {} is no whole number from 0 to {}", index, count - 1));
  }
  return static_cast<Index>(index) + (index < 0 ? count : 0);
}

Instruction axis_instruction(const Op& op, const View& result, const std::vector<View>& operands) {
  const auto axis = result.dims.begin() + op.axis;
  const Around sizes{std::accumulate(result.dims.begin(), axis, Index{1}, std::multiplies()),
                     operands[0].dims[op.axis], *axis,
                     std::accumulate(axis + 1, result.dims.end(), Index{1}, std::multiplies())};
  return [sizes, loop = loop_of(op.code), x = operands[0].start, index = operands.back().start,
          to = result.start](const Frame& frame) {
    Around at = sizes;
    at.x = x.in(frame);
    at.index = index.in(frame);
    at.result = to.in(frame);
    loop(at);
  };
}

}  // namespace netkiln::formula
