#pragma once

#include <netkiln/onnx.hpp>
#include <netkiln/portable.hpp>
#include <netkiln/vectorize.hpp>

namespace netkiln {

/// Rotary positions. Value i of a head's first half and value i of its second turn together, by the
/// step's number times base^(-2i / width).
class Rotary {
 public:
  Rotary() = default;
  explicit Rotary(Index width, double base = 10'000) : speeds_(width / 2) {
    for (Index i = 0; i < half(); ++i) {
      speeds_[i] = static_cast<float>(
          portable::pow(base, -static_cast<double>(i) / static_cast<double>(half())));
    }
  }

  /// Turns each of a step's heads, or with a negative `step` turns them back. `room` holds one
  /// head.
  void turn(Index step, std::span<float> heads, float* room) const {
    vectorized(
        [speeds = speeds_.data(), half = half(), step = static_cast<float>(step), heads, room] {
          float* const cosines = room;
          float* const sines = room + half;
#pragma omp simd
          for (Index i = 0; i < half; ++i) {
            cosines[i] = portable::cos(step * speeds[i]);
            sines[i] = portable::sin(step * speeds[i]);
          }
          for (Index first = 0; first < std::ssize(heads); first += 2 * half) {
            float* const x = &heads[first];
            float* const y = x + half;
#pragma omp simd
            for (Index i = 0; i < half; ++i) {
              const float turned = x[i] * cosines[i] - y[i] * sines[i];
              y[i] = y[i] * cosines[i] + x[i] * sines[i];
              x[i] = turned;
            }
          }
        });
  }

  /// Of batch × heads × steps × width.
  std::string export_onnx(OnnxNode& node, const std::string& heads, Index steps) const {
    std::vector<float> cosines;
    std::vector<float> sines;
    for (Index at = 0; at < steps * 2 * half(); ++at) {
      const Index step = at / (2 * half());
      const float angle = static_cast<float>(step) * speeds_[at % half()];
      cosines.push_back(portable::cos(angle));
      sines.push_back(portable::sin(at % (2 * half()) < half() ? -angle : angle));
    }
    const std::vector<std::string> halves =
        node.add_several("Split", {heads}, {{"axis", Index{3}}}, 2);
    const std::string swapped = node.add("Concat", {halves[1], halves[0]}, {{"axis", Index{3}}});
    return node.add("Add", {node.add("Mul", {heads, node.constant({steps, 2 * half()}, cosines)}),
                            node.add("Mul", {swapped, node.constant({steps, 2 * half()}, sines)})});
  }

 private:
  Index half() const { return std::ssize(speeds_); }

  std::vector<float> speeds_;
};

}  // namespace netkiln
