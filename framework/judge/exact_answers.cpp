#include "judge/exact_answers.hpp"

#include <algorithm>
#include <cmath>

#include "data/sources/dialogue.hpp"
#include "formats/spelling.hpp"

namespace netkiln {

ExactAnswers::ExactAnswers(const Network& network, const Split& split)
    : network_(network), split_(split) {
  for (Index number = 0; number < std::ssize(network.heads) && is_dialogue(network.encoding);
       ++number) {
    const Head& head = network.heads[number];
    const std::string figure = headed_name(head.name(), "exact_match");
    if (head_ < 0 && std::ranges::count(head.metrics, figure, &NamedMetric::name) > 0) {
      head_ = number;
      figure_ = figure;
    }
  }
}

void ExactAnswers::add(const Answers& answers) {
  for (Index row = 0; row < answers.rows && head_ >= 0; ++row) {
    const Index steps = network_.heads[head_].positions();
    exact_ +=
        is_exact(answers.heads[head_].slice(row * steps, steps), answers.first_row + row) ? 1 : 0;
  }
}

bool ExactAnswers::is_exact(const Predictions& steps, Index row) {
  const Vocabulary& vocabulary = *network_.encoding.inputs[0].columns[0]->tokens();
  const TokenizerTraits& traits = vocabulary.traits();
  const auto [prompt, answer] = DialogueRow::of(network_.encoding, head_, split_, row);
  const float end = DialogueForm::of(network_.encoding).end;
  // What was cut off or is unknown cannot be written.
  if (answer.back() != end || std::ranges::count(answer.begin(), answer.end() - 1,
                                                 static_cast<float>(traits.unknown)) > 0) {
    return false;
  }
  Index step = 0;
  while (std::isnan(steps.targets[step])) {
    ++step;
  }
  std::string truth;
  // What the model has written once it has first taken another token.
  std::optional<std::string> strayed;
  for (int previous = -1; const float real : answer) {
    const auto own = static_cast<int>(steps.predicted_class(step++));
    if (!strayed && own != static_cast<int>(real)) {
      const bool spells = own != static_cast<int>(end) && own != traits.unknown &&
                          std::ranges::count(traits.ends, own) == 0;
      strayed = truth + (spells ? vocabulary.spell(own, previous) : "");
      if (own == static_cast<int>(end) && real != end &&
          !trimmed(vocabulary.spell(static_cast<int>(real), previous)).empty()) {
        return false;
      }
    }
    truth += real != end ? vocabulary.spell(static_cast<int>(real), previous) : "";
    previous = static_cast<int>(real);
  }
  if (!strayed || !trimmed(truth).starts_with(trimmed(*strayed))) {
    return !strayed;
  }
  if (!generator_) {
    generator_.emplace(network_, "");
  }
  return generator_->writes(prompt, trimmed(truth));
}

Measurement ExactAnswers::applied_to(Measurement measurement) const {
  for (auto& [name, value] : measurement.values) {
    if (name == figure_ && std::isfinite(value)) {
      value = static_cast<double>(exact_) / static_cast<double>(split_.rows());
    }
  }
  return measurement;
}

}  // namespace netkiln
