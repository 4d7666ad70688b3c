#pragma once

#include <mutex>
#include <set>

#include "formula/layers/region.hpp"
#include "formula/program/program.hpp"

namespace netkiln::formula {

/// The programs of a region's forward and backward passes, made when a size is first met. What
/// depends on the parameters alone is held: it is computed once for all blocks, and so is its part
/// of the backward pass. A block's backward pass computes again what it needs of the forward pass.
class Passes {
 public:
  /// With `traces`, blocks are cut along that axis of `count`.
  Passes(const Region& region, std::map<int, AxisTrace> traces, Extent count);

  /// How many rows or steps a block should have, given how many of them make a row.
  Index units_in_block(Index units_in_row) const;
  /// Of one row's forward pass, and a bound on the floats that such a block needs.
  double flops() const;
  double room(const Sizes& sizes) const;
  bool multiplies_by_weights() const { return multiplies_by_weights_; }

  /// One layer call. Point it at a block's tensors, and run it.
  class Call {
   public:
    /// It adds to those of the parameters' gradients that are not empty.
    Call(const Passes& passes, const Pass& pass, bool is_backward,
         std::span<const std::span<float>> parameter_gradients = {});

    /// An input whose gradient is null gets none.
    void set_input(Index number, const float* values, float* gradient = nullptr);
    void set_state(Index number, const float* values, float* gradient = nullptr);
    /// The output is result 0, and the states' next values follow.
    void set_result(Index number, float* values, const float* gradient = nullptr);
    void run(const std::vector<Index>& unknowns, Index units, Index first_row);
    /// Ends a backward pass.
    void finish();

   private:
    void set(Index slot, const float* values, const float* gradient);

    const Passes& passes_;
    std::vector<float*> slots_;
    Frame frame_;
    Sizes sizes_;
    bool is_backward_;
    bool learns_ = false;
    const Program* program_ = nullptr;
  };

 private:
  enum class Part { held, block };

  void find_held();
  const Program& program(Part part, const Sizes& sizes, bool is_backward,
                         const std::vector<float*>& slots) const;
  Program compile(Part part, const Sizes& sizes, bool is_backward,
                  const std::vector<float*>& slots) const;

  const Region& region_;
  std::map<int, AxisTrace> traces_;
  Extent count_;
  /// The operations that a block computes, and those that are held for it, parameters aside.
  std::vector<int> block_order_;
  std::vector<int> held_;
  std::set<int> learned_held_;
  /// Each slot's gradient lies `slot_count_` further on.
  std::map<int, int> slots_;
  int first_parameter_ = 0;
  int first_held_ = 0;
  int first_result_ = 0;
  int slot_count_ = 0;
  bool multiplies_by_weights_ = false;

  mutable std::mutex mutex_;
  mutable std::map<std::vector<Index>, Program> programs_;
};

}  // namespace netkiln::formula
