#include "kernels/lanes/lanes.hpp"

HWY_BEFORE_NAMESPACE();
namespace netkiln::kernels::NETKILN_UNIT {
namespace {

constexpr int sparse_vectors = lanes == 1 ? 1 : (lanes == 16 ? 10 : 12);

template <int vectors>
void sparse_rows(const Product& product, const NonZeros& list, Lookahead& lookahead) {
  const ConstMatrix start = product.start;
  const Matrix result = product.result;
  const float* panel = product.right.data;
  const Index lines_a_row =
      lookahead.lines() == 0 ? 0 : std::min<Index>(lookahead.lines() / result.rows + 1, 12);
  const Index last_lanes = result.columns - (vectors - 1) * lanes;
  const auto [factors, offsets, starts, row_step] = list;
  for (Index row = 0; row < result.rows; ++row) {
    for (Index line = 0; line < lines_a_row; ++line) {
      lookahead.request_line();
    }
    RowSums<vectors> line[1];
    begin_sums(line, start, row, last_lanes);
    for (Index next = starts[row * row_step], end = starts[row * row_step + 1]; next < end;
         ++next) {
      const Vector factor = splat(factors[next]);
      const float* values = panel + offsets[next];
      pin(values);
      NETKILN_UNROLLED
      for (int i = 0; i < vectors; ++i) {
        line[0].sums[i] = fused(factor, load(values + i * lanes), line[0].sums[i]);
      }
    }
    end_sums(line, result, row, last_lanes);
  }
}

template <int... vectors>
constexpr auto sparse_by_width(std::integer_sequence<int, vectors...> /*widths*/) {
  return std::array{sparse_rows<vectors + 1>...};
}

void sparse(const Product& product, const NonZeros& list, Lookahead& lookahead) {
  static constexpr auto by_width =
      sparse_by_width(std::make_integer_sequence<int, sparse_vectors>());
  by_width[(product.result.columns - 1) / lanes](product, list, lookahead);
}

using Places = hn::RebindToSigned<Floats>;

/// NaN is not zero.
HWY_INLINE auto non_zeros_of(Vector values) { return hn::Not(hn::Eq(values, hn::Zero(floats))); }

/// For each byte, the places of its set bits.
constexpr auto places_of_bits = [] {
  std::array<std::array<std::int32_t, 8>, 256> table{};
  for (unsigned bits = 0; bits < table.size(); ++bits) {
    for (unsigned rest = bits, found = 0; rest != 0; rest &= rest - 1) {
      table[bits][found++] = std::countr_zero(rest);
    }
  }
  return table;
}();

/// Appends the values that are not zero, and returns how many they are.
HWY_INLINE Index append(Vector values, hn::Vec<Places> first_column, hn::Vec<Places> stride,
                        float* to, std::int32_t* offsets) {
  const auto wanted = non_zeros_of(values);
  hn::Vec<Places> places;
  Index count = 0;
  if constexpr (lanes == 16) {
    places = hn::Compress(hn::Iota(Places(), 0), hn::RebindMask(Places(), wanted));
    count = static_cast<Index>(hn::CountTrue(floats, wanted));
  } else {
    std::array<std::uint8_t, 8> bits{};
    hn::StoreMaskBits(floats, wanted, bits.data());
    places = hn::LoadU(Places(), places_of_bits[bits[0]].data());
    count = __builtin_popcount(bits[0]);
  }
  store(hn::TableLookupLanes(values, hn::IndicesFromVec(floats, places)), to);
  hn::StoreU(hn::Mul(hn::Add(places, first_column), stride), Places(), offsets);
  return count;
}

void list(ConstMatrix matrix, Index panel_stride, const NonZeros& room) {
  const auto stride = hn::Set(Places(), static_cast<std::int32_t>(panel_stride));
  const auto [values, offsets, starts, row_step] = room;
  Index count = starts[0];
  for (Index row = 0; row < matrix.rows; ++row) {
    const float* from = matrix.data + row * matrix.row_stride;
    auto first = hn::Zero(Places());
    Index column = 0;
    for (; column + lanes <= matrix.columns; column += lanes) {
      count += append(load(from + column), first, stride, values + count, offsets + count);
      first = hn::Add(first, hn::Set(Places(), lanes));
    }
    if (column < matrix.columns) {
      count += append(load_first(from + column, matrix.columns - column), first, stride,
                      values + count, offsets + count);
    }
    starts[row + 1] = static_cast<std::int32_t>(count);
  }
}

float density(ConstMatrix matrix) {
  matrix = matrix.column_stride == 1 ? matrix : matrix.transposed();
  // Stretches along a diagonal, since both rows and columns have their habits. The rows are
  // not evenly spaced, or each might be the first step of a sequence.
  constexpr Index stretches = 16;
  const Index spacing = std::max<Index>(matrix.rows / stretches, 1);
  const Index length = std::min<Index>(matrix.columns, 32);
  std::size_t found = 0;
  for (Index i = 0; i < stretches; ++i) {
    const float* from = matrix.data +
                        (matrix.rows * i / stretches + i % spacing) * matrix.row_stride +
                        (matrix.columns - length) * (2 * i + 1) / (2 * stretches);
    for (Index done = 0; done < length; done += lanes) {
      const Vector values =
          done + lanes <= length ? load(from + done) : load_first(from + done, length - done);
      found += hn::CountTrue(floats, non_zeros_of(values));
    }
  }
  return static_cast<float>(found) / static_cast<float>(stretches * length);
}

bool all_finite(ConstMatrix matrix) {
  if (matrix.row_stride == matrix.columns) {
    matrix = {matrix.data, 1, matrix.rows * matrix.columns, 0};
  }
  // A finite number less itself is +0, which has no bit set.
  Vector bits = hn::Zero(floats);
  for (Index row = 0; row < matrix.rows; ++row) {
    const float* from = matrix.data + row * matrix.row_stride;
    Index column = 0;
    _Pragma("GCC unroll 4") for (; column + lanes <= matrix.columns; column += lanes) {
      const Vector values = load(from + column);
      bits = hn::Or(bits, hn::Sub(values, values));
    }
    if (column < matrix.columns) {
      const Vector values = load_first(from + column, matrix.columns - column);
      bits = hn::Or(bits, hn::Sub(values, values));
    }
  }
  return hn::AllTrue(floats, hn::Eq(bits, hn::Zero(floats)));
}

}  // namespace

void add_sparse(Unit& unit) {
  unit.sparse_columns = sparse_vectors * lanes;
  unit.sparse = sparse;
  unit.list = list;
  unit.density = density;
  unit.all_finite = all_finite;
}

}  // namespace netkiln::kernels::NETKILN_UNIT
HWY_AFTER_NAMESPACE();
