#pragma once

#include <cmath>
#include <netkiln/initializer.hpp>
#include <string>

namespace netkiln {

inline void draw_uniform(const Initialization& tensor, double low, double high) {
  tensor.random.fill_uniform(0, tensor.values);
  for (float& value : tensor.values) {
    value = static_cast<float>(low + value * (high - low));
  }
}

inline void draw_normal(const Initialization& tensor, double mean, double stddev) {
  tensor.random.fill_normal(0, tensor.values);
  for (float& value : tensor.values) {
    value = static_cast<float>(mean + value * stddev);
  }
}

/// Uniform about zero, with the given standard deviation.
inline void draw_centred_uniform(const Initialization& tensor, double stddev) {
  const double bound = std::sqrt(3.0) * stddev;
  draw_uniform(tensor, -bound, bound);
}

struct XavierInitializer : Initializer {
  double gain = 1;

  template <class T>
  static void describe_scale(Spec<T>& spec) {
    spec.option("gain", &T::gain, "Multiplies every value.").above(0);
  }

  double stddev(const Initialization& tensor) const {
    return gain * std::sqrt(2 / static_cast<double>(tensor.fan_in + tensor.fan_out));
  }
};

struct KaimingInitializer : Initializer {
  double slope = 0;
  std::string mode = "fan_in";

  template <class T>
  static void describe_scale(Spec<T>& spec) {
    spec.option("slope", &T::slope, "Slope of the leaky_relu that follows; 0 for relu.");
    spec.option("mode", &T::mode, "Keep the variance going forward (fan_in) or back (fan_out).")
        .one_of({"fan_in", "fan_out"});
  }

  double stddev(const Initialization& tensor) const {
    const auto fan = static_cast<double>(mode == "fan_in" ? tensor.fan_in : tensor.fan_out);
    return std::sqrt(2 / ((1 + slope * slope) * fan));
  }
};

}  // namespace netkiln
