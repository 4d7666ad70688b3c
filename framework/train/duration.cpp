#include "train/duration.hpp"

#include <algorithm>

#include "train/frozen_body.hpp"
#include "train/training.hpp"

namespace netkiln {

double estimate_seconds(Setup& setup) {
  constexpr std::size_t least_steps = 3;
  constexpr std::size_t most_steps = 40;
  constexpr double most_seconds = 0.15;
  double frozen_seconds = 0;
  for (const InputSource& source : setup.network.sources) {
    frozen_seconds += source.body ? source.body->time_in_place_of_computing() : 0;
  }
  Training training(setup);
  std::vector<double> seconds;
  do {
    const double before = training.train_seconds();
    training.advance();
    seconds.push_back(training.train_seconds() - before);
  } while (!training.finished() && seconds.size() < most_steps &&
           (seconds.size() < least_steps || training.train_seconds() < most_seconds));
  std::ranges::sort(seconds);
  // A row that is only measured costs about a third of one that is trained on.
  const Split* validation = setup.data.find("validation");
  const double measuring = validation == nullptr
                               ? 0
                               : static_cast<double>(validation->rows()) / 3 /
                                     static_cast<double>(setup.data.train().rows());
  return frozen_seconds + seconds[(seconds.size() - 1) / 2] *
                              static_cast<double>(setup.total_steps) * (1 + measuring);
}

}  // namespace netkiln
