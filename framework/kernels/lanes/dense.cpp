#include "kernels/lanes/lanes.hpp"

HWY_BEFORE_NAMESPACE();
namespace netkiln::kernels::NETKILN_UNIT {
namespace {

constexpr int dense_vectors = lanes == 1 ? 1 : (registers == 32 ? 4 : 2);

constexpr int lone_row_vectors = 8;

/// As many as the registers hold. Eight sums are the fewest that keep the multipliers busy.
constexpr int block_rows(int vectors) { return lanes == 1 ? 1 : (vectors < dense_vectors ? 8 : 6); }

// On x86 these are assembly, because GCC, left to order them, runs out of registers.

struct Singles {
  static HWY_INLINE void multiply_add(Vector& sum, Vector a, Vector b) {
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
    asm volatile("vfmadd231ps %2, %1, %0" : "+v"(sum.raw) : "v"(a.raw), "v"(b.raw));
#else
    sum = fused(a, b, sum);
#endif
  }
};

#if HWY_TARGET == HWY_AVX3
/// Both products of a lane's two bf16 numbers go into its f32 sum.
struct Pairs {
  static HWY_INLINE void multiply_add(Vector& sum, Vector a, Vector b) {
    asm volatile("vdpbf16ps %2, %1, %0" : "+v"(sum.raw) : "v"(a.raw), "v"(b.raw));
  }
};
#endif

/// Walks along the depth of a block of rows. One pointer reaches three of them.
template <int rows>
struct Factors {
  const char* thirds[(rows + 2) / 3];
  Index row_bytes;
  Index step_bytes;

