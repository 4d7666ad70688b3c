#include <netkiln/transform.hpp>
#include <netkiln/vectorize.hpp>

namespace netkiln {
namespace {

struct GaussianNoise : Transform {
  float stddev = 0.1F;

  static void describe(Spec<GaussianNoise>& spec) {
    spec.summary("Adds normal noise to every input value, without clipping the result.");
    spec.option("stddev", &GaussianNoise::stddev, "The noise's standard deviation.").at_least(0);
  }

  void apply(const Sample& sample) const override {
    sample.random.fill_normal(0, sample.scratch);
    for_each_index(std::ssize(sample.values),
                   [values = sample.values, noise = sample.scratch, scale = stddev](Index i) {
                     values[i] += scale * noise[i];
                   });
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(transforms_gaussian_noise, registry) {
  registry.add<netkiln::GaussianNoise>("gaussian_noise");
}
