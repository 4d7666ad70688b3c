#include "data/split.hpp"

namespace netkiln {
namespace {

class JoinedSplit : public Split {
 public:
  JoinedSplit(std::shared_ptr<const Split> first, std::shared_ptr<const Split> second)
      : first_(std::move(first)), second_(std::move(second)) {}

  Index rows() const override { return first_->rows() + second_->rows(); }

  void gather_input(Index input, std::span<const Index> chosen, Tensor values) const override {
    for_each_row(chosen, [&](const Split& split, std::span<const Index> row, Index position) {
      split.gather_input(input, row, values.slice(position, 1));
    });
  }

  void gather_lengths(Index input, std::span<const Index> chosen,
                      std::span<Index> lengths) const override {
    for_each_row(chosen, [&](const Split& split, std::span<const Index> row, Index position) {
      split.gather_lengths(input, row, lengths.subspan(position, 1));
    });
  }

  void gather_target(Index head, std::span<const Index> chosen, Tensor values) const override {
    for_each_row(chosen, [&](const Split& split, std::span<const Index> row, Index position) {
      split.gather_target(head, row, values.slice(position, 1));
    });
  }

  void gather_weights(std::span<const Index> chosen, std::span<float> weights) const override {
    for_each_row(chosen, [&](const Split& split, std::span<const Index> row, Index position) {
      split.gather_weights(row, weights.subspan(position, 1));
    });
  }

  bool has_weights() const override { return first_->has_weights() || second_->has_weights(); }

  bool has_gaps(Index head) const override {
    return first_->has_gaps(head) || second_->has_gaps(head);
  }

 private:
  template <class Gather>
  void for_each_row(std::span<const Index> chosen, const Gather& gather) const {
    const Index border = first_->rows();
    for (Index position = 0; position < std::ssize(chosen); ++position) {
      const bool is_first = chosen[position] < border;
      const Index row = chosen[position] - (is_first ? 0 : border);
      gather(is_first ? *first_ : *second_, std::span(&row, 1), position);
    }
  }

  std::shared_ptr<const Split> first_;
  std::shared_ptr<const Split> second_;
};

}  // namespace

std::shared_ptr<const Split> join_splits(std::shared_ptr<const Split> first,
                                         std::shared_ptr<const Split> second) {
  return std::make_shared<const JoinedSplit>(std::move(first), std::move(second));
}

}  // namespace netkiln
