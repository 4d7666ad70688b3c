#include "judge/baseline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <netkiln/portable.hpp>
#include <numeric>

#include "support/messages.hpp"

namespace netkiln {
namespace {

/// Beyond this many target values, evenly spaced rows stand for all.
constexpr Index most_values_averaged = 20'000'000;
/// The same for rows that the batch stage must run on.
constexpr Index most_rows_staged = 2000;
constexpr double least_share = 1e-6;
constexpr double least_probability = 1e-30;

/// The mean of each target value, or the share of each class.
std::vector<double> mean_targets(const Network& network, Index number, const Split& split) {
  const Head& head = network.heads[number];
  const bool are_classes = head.meaning == Head::Meaning::classes;
  const Index width = head.target_width();
  const Index own = width / head.positions();
  std::vector<double> sums(are_classes ? head.target.targets.class_count() : own);
  SplitFeed feed(network, 1);
  double count = 0;
  const bool is_field = !head.target.field.empty();
  const Index stride = std::max(split.rows() * width / most_values_averaged,
                                is_field ? split.rows() / most_rows_staged : 0) +
                       1;
  for (Index row = 0; row < split.rows(); row += stride) {
    feed.choose(split, {&row, 1}, true, row, is_field);
    const ConstTensor values = feed.targets(number).values;
    const double weight = feed.targets(number).row_weight(0);
    for (Index i = 0; i < width; ++i) {
      if (!std::isnan(values[i - i % own])) {
        sums[are_classes ? static_cast<Index>(values[i]) : i % own] +=
            weight * (are_classes ? 1 : values[i]);
        count += i % own == 0 ? weight : 0;
      }
    }
  }
  for (double& sum : sums) {
    sum /= count > 0 ? count : 1;
  }
  return sums;
}

double log_odds(double share) {
  const double held = std::clamp(share, least_share, 1 - least_share);
  return portable::log(held / (1 - held));
}

std::vector<float> constant_outputs(const Head& head, std::vector<double> means) {
  if (head.meaning == Head::Meaning::classes && head.needed == 1) {
    means = {log_odds(means[1])};
  } else if (head.meaning == Head::Meaning::classes) {
    std::ranges::for_each(
        means, [](double& share) { share = portable::log(std::max(share, least_share)); });
  } else if (head.meaning == Head::Meaning::tags) {
    std::ranges::for_each(means, [](double& share) { share = log_odds(share); });
  }
  // A loss may want more outputs than there are targets, such as a spread for each.
  for (std::size_t i = 0; i < head.target.targets.quantiles.size() * head.target.targets.width;
       ++i) {
    means.push_back(means[i]);
  }
  means.resize(head.needed);
  return {means.begin(), means.end()};
}

double squared_error_of_probabilities(const Head& head, const Predictions& predictions, Index row,
                                      std::vector<float>& room) {
  room.assign(predictions.outputs.row(row).begin(), predictions.outputs.row(row).end());
  head.to_probabilities(room);
  room[predictions.true_class(row)] -= 1;
  return std::inner_product(room.begin(), room.end(), room.begin(), 0.0);
}

double log_probability_of_truth(const Head& head, const Predictions& predictions, Index row,
                                std::vector<float>& room) {
  room.assign(predictions.outputs.row(row).begin(), predictions.outputs.row(row).end());
  head.to_probabilities(room);
  return portable::log(std::max<double>(room[predictions.true_class(row)], least_probability));
}

/// A forecast's is absolute and scaled, as in MASE, so that its largest series do not decide.
double error_of_numbers(const Predictions& predictions, Index row) {
  double sum = 0;
  predictions.visit([&](auto outputs, auto targets) {
    for (Index i = 0; i < std::min(outputs.width, targets.width); ++i) {
      const double error = static_cast<double>(outputs(row, i)) - targets(row, i);
      sum += predictions.naive_errors.empty() ? error * error
                                              : std::abs(error) / predictions.naive_error(row, i);
    }
  });
  return sum;
}

}  // namespace

void Baseline::Lead::add(double lead) {
  ++count;
  sum += lead;
  squares += lead * lead;
}

/// By two standard errors.
bool Baseline::Lead::is_clear() const {
  return sum > 0 && sum * sum > 4 * (squares - sum * sum / count);
}

Baseline::Lead Baseline::HeadBaseline::lead() const {
  Lead in_entities;
  for (const auto& [model, constant] : parts) {
    if (!model.empty()) {
      in_entities.add(entity_f1->result(model) - entity_f1->result(constant));
    }
  }
  return entity_f1 != nullptr ? in_entities : errors;
}

Baseline::Baseline(const Network& network, const Split& known, const Split& measured, Index guess)
    : network_(network),
      measured_(measured),
      guess_(guess),
      meter_(network),
      heads_(network.heads.size()) {
  const InputEncoding& input = network.encoding.inputs[0];
  for (Index number = 0; number < std::ssize(heads_); ++number) {
    const Head& head = network.heads[number];
    if (head.meaning == Head::Meaning::values) {
      continue;
    }
    for (const NamedMetric& metric : head.metrics) {
      if (metric.name == headed_name(head.name(), "entity_f1")) {
        heads_[number].entity_f1 = metric.metric.get();
        heads_[number].parts.resize(10);
      }
    }
    if (guess >= 0) {
      name_ = measured.guesses()[guess].name;
      heads_[number].description = measured.guesses()[guess].description;
    } else if (head.meaning == Head::Meaning::classes && head.needed > 1 && head.positions() > 1 &&
               input.vocabulary() > 0 && input.shape() == head.target.shape &&
               &known != &measured && head.target.field.empty()) {
      heads_[number].by_token.emplace(network.encoding, number, known);
      heads_[number].description = head.target.shifts.empty()
                                       ? "the class that a token has most often in training"
                                       : "what most often follows a token in training";
    } else if (measured.has_scales() && head.target.scale.empty()) {
      heads_[number].outputs.resize(head.needed);
      heads_[number].description = "the mean of its window";
    } else {
      const std::vector<double> means = mean_targets(network, number, known);
      heads_[number].outputs = constant_outputs(head, means);
      heads_[number].shares = head.favours_classes() ? means : std::vector<double>();
      heads_[number].description =
          head.meaning == Head::Meaning::classes
              ? "the most common class, " +
                    in_quotes(head.target.targets
                                  .classes[std::ranges::max_element(means) - means.begin()])
              : "the mean";
    }
  }
}

std::vector<float> Baseline::outputs_for(Index number, const Answers& answers) const {
  const Head& head = network_.heads[number];
  const HeadBaseline& own = heads_[number];
  std::vector<Index> rows(answers.rows);
  std::iota(rows.begin(), rows.end(), answers.first_row);
  if (guess_ >= 0) {
    return guessed_outputs(head, number, measured_, guess_, rows);
  }
  std::vector<float> outputs(answers.rows * head.positions() * head.needed);
  if (!own.by_token) {
    for (auto to = outputs.begin(); to != outputs.end();) {
      to = std::ranges::copy(own.outputs, to).out;
    }
    return outputs;
  }
  std::vector<float> given(answers.rows * head.target_width());
  measured_.gather_input(0, rows, {given.data(), answers.rows, head.target_width()});
  for (Index position = 0; position < answers.rows * head.positions(); ++position) {
    own.by_token->write_scores(static_cast<Index>(given[position]),
                               &outputs[position * head.needed]);
  }
  return outputs;
}

std::vector<float> guessed_outputs(const Head& head, Index number, const Split& split, Index guess,
                                   std::span<const Index> rows) {
  const Index positions = std::ssize(rows) * head.positions();
  const Index width = head.target.targets.width;
  std::vector<float> given(positions * width);
  split.gather_guess(guess, number, rows, {given.data(), std::ssize(rows), head.target_width()});
  std::vector<float> outputs(positions * head.needed);
  const Index filled =
      std::min(head.needed, width * (1 + std::ssize(head.target.targets.quantiles)));
  for (Index position = 0; position < positions; ++position) {
    for (Index i = 0; i < filled; ++i) {
      outputs[position * head.needed + i] = given[position * width + i % width];
    }
  }
  return outputs;
}

void Baseline::add(const Answers& answers) {
  for (Index number = 0; number < std::ssize(heads_); ++number) {
    const Head& head = network_.heads[number];
    const SplitFeed::BatchTargets& targets = answers.feed.targets(number);
    if (head.meaning == Head::Meaning::values) {
      // A constant answer has nothing to penalize.
      meter_.add(number, 0, targets, {});
      continue;
    }
    if (answers.heads[number].outputs.empty()) {
      add_positions(number, answers);
      continue;
    }
    const std::vector<float> outputs = outputs_for(number, answers);
    std::vector<float> gradient(outputs.size());
    const ConstTensor constant{outputs.data(), answers.rows, head.needed * head.positions()};
    const double loss =
        targets.score(head, 0, constant, {gradient.data(), constant.rows, constant.width});
    const Predictions predictions = meter_.decode(number, constant, targets);
    meter_.add(number, loss, targets, predictions);
    compare(number, answers.heads[number], predictions, targets);
    compare_entities(number, answers, predictions);
  }
}

void Baseline::add_positions(Index number, const Answers& answers) {
  const Head& head = network_.heads[number];
  const SplitFeed::BatchTargets& targets = answers.feed.targets(number);
  HeadBaseline& own = heads_[number];
  std::vector<float> tokens(targets.values.size());
  if (own.by_token) {
    std::vector<Index> rows(answers.rows);
    std::iota(rows.begin(), rows.end(), answers.first_row);
    measured_.gather_input(0, rows, {tokens.data(), answers.rows, head.target_width()});
  }
  std::vector<float> scores = own.outputs;
  scores.resize(head.needed);
  std::vector<float> gradient(head.needed);
  const ConstTensor constant{scores.data(), 1, head.needed};
  double loss = 0;
  for (Index position = 0; position < targets.values.size(); ++position) {
    if (std::isnan(targets.values[position])) {
      continue;
    }
    if (own.by_token) {
      own.by_token->write_scores(static_cast<Index>(tokens[position]), scores.data());
    }
    loss += targets.score_positions(head, position, constant, {gradient.data(), 1, head.needed});
    meter_.add_scores(number, position, constant, targets);
    own.errors.add(
        std::max<double>(answers.truth_logs[position], portable::log(least_probability)) -
        log_probability(scores, static_cast<Index>(targets.values[position])));
  }
  meter_.add(number, loss, targets, {});
}

void Baseline::compare_entities(Index number, const Answers& answers, const Predictions& constant) {
  HeadBaseline& own = heads_[number];
  const Index steps = network_.heads[number].positions();
  for (Index row = 0; row < answers.rows && own.entity_f1 != nullptr; ++row) {
    auto& tallies = own.parts[(answers.first_row + row) % own.parts.size()];
    for_real_rows(constant.targets.slice(row * steps, steps), true, [&](Index first, Index count) {
      own.entity_f1->add(answers.heads[number].slice(row * steps + first, count), tallies[0]);
      own.entity_f1->add(constant.slice(row * steps + first, count), tallies[1]);
    });
  }
}

void Baseline::compare(Index number, const Predictions& model, const Predictions& constant,
                       const SplitFeed::BatchTargets& targets) {
  const Head& head = network_.heads[number];
  const Index positions = head.positions();
  HeadBaseline& own = heads_[number];
  std::vector<float> room;
  for (Index row = 0; row < model.rows(); ++row) {
    if (std::isnan(model.targets(row, 0))) {
      continue;
    }
    const double weight = targets.row_weight(row / positions);
    if (head.meaning != Head::Meaning::classes) {
      own.errors.add(weight * (error_of_numbers(constant, row) - error_of_numbers(model, row)));
      continue;
    }
    // A language model is drawn from, so a right likeliest token makes up for no wild
    // probabilities.
    if (!head.target.shifts.empty()) {
      own.errors.add(log_probability_of_truth(head, model, row, room) -
                     log_probability_of_truth(head, constant, row, room));
      continue;
    }
    const Index truth = model.true_class(row);
    own.mistakes = own.mistakes.value_or(0) + (model.predicted_class(row) == truth ? 0 : 1);
    const double share = own.shares.empty() || own.shares[truth] == 0 ? 1 : own.shares[truth];
    own.errors.add(weight / share *
                   ((model.predicted_class(row) == truth ? 1 : 0) -
                    (constant.predicted_class(row) == truth ? 1 : 0)));
    // Counts of rare tokens are so sure of themselves that knowing nothing would beat them.
    if (!own.by_token) {
      own.probabilities.add(weight * (squared_error_of_probabilities(head, constant, row, room) -
                                      squared_error_of_probabilities(head, model, row, room)));
    }
  }
}

bool Baseline::has_learned(Index head, bool was_trained_on) const {
  const HeadBaseline& own = heads_[head];
  const Lead lead = own.lead();
  return lead.count == 0 || own.mistakes == 0 || (lead.sum > 0 && was_trained_on) ||
         lead.is_clear() || own.probabilities.is_clear();
}

std::string Baseline::description() const {
  std::string text;
  for (std::size_t number = 0; number < heads_.size(); ++number) {
    if (const std::string& name = network_.heads[number].name();
        !heads_[number].description.empty()) {
      text += fmt::format("{}{}{}", text.empty() ? "" : "; ",
                          name.empty() ? "" : "for " + name + ' ', heads_[number].description);
    }
  }
  return text;
}

std::vector<std::string> Baseline::warnings(bool was_trained_on) const {
  std::vector<std::string> lines;
  for (std::size_t number = 0; number < heads_.size(); ++number) {
    const HeadBaseline& own = heads_[number];
    const Lead lead = own.lead();
    const bool is_ahead = lead.sum > 0;
    if (lead.count == 0 || (is_ahead && (was_trained_on || guess_ >= 0 || lead.is_clear() ||
                                         own.probabilities.is_clear()))) {
      continue;
    }
    const std::string& name = network_.heads[number].name();
    lines.push_back(fmt::format(
        "{} does not {}beat the baseline, which always answers {}{}",
        name.empty() ? "the model" : "the head " + in_quotes(name), is_ahead ? "clearly " : "",
        own.description,
        own.mistakes == 0 ? "; these rows are too easy to tell, as the model makes no mistake"
        : own.probabilities.is_clear()
            ? "; its probabilities are better, so weigh the rare classes more"
            : ""));
  }
  return lines;
}

std::vector<Baseline> baselines_of(const Network& network, const Split& known,
                                   const Split& measured) {
  std::vector<Baseline> all;
  for (Index guess = -1; guess < std::ssize(measured.guesses()); ++guess) {
    all.emplace_back(network, known, measured, guess);
  }
  return all;
}

std::vector<std::string> describe_positive_classes(const Network& network) {
  std::vector<std::string> lines;
  for (const Head& head : network.heads) {
    for (const NamedMetric& metric : head.metrics) {
      if (const Index label = metric.metric->measured_class(); label >= 0) {
        lines.push_back(fmt::format("{} is that of the class {}", metric.name,
                                    in_quotes(head.target.targets.classes[label])));
      }
    }
  }
  return lines;
}

std::string describe_row_weights(const Network& network) {
  if (network.encoding.forecast) {
    return "each series counts the same in the figures";
  }
  std::vector<std::string> plain;
  for (const Head& head : network.heads) {
    for (const NamedMetric& metric : head.metrics) {
      if (!head.weighs_metrics || !metric.metric->weighs_rows()) {
        plain.push_back(metric.name);
      }
    }
  }
  return fmt::format("the figures weigh the rows by {}{}; confusion matrices count each once",
                     in_quotes(network.encoding.weight_name),
                     plain.empty() ? "" : ", but for " + some_of(plain));
}

}  // namespace netkiln
