#pragma once

#include <memory>
#include <netkiln/onnx.hpp>
#include <netkiln/sliced_layer.hpp>

#include "formula/layers/region.hpp"

namespace netkiln::formula {

/// A node that is derived from a formula. Each of its inputs has its own lengths, which
/// Pass::input_sequences gives, and an uneven output has those of the first.
class Derived {
 public:
  explicit Derived(std::unique_ptr<const Region> region) : region_(std::move(region)) {}
  virtual ~Derived() = default;

  /// A row's result depends on the other rows of its batch.
  virtual bool mixes_rows() const { return false; }
  /// See may_look_ahead.
  virtual bool looks_ahead(const std::vector<bool>& carries) const {
    return may_look_ahead(*region_, carries);
  }
  /// What each thread keeps for it, beside Pass::scratch.
  virtual double working_floats(Index /*batch_rows*/, bool /*training*/) const { return 0; }
  /// `lengths` has each uneven input's. Throws InputError if ONNX cannot say it.
  void export_onnx(OnnxNode& node, const std::vector<std::string>& lengths) const;

 protected:
  const Region& region() const { return *region_; }
  bool has_uneven_input() const { return is_uneven(region_->input_shapes[0]); }
  /// The floats in a step of an uneven tensor, or else in a row.
  Index width_of(const Extents& shape) const;
  /// Declares what follows from the region, given one row's FLOPs, and returns the output's shape.
  Shape declare(LayerSetup& setup, double flops);
  Index steps_out(Index steps_in) const;

 private:
  std::unique_ptr<const Region> region_;
  std::vector<Shape> input_shapes_;
  Shape shape_;
};

template <class Base>
class DerivedLayer : public Base, public Derived {
 public:
  using Derived::Derived;
  using Derived::export_onnx;

  Sees sees() const final { return has_uneven_input() ? Sees::sequences : Sees::rows; }
  Index output_length(Index length) const final { return steps_out(length); }
  bool export_onnx(OnnxNode& /*node*/) const final { return false; }
};

/// Element-wise chains, reductions and all else, in one pass over blocks.
std::unique_ptr<Layer> make_fused_layer(std::unique_ptr<const Region> region);
/// For a region with states, whose tensors have a row for each step of the batch.
std::unique_ptr<Layer> make_recurrent_layer(std::unique_ptr<const Region> region);
/// Each of these has the kernel for a Fusion, whose operands are the region's inputs.
std::unique_ptr<Layer> make_product_layer(std::unique_ptr<const Region> region,
                                          const Fusion& fusion);
std::unique_ptr<Layer> make_attention_layer(std::unique_ptr<const Region> region,
                                            const Fusion& fusion);

}  // namespace netkiln::formula
