#pragma once

#include <netkiln/columns.hpp>
#include <vector>

#include "support/messages.hpp"

namespace netkiln {

/// Gathers the values of a column whose rows differ in length.
template <class T>
struct StepRows {
  /// How many values a step has.
  Index width = 1;
  LongArray<T> values = {};
  LongArray<double> starts = {0};

  Index rows() const { return std::ssize(starts) - 1; }
  /// The values that came since the last call are a row.
  void end_row() {
    const Index steps = std::ssize(values) / width;
    starts.push_back(static_cast<double>(steps));
  }

  template <class Values>
  void add_row(const Values& row) {
    values.insert(values.end(), row.begin(), row.end());
    end_row();
  }

  /// Refuses `file` before so many more values would outgrow the memory.
  void make_room(std::size_t more, const std::string& file) {
    if (const std::size_t needed = values.size() + more; needed > values.capacity()) {
      require_memory(2.0 * static_cast<double>(needed * sizeof(T)), file);
      values.reserve(2 * needed);
    }
  }

  void append(const StepRows& more, const std::string& file) {
    make_room(more.values.size(), file);
    values.insert(values.end(), more.values.begin(), more.values.end());
    const double first = starts.back();
    for (Index row = 1; row <= more.rows(); ++row) {
      starts.push_back(first + more.starts[row]);
    }
  }

  void move_into(Column& column) && {
    column.cells = Cells::of(std::move(values), width);
    column.starts = Cells::of(std::move(starts));
  }
};

}  // namespace netkiln
