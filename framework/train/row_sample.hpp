#pragma once

#include "data/split.hpp"

namespace netkiln {

/// Some rows of a split, which must outlive it.
class ChosenRows : public Split {
 public:
  ChosenRows(const Split& whole, LongArray<Index> rows) : whole_(whole), rows_(std::move(rows)) {}

  Index rows() const override { return std::ssize(rows_); }
  void gather_input(Index input, std::span<const Index> chosen, Tensor values) const override {
    whole_.gather_input(input, in_whole(chosen), values);
  }
  void gather_lengths(Index input, std::span<const Index> chosen,
                      std::span<Index> lengths) const override {
    whole_.gather_lengths(input, in_whole(chosen), lengths);
  }
  void gather_target(Index head, std::span<const Index> chosen, Tensor values) const override {
    whole_.gather_target(head, in_whole(chosen), values);
  }
  void gather_weights(std::span<const Index> chosen, std::span<float> weights) const override {
    whole_.gather_weights(in_whole(chosen), weights);
  }
  void gather_scales(Index head, std::span<const Index> chosen,
                     Rows<RowScale> scales) const override {
    whole_.gather_scales(head, in_whole(chosen), scales);
  }
  bool has_scales() const override { return whole_.has_scales(); }
  bool has_weights() const override { return whole_.has_weights(); }
  bool has_gaps(Index head) const override { return whole_.has_gaps(head); }
  Index file_row(Index row) const override { return whole_.file_row(rows_[row]); }

  const Split& whole() const { return whole_; }
  std::vector<Index> in_whole(std::span<const Index> chosen) const;

 private:
  const Split& whole_;
  LongArray<Index> rows_;
};

/// All of `count` positions, or one at random from each of `most` equal stretches, in rising order.
/// They are always the same ones.
std::vector<Index> sample_positions(Index count, Index most);

}  // namespace netkiln
