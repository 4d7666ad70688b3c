#include "predict/worst_series.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "judge/baseline.hpp"
#include "support/messages.hpp"
#include "support/text.hpp"

namespace netkiln {

SeriesErrors::SeriesErrors(const Network& network, const Split& split)
    : split_(split), head_(network.heads[0]), meter_(network) {
  if (!head_.target.targets.is_forecast || head_.meaning != Head::Meaning::numbers) {
    throw InputError("--worst lists the series of a forecast",
                     "leave it out; 'netkiln report' shows the rows with the largest errors");
  }
}

double SeriesErrors::Series::lag() const {
  return (errors[0] - *std::min_element(errors.begin() + 1, errors.end())) / count;
}

void SeriesErrors::add(const Answers& answers) {
  std::vector<Index> rows(answers.rows);
  std::iota(rows.begin(), rows.end(), answers.first_row);
  std::vector<std::size_t> owners;
  for (const Index row : rows) {
    if (std::string name = split_.series_of(row); series_.empty() || series_.back().name != name) {
      series_.push_back({std::move(name), 0, std::vector<double>(1 + guesses_.size())});
    }
    owners.push_back(series_.size() - 1);
  }
  for (Index method = 0; method <= std::ssize(guesses_); ++method) {
    std::vector<float> guessed;
    Predictions batch = answers.heads[0];
    if (method > 0) {
      guessed = guessed_outputs(head_, 0, split_, method - 1, rows);
      batch = meter_.decode(0, {guessed.data(), answers.rows, head_.positions() * head_.needed},
                            answers.feed.targets(0));
    }
    for (Index row = 0; row < batch.rows(); ++row) {
      Series& own = series_[owners[row / head_.positions()]];
      for (Index i = 0; i < batch.targets.width && !std::isnan(batch.targets(row, 0)); ++i) {
        own.errors[method] += std::abs(batch.exact_outputs(row, i) - batch.exact_targets(row, i)) /
                              batch.naive_error(row, i);
        own.count += method == 0 ? 1 : 0;
      }
    }
  }
}

Entries<Entries<double>> SeriesErrors::worst(Index count) const {
  std::vector<Series> ranked;
  std::ranges::copy_if(series_, std::back_inserter(ranked),
                       [](const Series& each) { return each.count > 0; });
  std::ranges::stable_sort(ranked, std::greater(), &Series::lag);
  Entries<Entries<double>> found;
  for (const Series& own : std::span(ranked).first(std::min(count, std::ssize(ranked)))) {
    Entries<double> figures{{"mase", own.errors[0] / own.count}};
    for (std::size_t i = 0; i < guesses_.size(); ++i) {
      figures.emplace_back(guesses_[i].name, own.errors[i + 1] / own.count);
    }
    found.emplace_back(own.name, std::move(figures));
  }
  return found;
}

std::string SeriesErrors::text(Index count) const {
  std::vector<std::vector<std::string>> lines{{"series", "mase"}};
  std::ranges::transform(guesses_, std::back_inserter(lines[0]), &Split::Guess::name);
  for (const auto& [name, figures] : worst(count)) {
    std::vector<std::string>& line =
        lines.emplace_back(1, name.empty() ? "the only one" : shown(name));
    for (const auto& figure : figures) {
      line.push_back(fmt::format("{:.4g}", figure.second));
    }
  }
  return "\nthe series that lag most behind their best baseline:\n" +
         format_table(lines, 'l' + std::string(lines[0].size() - 1, 'r'));
}

}  // namespace netkiln
