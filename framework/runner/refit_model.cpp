#include "runner/refit_model.hpp"

#include <algorithm>
#include <cmath>

#include "support/console.hpp"
#include "support/interrupts.hpp"
#include "train/training.hpp"

namespace netkiln {

std::optional<Network> refit_on_all_rows(const Setup& setup, Index steps) {
  Experiment experiment = setup.experiment;
  experiment.training.early_stopping.reset();
  // A schedule that watches the validation rows has none to see.
  experiment.training.schedule_figures =
      experiment.training.schedule_figures.value_or(std::vector<std::optional<double>>());
  experiment.logging.evaluate_on.clear();
  experiment.logging.layers = false;
  for (auto& [name, head] : experiment.heads) {
    static_cast<DecisionKeys&>(head) = {};
  }
  PreparedData data{.encoding = setup.network.encoding,
                    .splits = {{"train", setup.data.train().with_all_rows()}},
                    .files = setup.data.files,
                    .ancestry = setup.data.ancestry};
  Setup whole = set_up(experiment, std::move(data));
  const double share = static_cast<double>(steps) / static_cast<double>(setup.total_steps);
  whole.total_steps =
      std::max<Index>(std::llround(share * static_cast<double>(whole.total_steps)), 1);
  {
    Training training(whole);
    ProgressBar progress("refitting", whole.total_steps, "steps");
    while (!training.finished()) {
      if (caught_interrupt() != 0) {
        return std::nullopt;
      }
      training.advance();
      progress.advance();
    }
    training.conclude();
  }
  for (std::size_t head = 0; head < whole.network.heads.size(); ++head) {
    whole.network.heads[head].decision = setup.network.heads[head].decision;
  }
  return std::move(whole.network);
}

}  // namespace netkiln
