#include "predict/class_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "support/messages.hpp"
#include "support/text.hpp"

namespace netkiln {
namespace {

constexpr std::size_t widest_matrix = 30;
constexpr std::size_t most_mistakes = 20;

std::string share_text(double part, double whole) {
  return whole == 0 ? "-" : fmt::format("{:.4f}", part / whole);
}

}  // namespace

ClassReport::ClassReport(const std::vector<std::string>& classes, std::string items)
    : names_(classes.size()), items_(std::move(items)) {
  std::ranges::transform(classes, names_.begin(), shown);
}

void ClassReport::add(const Predictions& batch) {
  for (Index row = 0; !names_.empty() && row < batch.rows(); ++row) {
    if (!std::isnan(batch.targets[row])) {
      const Index truth = batch.true_class(row);
      const Index predicted = batch.predicted_class(row);
      ++counts_[{truth, predicted}];
      weights_[truth].right += truth == predicted ? batch.weight(row) : 0;
      weights_[predicted].predicted += batch.weight(row);
      weights_[truth].actual += batch.weight(row);
    }
  }
}

std::string ClassReport::text() const {
  if (names_.empty()) {
    return {};
  }
  return fmt::format("\n{}\n{}", names_.size() <= widest_matrix ? matrix() : commonest_mistakes(),
                     figures());
}

Index ClassReport::count(Index truth, Index predicted) const {
  const auto found = counts_.find({truth, predicted});
  return found == counts_.end() ? 0 : found->second;
}

std::string ClassReport::matrix() const {
  std::vector<std::vector<std::string>> lines{{"true \\ predicted"}};
  lines[0].insert(lines[0].end(), names_.begin(), names_.end());
  for (Index truth = 0; truth < std::ssize(names_); ++truth) {
    lines.push_back({names_[truth]});
    for (Index predicted = 0; predicted < std::ssize(names_); ++predicted) {
      lines.back().push_back(std::to_string(count(truth, predicted)));
    }
  }
  return "confusion matrix\n" + format_table(lines, 'l' + std::string(names_.size(), 'r'));
}

std::string ClassReport::commonest_mistakes() const {
  std::vector<std::pair<std::pair<Index, Index>, Index>> mistakes(counts_.begin(), counts_.end());
  std::erase_if(mistakes, [](const auto& each) { return each.first.first == each.first.second; });
  std::ranges::stable_sort(mistakes, std::greater(), [](const auto& each) { return each.second; });
  mistakes.resize(std::min(mistakes.size(), most_mistakes));
  std::vector<std::vector<std::string>> lines{{"true", "predicted", items_}};
  for (const auto& [pair, rows] : mistakes) {
    lines.push_back({names_[pair.first], names_[pair.second], std::to_string(rows)});
  }
  return "largest entries of the confusion matrix off its diagonal\n" + format_table(lines, "llr");
}

std::string ClassReport::figures() const {
  std::vector<Index> sizes(names_.size());
  for (const auto& [pair, rows] : counts_) {
    sizes[pair.first] += rows;
  }
  std::vector<std::vector<std::string>> lines{{"class", items_, "precision", "recall", "f1"}};
  for (Index i = 0; i < std::ssize(names_); ++i) {
    const auto [right, predicted, actual] = weights_[i];
    lines.push_back({names_[i], std::to_string(sizes[i]), share_text(right, predicted),
                     share_text(right, actual), share_text(2 * right, actual + predicted)});
  }
  return format_table(lines, "lrrrr");
}

}  // namespace netkiln
