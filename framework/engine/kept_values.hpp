#pragma once

#include <algorithm>
#include <netkiln/layer.hpp>

namespace netkiln {

/// While a sequence grows, hands on what was computed without it, such as an encoder's keys. The
/// layers before this one run only with the sequence's first steps.
class KeptValues final : public Layer {
 public:
  explicit KeptValues(bool is_uneven) : is_uneven_(is_uneven) {}

  Sees sees() const override { return is_uneven_ ? Sees::sequences : Sees::rows; }
  Shape setup(LayerSetup& setup) override {
    setup.is_generating = setup.is_causal = true;
    setup.kept = setup.input().size();
    return setup.input();
  }
  void forward(const Pass& pass) const override {
    if (pass.past == 0) {
      std::ranges::copy(pass.input().all(), pass.kept.begin());
    }
    std::copy_n(pass.kept.begin(), pass.output.size(), pass.output.data);
  }
  void backward(const Pass& /*pass*/) const override {}

 private:
  bool is_uneven_;
};

}  // namespace netkiln
