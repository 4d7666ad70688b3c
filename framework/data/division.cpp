#include "data/division.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <netkiln/random.hpp>
#include <numeric>

#include "formats/dictionary.hpp"
#include "formats/messages.hpp"

namespace netkiln {
namespace {

enum class Part : char { train, validation, test };

/// Hands out units: single rows, or groups of rows that must stay together.
class Divider {
 public:
  Divider(const Experiment& experiment, const Examples& examples, const std::vector<Index>& classes)
      : experiment_(experiment), method_(experiment.split.method) {
    if (method_.empty()) {
      method_ = classes.empty() ? "random" : "stratified";
    }
    if (method_ == "stratified" && classes.empty()) {
      throw refuse("method", "'stratified' needs classes, but the loss reads numbers",
                   "use random");
    }
    form_units(examples, classes);
    left_.resize(units_.size());
    std::iota(left_.begin(), left_.end(), 0);
    if (method_ == "last") {
      std::ranges::reverse(left_);
    } else if (method_ != "first") {
      Random(experiment.split.seed, "split").shuffle(left_);
    }
  }

  /// `amount` is a count of rows, or a fraction of all of them.
  void take(Part part, const std::string& key, double amount) {
    const auto all = static_cast<double>(unit_of_.size());
    const double wanted = amount < 1 ? std::max(1.0, std::round(amount * all)) : amount;
    if (wanted >= static_cast<double>(rows_left())) {
      throw refuse(key,
                   fmt::format("taking {:.0f} of {} leaves none to train on", wanted,
                               counted(rows_left(), "row")),
                   "take fewer");
    }
    Index taken = 0;
    for (const Index unit : candidates()) {
      // A group is taken if that comes nearer to the wanted size.
      if (taken > 0 && static_cast<double>(2 * taken + units_[unit].rows) > 2 * wanted) {
        break;
      }
      taken += units_[unit].rows;
      units_[unit].part = part;
    }
    if (taken == 0) {
      throw refuse(key,
                   "nothing can be set aside: training needs the only row or group of each class",
                   "check the target and the id or group column, or use split.method=random");
    }
    std::erase_if(left_, [this](Index unit) { return units_[unit].part != Part::train; });
  }

  void take_fold(Index folds, Index fold) {
    if (folds > std::ssize(left_)) {
      throw refuse("folds",
                   fmt::format("{} rows or groups cannot fill {} folds", left_.size(), folds),
                   "use fewer folds");
    }
    const bool in_blocks = method_ == "first" || method_ == "last";
    std::vector<Index> order = left_;
    std::ranges::stable_sort(order, {}, [this](Index unit) { return units_[unit].stratum; });
    std::vector<Index> sizes(folds);
    for (Index i = 0; i < std::ssize(order); ++i) {
      const Index smallest = std::ranges::min_element(sizes) - sizes.begin();
      const Index chosen = in_blocks ? i * folds / std::ssize(order) : smallest;
      sizes[chosen] += units_[order[i]].rows;
      units_[order[i]].part = chosen == fold ? Part::validation : Part::train;
    }
  }

  Division result() const {
    Division division;
    const std::array lists{&division.train, &division.validation, &division.test};
    for (Index row = 0; row < std::ssize(unit_of_); ++row) {
      lists.at(static_cast<std::size_t>(units_[unit_of_[row]].part))->push_back(row);
    }
    return division;
  }

  InputError refuse(const std::string& key, std::string message, std::string hint) const {
    return InputError(std::move(message), std::move(hint), experiment_.place("split." + key));
  }

 private:
  struct Unit {
    Index rows = 0;
    int stratum = 0;
    Part part = Part::train;
  };

  void form_units(const Examples& examples, const std::vector<Index>& classes) {
    const auto& names = examples.groups.empty() ? examples.ids : examples.groups;
    Dictionary groups;
    std::vector<Index> unit_of_group;
    for (Index row = 0; row < examples.rows(); ++row) {
      Index unit = std::ssize(units_);
      if (!names.empty() && !names[row].empty()) {
        const Index group = groups.add(names[row]);
        unit_of_group.resize(groups.size(), unit);
        unit = unit_of_group[group];
      }
      if (unit == std::ssize(units_)) {
        units_.push_back({.stratum = method_ == "stratified" ? static_cast<int>(classes[row]) : 0});
        strata_ = std::max(strata_, units_.back().stratum + 1);
      }
      ++units_[unit].rows;
      unit_of_.push_back(unit);
    }
  }

  Index rows_left() const {
    return std::accumulate(left_.begin(), left_.end(), Index{0},
                           [this](Index sum, Index unit) { return sum + units_[unit].rows; });
  }

  /// The units in the order of taking, so that any first few hold each class in proportion. One
  /// unit of each class comes first, one comes last for a later split, and one stays for training.
  std::vector<Index> candidates() const {
    if (strata_ == 1) {
      return {left_.begin(), left_.end() - 1};
    }
    std::vector<Index> counts(strata_);
    for (const Index unit : left_) {
      ++counts[units_[unit].stratum];
    }
    std::vector<Index> seen(strata_);
    std::vector<std::pair<float, Index>> turns;
    for (const Index unit : left_) {
      const Index count = counts[units_[unit].stratum];
      const Index rank = seen[units_[unit].stratum]++;
      const float share = (static_cast<float>(rank) + 0.5F) / static_cast<float>(count);
      if (rank < count - 1) {
        turns.emplace_back(rank == 0 ? share - 1 : (rank == count - 2 ? share + 1 : share), unit);
      }
    }
    std::ranges::stable_sort(turns, {}, [](const auto& turn) { return turn.first; });
    std::vector<Index> order(turns.size());
    std::ranges::transform(turns, order.begin(), [](const auto& turn) { return turn.second; });
    return order;
  }

  const Experiment& experiment_;
  std::string method_;
  std::vector<Unit> units_;
  std::vector<Index> unit_of_;
  int strata_ = 1;
  /// The units still in training, in the order of the method.
  std::vector<Index> left_;
};

}  // namespace

Division divide_rows(const Experiment& experiment, const Data& data,
                     const std::vector<Index>& classes) {
  const SplitSection& split = experiment.split;
  Divider divider(experiment, data.train, classes);
  if (!split.group.empty() && data.train.groups.empty()) {
    throw divider.refuse("group", "this dataset has no columns to group its rows by",
                         "leave it out");
  }
  if (split.test.value_or(0) > 0) {
    if (data.test.rows() > 0) {
      throw divider.refuse("test", "this dataset has its own test set", "leave out split.test");
    }
    divider.take(Part::test, "test", split.test.value_or(0));
  }
  const std::string key = split.folds ? "folds" : "validation";
  if ((split.folds || split.validation.value_or(0) > 0) && data.validation.rows() > 0) {
    throw divider.refuse(key, "this dataset has its own validation set", "leave out split." + key);
  }
  if (split.folds) {
    divider.take_fold(*split.folds, split.fold.value_or(0));
  } else if (split.validation.value_or(0) > 0) {
    divider.take(Part::validation, key, split.validation.value_or(0));
  }
  return divider.result();
}

}  // namespace netkiln
