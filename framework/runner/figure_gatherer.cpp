#include "runner/figure_gatherer.hpp"

#include <netkiln/host.hpp>

#include "runner/forecast_gatherer.hpp"
#include "runner/row_gatherer.hpp"
#include "train/generation.hpp"

namespace netkiln {
namespace {

/// It starts from no prompt, which would be a piece of the user's text.
std::string sample_of_text(const Network& network) {
  try {
    // A large model writes slowly, and its tokens are long.
    const bool is_large =
        network.encoding.inputs[0].columns[0]->column().tokens.type() == "pretrained";
    return TextGenerator(network, "").text({is_large ? 60 : Sampling().tokens});
  } catch (const InputError& error) {
    warn("a report will have no sample of the model's text: " +
         error.diagnostics().front().message);
    return {};
  }
}

}  // namespace

FigureGatherers::FigureGatherers(const Network& network, const PreparedData& data)
    : network_(network), data_(data) {
  const Split& split = *data.splits.back().second;
  for (Index number = 0; number < std::ssize(network.heads); ++number) {
    // A text has many right continuations, so its mistakes say less than a sample does.
    if (const Head& head = network.heads[number];
        head.target.is_penalty() || !head.target.shifts.empty()) {
      continue;
    }
    if (network.encoding.forecast) {
      heads_.push_back(std::make_unique<ForecastGatherer>(network, number, split));
    } else {
      heads_.push_back(std::make_unique<RowGatherer>(network, number, split));
    }
  }
}

void FigureGatherers::add(const Answers& answers) {
  for (const std::unique_ptr<HeadGatherer>& head : heads_) {
    head->add(answers);
  }
}

void FigureGatherers::finish(Figures& figures) {
  figures.split = data_.splits.back().first;
  figures.rows = data_.splits.back().second->rows();
  for (const std::unique_ptr<HeadGatherer>& head : heads_) {
    figures.heads.push_back(head->take());
  }
  if (network_.encoding.is_language() && is_language_model(network_)) {
    figures.text = sample_of_text(network_);
  }
}

}  // namespace netkiln
