#pragma once

#include <algorithm>
#include <cmath>
#include <netkiln/columns.hpp>
#include <string_view>
#include <unordered_map>

namespace netkiln {

/// Finds the rows that must not be parted: copies, and those of one group or id.
class Kinship {
 public:
  /// Numbers a set's rows after those added before, and returns its first row's number. The rows
  /// have one input, and must outlive this.
  Index add(const RawRows& rows) {
    const Index first = std::ssize(parents_);
    const Column& input = *rows.find(Column::Role::input);
    const Column* group = rows.find(Column::Role::group);
    const Column* names = group != nullptr ? group : rows.find(Column::Role::id);
    // Each file may number its rows from 1, so ids count only within one.
    FirstRows ids;
    for (Index row = 0; row < rows.count; ++row) {
      parents_.push_back(first + row);
      join_last(contents_, input.cells.visit([&](const auto* values) {
        return std::string_view(reinterpret_cast<const char*>(values + row * input.cells.stride),
                                input.shape.size() * sizeof(*values));
      }));
      if (names != nullptr && !std::isnan(names->cells.at(row))) {
        join_last(group != nullptr ? groups_ : ids,
                  names->texts[static_cast<Index>(names->cells.at(row))]);
      }
    }
    return first;
  }

  /// The first of the rows that must stay with this one.
  Index eldest(Index row) {
    while (parents_[row] != row) {
      row = parents_[row] = parents_[parents_[row]];
    }
    return row;
  }

 private:
  using FirstRows = std::unordered_map<std::string_view, Index>;

  void join_last(FirstRows& known, std::string_view key) {
    const Index row = std::ssize(parents_) - 1;
    const Index own = eldest(row);
    const Index other = eldest(known.emplace(key, row).first->second);
    parents_[std::max(own, other)] = std::min(own, other);
  }

  std::vector<Index> parents_;
  FirstRows contents_;
  FirstRows groups_;
};

}  // namespace netkiln
