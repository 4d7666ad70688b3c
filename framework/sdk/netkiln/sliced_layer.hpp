#pragma once

#include <netkiln/layer.hpp>

namespace netkiln {

/// Part `number` of `count`.
struct Slice {
  int number = 0;
  int count = 1;
};

/// A stretch of one parameter.
struct Tile {
  int parameter = 0;
  Index first = 0;
  Index count = 0;
};

struct Slicing {
  /// How many slices `forward_slice` and `backward_slice` take; 0 keeps to rows.
  int forward = 0;
  int backward = 0;
  /// Stretches that cover every learned parameter once, or none to sum gradients shard by shard.
  std::vector<Tile> tiles = {};
  /// Each slice packs its own part of the weights, and Pass::packed is empty. That suits weights
  /// that change with every step, so a layer that does not learn keeps to rows.
  bool packs_in_slices = false;
};

/// A layer whose weights are too large to be read again for every few rows. It can also cut its
/// work the other way: each task takes the whole batch and a part of the weights. A shard of rows
/// is the case of one slice, and of one tile for each parameter.
struct SlicedLayer : Layer {
  /// Must depend on shapes alone. Rows that are steps count as if each sequence had the most.
  virtual Slicing slice(Index batch_rows, Index shard_rows) const = 0;

  /// Sets this slice's part of the output.
  virtual void forward_slice(const Pass& pass, Slice slice) const = 0;
  /// Sets this slice's part of the input gradients.
  virtual void backward_slice(const Pass& pass, Slice slice) const = 0;
  /// Sets `gradient`. It must not read parameters, which other tiles are updating. A shared
  /// parameter comes in the tiles of its first layer, which are whole rows of its first axis.
  virtual void tile_gradient(const Pass& pass, const Tile& tile,
                             std::span<float> gradient) const = 0;

  /// `backward_slice` leaves in `pass.saved` what the tiles read, so it runs even where no input
  /// gradient is wanted.
  virtual bool prepares_tiles() const { return false; }

  void forward(const Pass& pass) const final { forward_slice(pass, {}); }
  /// Sets the parameter gradients, so they need not be cleared first.
  void backward(const Pass& pass) const final;
};

}  // namespace netkiln
