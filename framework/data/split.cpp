#include "data/split.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "data/targets.hpp"

namespace netkiln {
namespace {

bool lacks_a_value(const Column& column, const LongArray<Index>& rows) {
  const Index width = column.shape.size();
  return column.has_steps() || column.cells.visit([&](const auto* values) {
    return std::ranges::any_of(rows, [&](Index row) {
      const auto* first = values + row * column.cells.stride;
      return std::any_of(first, first + width, [](double value) { return std::isnan(value); });
    });
  });
}

class EncodedSplit : public Split {
 public:
  EncodedSplit(const RowSet& set, LongArray<Index> rows, const Encoding& encoding)
      : encoders_(encoding.inputs), rows_(std::move(rows)) {
    const std::vector<const Column*> columns = set.raw.with(Column::Role::input);
    auto column = columns.begin();
    for (const InputEncoding& input : encoders_) {
      std::vector<Part>& parts = inputs_.emplace_back();
      lengths_.push_back(input.columns[0]->bind_lengths(**column));
      Index first = 0;
      for (const auto& encoder : input.columns) {
        parts.push_back({encoder->bind(**column++), first});
        first += encoder->shape().size();
      }
    }
    if (const Column* weights = set.raw.find(Column::Role::weight)) {
      weights_ = weights->cells;
    }
    for (std::size_t head = 0; head < set.targets.size(); ++head) {
      const TargetEncoding& target = encoding.targets[head];
      gaps_.push_back(!target.columns.empty() && lacks_a_value(set.targets[head], rows_));
      if (!target.columns.empty()) {
        targets_.push_back({{bind_target(target, set.targets[head], set.raw.source), 0}});
      } else {
        targets_.push_back(target.is_penalty() ? std::vector<Part>()
                                               : inputs_[encoding.find_input(target.input)]);
      }
    }
  }

  Index rows() const override { return std::ssize(rows_); }

  void gather_input(Index input, std::span<const Index> chosen, Tensor values) const override {
    gather(inputs_[input], chosen, values);
  }

  void gather_lengths(Index input, std::span<const Index> chosen,
                      std::span<Index> lengths) const override {
    for (std::size_t i = 0; i < chosen.size(); ++i) {
      lengths_[input]({&rows_[chosen[i]], 1}, lengths.subspan(i, 1));
    }
  }

  void gather_target(Index head, std::span<const Index> chosen, Tensor values) const override {
    gather(targets_[head], chosen, values);
  }

  void gather_weights(std::span<const Index> chosen, std::span<float> weights) const override {
    for (std::size_t i = 0; i < chosen.size(); ++i) {
      weights[i] = has_weights() ? static_cast<float>(weights_.at(rows_[chosen[i]])) : 1;
    }
  }

  bool has_weights() const override { return weights_.data != nullptr; }
  bool has_gaps(Index head) const override { return gaps_[head]; }
  Index file_row(Index row) const override { return rows_[row]; }

 private:
  struct Part {
    ColumnGather gather;
    Index first;
  };

  /// So few rows at a time that they stay in the cache from one column to the next.
  void gather(const std::vector<Part>& parts, std::span<const Index> chosen, Tensor values) const {
    if (parts.size() == 1 && rows_.back() + 1 == std::ssize(rows_)) {
      parts[0].gather(chosen, values.data, values.width);
      return;
    }
    std::array<Index, 512> rows;
    const Index piece = parts.size() > 1 ? 32 : std::ssize(rows);
    for (Index done = 0; done < std::ssize(chosen); done += piece) {
      const Index count = std::min(piece, std::ssize(chosen) - done);
      for (Index i = 0; i < count; ++i) {
        rows[i] = rows_[chosen[done + i]];
      }
      for (const Part& part : parts) {
        part.gather(std::span(rows).first(count), &values(done, part.first), values.width);
      }
    }
  }

  std::vector<InputEncoding> encoders_;
  LongArray<Index> rows_;
  std::vector<std::vector<Part>> inputs_;
  std::vector<LengthGather> lengths_;
  std::vector<std::vector<Part>> targets_;
  std::vector<bool> gaps_;
  Cells weights_;
};

}  // namespace

std::shared_ptr<const Split> encode_rows(const RowSet& set, LongArray<Index> rows,
                                         const Encoding& encoding) {
  return std::make_shared<const EncodedSplit>(set, std::move(rows), encoding);
}

}  // namespace netkiln
