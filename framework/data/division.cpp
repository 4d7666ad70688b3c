#include "data/division.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <netkiln/random.hpp>
#include <utility>

#include "data/statistics.hpp"
#include "data/units.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

enum class Part : char { train, validation, test };

/// Each row's class for the first head that has one, and one more class for none; or empty.
LongArray<Index> strata_of(const Dividing& dividing) {
  const RowSet& train = dividing.sets[0];
  for (std::size_t head = 0; head < dividing.targets.size(); ++head) {
    LongArray<Index> classes =
        class_of_each_row(train.targets[head], dividing.targets[head], train.raw.count);
    if (!classes.empty()) {
      std::ranges::replace(classes, -1, dividing.targets[head].targets.class_count());
      return classes;
    }
  }
  return {};
}

/// Hands out units: single rows, or groups of rows that must stay together.
class Divider {
 public:
  Divider(const Dividing& dividing, LongArray<Index> rows)
      : dividing_(dividing),
        method_(dividing.split.method),
        rows_(form_units(dividing, std::move(rows))),
        units_(rows_.count) {
    const LongArray<Index> classes = strata_of(dividing);
    if (method_.empty()) {
      method_ = !dividing.split.by.empty() ? "last" : (classes.empty() ? "random" : "stratified");
    }
    if (method_ == "stratified" && classes.empty()) {
      throw refuse("method",
                   "'stratified' needs a class for each row, but the loss reads other targets",
                   "use random");
    }
    const std::vector<bool>& seen = dividing.seen[0];
    for (std::size_t i = 0; i < rows_.rows.size(); ++i) {
      Unit& unit = units_[rows_.unit_of[i]];
      if (unit.rows++ == 0 && method_ == "stratified") {
        unit.stratum = static_cast<int>(classes[rows_.rows[i]]);
        strata_ = std::max(strata_, unit.stratum + 1);
      }
      unit.is_seen = unit.is_seen || (!seen.empty() && seen[rows_.rows[i]]);
    }
    left_ = all_rows(rows_.count);
    if (method_ == "last") {
      std::ranges::reverse(left_);
    } else if (method_ != "first") {
      Random(dividing.split.seed, "split").shuffle(left_);
    }
  }

  double count_of(double size) const { return count_of_size(size, std::ssize(rows_.rows)); }

  /// The share of the wanted rows that the starting weights leave to be held out, if it is clearly
  /// less than all.
  double unseen_share(double wanted) const {
    double unseen = 0;
    for (const Unit& unit : units_) {
      unseen += unit.is_seen ? 0 : static_cast<double>(unit.rows);
    }
    return !dividing_.seen[0].empty() && unseen < 0.9 * wanted ? unseen / wanted : 1;
  }

