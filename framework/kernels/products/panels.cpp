#include <netkiln/panels.hpp>

#include "kernels/arithmetic.hpp"
#include "kernels/onednn/operations.hpp"
#include "kernels/products/products.hpp"
#include "kernels/record.hpp"

namespace netkiln {
namespace {

/// Every unit's widths are powers of two up to this.
constexpr Index widest_kept_panel = 128;

Index panel_width(const Panels& panels) {
  const kernels::Unit& unit = kernels::unit();
  return unit.lanes == 1 ? widest_kept_panel
                         : (panels.meets_lone_rows ? 8 * unit.lanes : unit.dense_columns);
}

/// From a column to the end of its panel.
Matrix panel_from(const Panels& panels, Index width, Index column) {
  const Index first = column & -width;
  return {panels.data + first * panels.rows + column - first, panels.rows,
          std::min(first + width, panels.columns) - column, width};
}

}  // namespace

// The spare line is for reading whole vectors from any column.
Index Panels::size() const {
  return Shape{rows, kernels::round_up(columns, widest_kept_panel)}.size() +
         kernels::floats_per_line;
}

void Panels::fill(ConstMatrix source) const {
  const Index width = panel_width(*this);
  for (Index first = 0; first < columns; first += width) {
    const Matrix panel = panel_from(*this, width, first);
    kernels::unit().copy(source.column_range(first, panel.columns), panel);
  }
}

void Panels::multiply(ConstMatrix left, Index first, Matrix product, ConstMatrix start) const {
  using namespace kernels;
  const Unit& kernels = unit();
  const Index width = panel_width(*this);
  const Index end = first + product.columns;
  for (Index column = first; column < end;) {
    const Matrix panel = panel_from(*this, width, column);
    const Index count = std::min(panel.columns, end - column);
    Product part = Product{left, panel, product, start}.columns(column - first, count);
    part.right = panel.column_range(0, count);
    column += count;
    if (kernels.lanes == 1 && is_native()) {
      if (start.data != nullptr && start.data != product.data) {
        kernels.copy(part.start, part.result);
      }
      onednn::multiply(left, part.right, part.result, start.data != nullptr, Precision::f32);
    } else {
      note("netkiln:dense");
      Lookahead next = left.rows == 1
                           ? Lookahead()
                           : Lookahead(panel_from(*this, width, column < end ? column : first));
      kernels.dense(part, one_stretch, next);
    }
  }
}

}  // namespace netkiln
