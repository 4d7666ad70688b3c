#include <bit>
#include <cmath>

#include "kernels/products/products.hpp"
#include "kernels/record.hpp"

// All forms of a product have the same bits, so the data may choose among them. Costs are in
// cycles, and roughly right for recent cores.

namespace netkiln::kernels {
namespace {

constexpr float transposing_a_value = 0.25F;
/// Below these, looking for zeros costs more than skipping them could save.
constexpr float fewest_cycles_to_sample = 20'000;
constexpr Index least_depth_to_sample = 24;

thread_local Staging flipped_staging;
thread_local Staging thin_staging;

/// A single row or column lies both ways.
ConstMatrix plain(ConstMatrix matrix) {
  matrix.column_stride = matrix.columns == 1 ? 1 : matrix.column_stride;
  return matrix;
}

/// The product as it stands, or that of the transposes.
struct Orientation {
  ConstMatrix left;
  ConstMatrix right;
  /// Of getting the result back.
  float turning = 0;

  float vectors() const {
    return static_cast<float>((right.columns + lanes - 1) >>
                              std::countr_zero<std::uint64_t>(lanes));
  }

  float panel_cost(float of_contiguous_vector) const {
    const float of_row = right.column_stride == 1
                             ? vectors() * of_contiguous_vector
                             : std::max<float>(right.columns * transposing_a_value, 2);
    return static_cast<float>(right.rows) * of_row;
  }

  /// A left side with each step on another cache line is turned, or else read as slowly.
  float left_cost() const {
    return left.column_stride > 2 * floats_per_line
               ? static_cast<float>(left.rows * left.columns) * transposing_a_value
               : 0;
  }

  float dense_cost() const {
    const float sums = static_cast<float>(left.rows) * vectors();
    return std::max(0.55F * sums, 4.0F) * static_cast<float>(left.columns) + 2 * sums +
           panel_cost(1) + left_cost() + turning;
  }

  float sparse_cost(float density) const {
    const float values = static_cast<float>(left.rows) * static_cast<float>(left.columns);
    const float of_factor = std::max((lanes == 16 ? 0.95F : 0.65F) * vectors(), 4.0F);
    const float of_word = 12 + 4 * vectors();
    return values * (density * of_factor + of_word / 80 + (left.stamp == 0 ? 0.4F : 0.1F)) +
           panel_cost(2.5F) + turning;
  }

  Index lanes = unit().lanes;
};

float density_of(ConstMatrix matrix) {
  return matrix.row_stride == 1 || matrix.column_stride == 1 ? unit().density(matrix) : 1;
}

bool is_one_line(ConstMatrix matrix) { return matrix.columns == 1 && matrix.row_stride == 1; }

enum class Form { dense, sparse, thin };

void multiply_in_form(Product product, Form form) {
  switch (form) {
    case Form::dense:
      note("netkiln:dense");
      return multiply_dense(product);
    case Form::sparse:
      note("netkiln:sparse");
      return multiply_sparse(product);
    case Form::thin:
      note("netkiln:thin");
      product.right = product.right.column_stride == 1 ? product.right
                                                       : copy_by_rows(product.right, thin_staging);
      return unit().thin(product);
  }
}

void multiply_flipped(const Product& product, const Orientation& flipped, Form form) {
  const Index rows = product.result.columns;
  const Index columns = product.result.rows;
  const bool in_place = is_one_line(product.result);
  const Matrix result = in_place ? Matrix{product.result.data, 1, columns, columns}
                                 : flipped_staging.matrix(rows, columns);
  if (product.start.data != nullptr && product.start.data != result.data) {
    unit().copy(product.start.transposed(), result);
  }
  multiply_in_form(
      {flipped.left, flipped.right, result, product.start.data == nullptr ? ConstMatrix{} : result},
      form);
  if (!in_place) {
    unit().copy(result.transposed(), product.result);
  }
}

}  // namespace

void multiply_chains(const Product& product) {
  const Orientation straight{product.left, plain(product.right)};
  const float turnings =
      (is_one_line(product.result) ? 0 : 1) + (product.start.data == nullptr ? 0 : 1);
  const Orientation flipped{product.right.transposed(), plain(product.left.transposed()),
                            turnings * transposing_a_value *
                                static_cast<float>(product.result.rows * product.result.columns)};
  if (is_thin(product)) {
    return product.result.rows == 1
               ? multiply_in_form({straight.left, straight.right, product.result, product.start},
                                  Form::thin)
               : multiply_flipped(product, flipped, Form::thin);
  }
  std::array costs{straight.dense_cost(), flipped.dense_cost(), INFINITY, INFINITY};
  if (const float dense = std::min(costs[0], costs[1]);
      dense > fewest_cycles_to_sample && product.left.columns >= least_depth_to_sample) {
    for (const int turn : {0, 1}) {
      const Orientation& way = turn == 0 ? straight : flipped;
      if (way.sparse_cost(0.05F) < dense) {
        const float density = density_of(way.left);
        costs[2 + turn] = density < 1 ? way.sparse_cost(density) : INFINITY;
      }
    }
  }
  const auto best = std::ranges::min_element(costs) - costs.begin();
  if (best % 2 == 0) {
    multiply_in_form({straight.left, straight.right, product.result, product.start},
                     best >= 2 ? Form::sparse : Form::dense);
  } else {
    multiply_flipped(product, flipped, best >= 2 ? Form::sparse : Form::dense);
  }
}

}  // namespace netkiln::kernels