  void take(Part part, const std::string& key, double wanted) {
    if (wanted >= static_cast<double>(rows_left())) {
      throw refuse(key,
                   fmt::format("taking {:.0f} of {} leaves none to train on", wanted,
                               counted(rows_left(), "row")),
                   "take fewer");
    }
    Index taken = 0;
    for (const Index unit : candidates()) {
      if (units_[unit].is_seen) {
        continue;
      }
      // A group is taken if that comes nearer to the wanted size.
      if (taken > 0 && static_cast<double>(2 * taken + units_[unit].rows) > 2 * wanted) {
        break;
      }
      taken += units_[unit].rows;
      units_[unit].part = part;
    }
    if (taken == 0 && !dividing_.seen[0].empty()) {
      throw all_seen(key);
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
    LongArray<Index> order = left_;
    std::ranges::stable_sort(order, {}, [this](Index unit) { return units_[unit].stratum; });
    std::vector<Index> sizes(folds);
    for (Index i = 0; i < std::ssize(order); ++i) {
      const Index smallest = std::ranges::min_element(sizes) - sizes.begin();
      const Index chosen = in_blocks ? i * folds / std::ssize(order) : smallest;
      sizes[chosen] += units_[order[i]].rows;
      units_[order[i]].part =
          chosen == fold && !units_[order[i]].is_seen ? Part::validation : Part::train;
    }
    if (std::ranges::count(units_, Part::validation, &Unit::part) == 0) {
      throw all_seen("folds");
    }
  }

  Division result() const {
    Division division;
    for (std::size_t i = 0; i < rows_.rows.size(); ++i) {
      division.at(static_cast<std::size_t>(units_[rows_.unit_of[i]].part)).push_back(rows_.rows[i]);
    }
    std::ranges::for_each(division, std::ranges::sort);
    return division;
  }

  InputError refuse(const std::string& key, std::string message, std::string hint) const {
    return InputError(std::move(message), std::move(hint), dividing_.place(key));
  }

  InputError all_seen(const std::string& key) const {
    return refuse(key, "the starting weights were trained on all the rows that could be held out",
                  "keep the split of the run that they come from, or measure on other data; "
                  "split.seen_rows=anywhere accepts figures that are too good");
  }

 private:
  struct Unit {
    Index rows = 0;
    int stratum = 0;
    Part part = Part::train;
    bool is_seen = false;
  };

  Index rows_left() const {
    Index rows = 0;
    for (const Unit& unit : units_) {
      rows += unit.part == Part::train ? unit.rows : 0;
    }
    return rows;
  }

  /// The units in the order of taking, so that any first few hold each class in proportion. One
  /// unit of each class comes first, one comes last for a later split, and one stays for training.
  LongArray<Index> candidates() const {
    LongArray<Index> left = left_;
    if (!dividing_.seen[0].empty()) {
      std::stable_partition(left.begin(), left.end(),
                            [this](Index unit) { return !units_[unit].is_seen; });
    }
    if (strata_ == 1) {
      return {left.begin(), left.end() - 1};
    }
    std::vector<Index> counts(strata_);
    // The units lie in another order, so each is looked up once.
    LongArray<int> strata(left.size());
    std::ranges::transform(left, strata.begin(),
                           [this](Index unit) { return units_[unit].stratum; });
    for (const int stratum : strata) {
      ++counts[stratum];
    }
    std::vector<Index> seen(strata_);
    LongArray<std::pair<float, Index>> turns;
    turns.reserve(left.size());
    for (std::size_t i = 0; i < left.size(); ++i) {
      const Index unit = left[i];
      const Index count = counts[strata[i]];
      const Index rank = seen[strata[i]]++;
      const float share = (static_cast<float>(rank) + 0.5F) / static_cast<float>(count);
      if (rank < count - 1) {
        turns.emplace_back(rank == 0 ? share - 1 : (rank == count - 2 ? share + 1 : share), unit);
      }
    }
    std::ranges::stable_sort(turns, {}, [](const auto& turn) { return turn.first; });
    LongArray<Index> order(turns.size());
    std::ranges::transform(turns, order.begin(), [](const auto& turn) { return turn.second; });
    return order;
  }

  const Dividing& dividing_;
  std::string method_;
  Units rows_;
  LongArray<Unit> units_;
  int strata_ = 1;
  /// The units still in training, in the order of the method.
  LongArray<Index> left_;
};

}  // namespace

double count_of_size(double size, Index all) {
  return size > 0 && size < 1 ? std::max(1.0, std::round(size * static_cast<double>(all))) : size;
}

Division divide_rows(const Dividing& dividing) {
  const SplitSection& split = dividing.split;
  const RowSets& sets = dividing.sets;
  Divider divider(dividing, usable_rows(sets[0], dividing.targets));
  if (!split.group.empty() && sets[0].raw.find(Column::Role::group) == nullptr) {
    throw divider.refuse("group", "this dataset has no columns to group its rows by",
                         "leave it out");
  }
  if (!split.by.empty() && sets[0].raw.find(Column::Role::order) == nullptr) {
    throw divider.refuse("by", "this dataset has no columns to order its rows by", "leave it out");
  }
  const double test = divider.count_of(split.test.value_or(0));
  const double validation = divider.count_of(split.validation.value_or(0));
  const double share = divider.unseen_share(test + validation);
  if (test > 0) {
    if (sets[2].raw.count > 0) {
      throw divider.refuse("test", "this dataset has its own test set", "leave out split.test");
    }
    divider.take(Part::test, "test", test * share);
  }
  const std::string key = split.folds ? "folds" : "validation";
  if ((split.folds || validation > 0) && sets[1].raw.count > 0) {
    throw divider.refuse(key, "this dataset has its own validation set", "leave out split." + key);
  }
  if (split.folds) {
    divider.take_fold(*split.folds, split.fold.value_or(0));
  } else if (validation > 0) {
    divider.take(Part::validation, key, validation * share);
  }
  Division division = divider.result();
  if (split.train_on_validation == true) {
    std::ranges::move(std::exchange(division[1], {}), std::back_inserter(division[0]));
    std::ranges::sort(division[0]);
  }
  for (std::size_t i = 1; i < sets.size(); ++i) {
    if (sets[i].raw.count > 0) {
      division[i] = usable_rows(sets[i], dividing.targets);
      std::erase_if(division[i],
                    [&seen = dividing.seen[i]](Index row) { return !seen.empty() && seen[row]; });
      if (division[i].empty()) {
        throw divider.all_seen("seen_rows");
      }
    }
  }
  return division;
}

}  // namespace netkiln
