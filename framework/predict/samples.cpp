#include "predict/samples.hpp"

#include "predict/npy_header.hpp"
#include "support/output.hpp"
#include "train/sampling.hpp"

namespace netkiln {

void save_samples(const Experiment& experiment, const Network& network, Index count, Index seed,
                  std::filesystem::path out) {
  constexpr Index most_in_grid = 1024;
  const Sampler sampler(experiment, network);
  if (out.empty()) {
    out = sampler.draws_images() ? "samples.png" : "samples.npy";
  }
  const bool is_grid = require_ending(out, {".png", ".npy"}) == ".png";
  if (is_grid && (!sampler.draws_images() || count > most_in_grid)) {
    throw InputError(
        sampler.draws_images() ? "a grid holds at most 1,024 samples" : "the samples are no images",
        "give --out a name that ends in .npy");
  }
  const std::vector<float> samples = sampler.draw(count, seed);
  if (is_grid) {
    save_output(out, sampler.grid(samples));
    return;
  }
  std::string bytes = npy_header(count, sampler.shape(), sizeof(float));
  bytes.append(reinterpret_cast<const char*>(samples.data()), samples.size() * sizeof(float));
  save_output(out, bytes, npy_start);
}

}  // namespace netkiln
