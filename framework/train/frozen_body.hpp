#pragma once

#include "train/setup.hpp"

namespace netkiln {

/// A pretrained layer in which nothing learns. It is run once on each row of the data, and the
/// model that is trained starts from its outputs.
class FrozenBody {
 public:
  /// `network` has that layer alone, on the encoding's `input`.
  FrozenBody(Network network, Index input, const PreparedData& data);

  const Model& model() const { return network_.model; }
  const Shape& shape() const { return model().output(0).shape; }
  bool is_uneven() const { return model().output(0).lengths != even_rows; }
  /// Of all rows' outputs, and with the memory that computing them takes.
  double output_bytes() const;
  double bytes() const;

  /// Computes the outputs of all the data's splits, or finds them in the cache.
  void compute();
  /// Returns the seconds that `compute` would take, judged by a few rows. In its place, it makes
  /// all outputs zero, which serves only to time the rest.
  double time_in_place_of_computing();
  /// For rows of one of those splits. Many threads call it at once.
  void gather(const Split& split, std::span<const Index> rows, Tensor values) const;

 private:
  struct Outputs {
    std::string name;
    std::shared_ptr<const Split> split;
    /// Where each row's values start, and last their end.
    LongArray<Index> starts = {};
    Cells values = {};
  };

  /// Stands for the weights, the arithmetic and the rows as they are preprocessed.
  std::string cache_key(const Split& split) const;
  Cells run_on(const Outputs& outputs) const;

  Network network_;
  Index input_;
  bool uses_cache_;
  std::vector<Outputs> outputs_;
};

/// Takes out of the setup's model, which has no weights yet, each layer that can be one.
void set_frozen_bodies_apart(Setup& setup);

}  // namespace netkiln