  HWY_INLINE Factors(const float* first, Index row_stride, Index column_stride)
      : row_bytes(row_stride * 4), step_bytes(column_stride * 4) {
    pin(row_bytes);
    NETKILN_UNROLLED
    for (int row = 0; row < rows; row += 3) {
      thirds[row / 3] = reinterpret_cast<const char*>(first) + row * row_bytes;
    }
  }
  HWY_INLINE float operator[](int row) const {
    return *reinterpret_cast<const float*>(thirds[row / 3] + row % 3 * row_bytes);
  }
  HWY_INLINE void advance() {
    NETKILN_UNROLLED
    for (const char*& third : thirds) {
      third += step_bytes;
      pin(third);
    }
  }
};

template <class Kind, int rows, int vectors>
HWY_INLINE void dense_step(RowSums<vectors> (&block)[rows], Factors<rows>& factors,
                           const float*& values, Index stride) {
  Vector right[vectors];
  NETKILN_UNROLLED
  for (int i = 0; i < vectors; ++i) {
    right[i] = load(values + i * lanes);
    // A lone row waits for memory, and the CPU's own prefetching stops at each page.
    if (vectors == lone_row_vectors && i * lanes % 16 == 0) {
      __builtin_prefetch(values + 8 * stride + i * lanes);
    }
  }
  NETKILN_UNROLLED
  for (int row = 0; row < rows; ++row) {
    const Vector factor = splat(factors[row]);
    NETKILN_UNROLLED
    for (int i = 0; i < vectors; ++i) {
      Kind::multiply_add(block[row].sums[i], factor, right[i]);
    }
  }
  factors.advance();
  values += stride;
  pin(values);
}

template <int rows, int vectors>
HWY_INLINE void request_rows(const Matrix& matrix, Index first) {
  const float* row = matrix.data + first * matrix.row_stride;
  for (int number = 0; number < rows; ++number, row += matrix.row_stride) {
    NETKILN_UNROLLED
    for (Index column = 0; column < vectors * lanes; column += 16) {
      __builtin_prefetch(row + column);
    }
  }
}

/// The rows from `first` to `end`, a block at a time, with that block of the result in registers.
template <class Kind, int rows, int vectors>
void dense_blocks(const Product& product, Stretches stretches, Index first, Index end,
                  Lookahead& lookahead) {
  constexpr Index steps_at_once = 4;
  const ConstMatrix left = product.left;
  const Index right_stride = product.right.row_stride;
  const Index last_lanes = product.result.columns - (vectors - 1) * lanes;
  for (; first < end; first += rows) {
    RowSums<vectors> block[rows];
    begin_sums(block, product.start, first, last_lanes);
    if (left.columns >= 64 && first + rows < end) {
      request_rows<rows, vectors>(product.result, first + rows);
    }
    const float* values = product.right.data;
    for (const Index offset : stretches) {
      Factors<rows> factors(left.data + first * left.row_stride + offset, left.row_stride,
                            left.column_stride);
      Index depth = left.columns;
      for (; depth >= steps_at_once; depth -= steps_at_once) {
        NETKILN_UNROLLED
        for (int line = 0; line < (lanes == 16 ? 2 : 1); ++line) {
          lookahead.request_line();
        }
        NETKILN_UNROLLED
        for (Index step = 0; step < steps_at_once; ++step) {
          dense_step<Kind>(block, factors, values, right_stride);
        }
      }
      _Pragma("GCC unroll 1") for (; depth > 0; --depth) {
        dense_step<Kind>(block, factors, values, right_stride);
      }
    }
    end_sums(block, product.result, first, last_lanes);
  }
}

template <class Kind, int vectors, int... rows>
void dense_rows(const Product& product, Stretches stretches, Lookahead& lookahead,
                std::integer_sequence<int, rows...>) {
  constexpr Index most = sizeof...(rows);
  static constexpr std::array by_rows{dense_blocks<Kind, rows + 1, vectors>...};
  const Index count = product.left.rows;
  // A last block of a few rows would have too few sums, so all are of one size or the next.
  const Index blocks = (count + most - 1) / most;
  Index size = most;
  while (size * blocks > count) {
    --size;
  }
  const Index in_larger = (count - size * blocks) * (size + 1);
  if (in_larger > 0) {
    by_rows[size](product, stretches, 0, in_larger, lookahead);
  }
  by_rows[size - 1](product, stretches, in_larger, count, lookahead);
}

template <class Kind, int vectors = dense_vectors>
HWY_INLINE void dense_panel(const Product& product, Stretches stretches, Lookahead& lookahead) {
  if constexpr (vectors > 1) {
    if (product.result.columns <= (vectors - 1) * lanes) {
      return dense_panel<Kind, vectors - 1>(product, stretches, lookahead);
    }
  }
  dense_rows<Kind, vectors>(product, stretches, lookahead,
                            std::make_integer_sequence<int, block_rows(vectors)>());
}

template <class Kind>
void dense(const Product& product, Stretches stretches, Lookahead& lookahead) {
  constexpr Index widest = dense_vectors * lanes;
  if (product.result.columns <= widest) {
    return dense_panel<Kind>(product, stretches, lookahead);
  }
  Product part = product;
  for (Index rest = product.result.columns; rest > 0;) {
    Index width = std::min(rest, widest);
    if (product.left.rows == 1 && rest >= lone_row_vectors * lanes) {
      part.result.columns = width = lone_row_vectors * lanes;
      dense_blocks<Kind, 1, lone_row_vectors>(part, stretches, 0, 1, lookahead);
    } else {
      // Two middling panels are faster than a full one and one vector.
      width -= dense_vectors > 2 && rest > widest && rest <= widest + lanes ? lanes : 0;
      part.result.columns = width;
      dense_panel<Kind>(part, stretches, lookahead);
    }
    part.right.data += width;
    part.result.data += width;
    part.start.data += part.start.data == nullptr ? 0 : width;
    rest -= width;
  }
}

/// With so few sums, one chain each would leave the multipliers waiting.
template <int vectors>
void thin_columns(const Product& product) {
  constexpr int chains = 4;
  const ConstMatrix left = product.left;
  const ConstMatrix right = product.right;
  const Index last_lanes = product.result.columns - (vectors - 1) * lanes;
  RowSums<vectors> parts[chains];
  begin_sums(parts, {}, 0, last_lanes);
  RowSums<vectors> total[1];
  begin_sums(total, product.start, 0, last_lanes);
  // Until the last rows, a vector that reaches past one stays within the matrix.
  const Index spare_rows = right.row_stride < vectors * lanes ? vectors * lanes : 1;
  Index first = 0;
  for (; right.row_stride > 0 && first + chains + spare_rows <= left.columns; first += chains) {
    NETKILN_UNROLLED
    for (int chain = 0; chain < chains; ++chain) {
      const Vector factor = splat(left.data[(first + chain) * left.column_stride]);
      const float* row = right.data + (first + chain) * right.row_stride;
      NETKILN_UNROLLED
      for (int i = 0; i < vectors; ++i) {
        parts[chain].sums[i] = fused(factor, load(row + i * lanes), parts[chain].sums[i]);
      }
    }
  }
  for (; first < left.columns; first += chains) {
    NETKILN_UNROLLED
    for (int chain = 0; chain < chains; ++chain) {
      if (const Index depth = first + chain; depth < left.columns) {
        const Vector factor = splat(left.data[depth * left.column_stride]);
        const float* row = right.data + depth * right.row_stride;
        NETKILN_UNROLLED
        for (int i = 0; i < vectors; ++i) {
          const Vector values =
              i < vectors - 1 ? load(row + i * lanes) : load_first(row + i * lanes, last_lanes);
          parts[chain].sums[i] = fused(factor, values, parts[chain].sums[i]);
        }
      }
    }
  }
  NETKILN_UNROLLED
  for (int i = 0; i < vectors; ++i) {
    total[0].sums[i] =
        hn::Add(total[0].sums[i], hn::Add(hn::Add(parts[0].sums[i], parts[1].sums[i]),
                                          hn::Add(parts[2].sums[i], parts[3].sums[i])));
  }
  end_sums(total, product.result, 0, last_lanes);
}

void thin(const Product& product) {
  for (Index first = 0; first < product.result.columns; first += 2 * lanes) {
    const Product part =
        product.columns(first, std::min(2 * lanes, product.result.columns - first));
    part.result.columns > lanes ? thin_columns<2>(part) : thin_columns<1>(part);
  }
}

}  // namespace

void add_dense(Unit& unit) {
  unit.dense_columns = dense_vectors * lanes;
  unit.dense_depth = lanes == 16 ? 256 : 512;
  unit.dense = dense<Singles>;
  unit.thin = thin;
#if HWY_TARGET == HWY_AVX3
  unit.dense_pairs = dense<Pairs>;
#endif
}

}  // namespace netkiln::kernels::NETKILN_UNIT
HWY_AFTER_NAMESPACE();
