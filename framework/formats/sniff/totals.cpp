#include <algorithm>
#include <netkiln/portable.hpp>
#include <numbers>
#include <set>
#include <utility>

#include "formats/sniff/row_sketch.hpp"
#include "formats/spelling.hpp"

// A name alone makes no total, as a firm or a film may have it. The row's numbers must be the sums
// or the means of the rows beside it, to more digits than chance would give.

namespace netkiln {
namespace {

using Mark = RowSketch::Mark;

/// The evidence, in bits, that rows need with a word for a total and without one.
constexpr double bits_if_named = 6;
constexpr double bits_if_unnamed = 12;
constexpr Index least_summed_rows = 5;
/// A total that is not of all rows is looked for over at most so many subtotals.
constexpr std::size_t most_subtotals = 400;

double bits_in(double choices) { return portable::log(choices) / std::numbers::ln2; }

/// "Total" or "North Total", as a spreadsheet writes them.
bool ends_with_total(const std::string& label) {
  return total_word_in(label) == TotalWord::total || folded(label).ends_with(" total");
}

/// How a row's numbers stand to those of some other rows.
struct Agreement {
  Index sums = 0;
  Index means = 0;
  /// The others: within the column's range, as a ratio would be, or not.
  Index within = 0;
  Index beyond = 0;
  double bits = 0;
  /// A sum is larger than any of its parts.
  bool stands_out = false;
  /// Some number is over twice the largest in its column.
  bool towers = false;

  Agreement(const RowSketch& row, const RowTallies& others) {
    for (std::size_t i = 0; i < std::min(row.amounts.size(), others.columns.size()); ++i) {
      if (!std::isnan(row.amounts[i].value) && others.columns[i].filled > 0) {
        compare(row.amounts[i], others.columns[i]);
      }
    }
  }

  bool shows_total(Mark mark, Index rows) const {
    if (rows == 1) {
      return mark != Mark::none && sums > 0 && beyond == 0;
    }
    if (mark == Mark::word) {
      return (stands_out && sums >= beyond) || sums + means > within + beyond;
    }
    return sums > beyond && sums + means >= within && (stands_out || bits > 2 * bits_if_unnamed);
  }

 private:
  void compare(const Amount& amount, const Tally& tally) {
    const double size = std::abs(amount.value);
    const double largest = std::max(std::abs(tally.low), std::abs(tally.high));
    const double scale = std::max(size, largest);
    const double step = std::max(std::min(amount.step, tally.step), 1e-9 * scale);
    const auto count = static_cast<double>(tally.filled);
    // A sheet adds the digits that it does not show.
    const double rounding =
        std::min(0.005 * scale, step * (1 + std::sqrt(count)) + std::min(amount.step, 1.0) / 2);
    const double off_sum = std::abs(amount.value - tally.sum);
    const double off_mean = std::abs(amount.value - tally.sum / count);
    towers = towers || size > 2 * largest;
    if (amount.value == tally.low && tally.low == tally.high && (count > 1 || size == 0)) {
      return;  // It names the group, as a year does.
    }
    if (off_sum <= rounding) {
      ++sums;
      bits += tally.nonzero > 1 ? bits_in(scale / std::max(step, 2 * off_sum)) : 0;
      stands_out = stands_out || size > largest;
    } else if (amount.value < tally.low || amount.value > tally.high) {
      ++beyond;
    } else if (const double span = tally.high - tally.low, half = std::max(step, amount.step) / 2;
               off_mean <= std::min(1.001 * half, span / 20) + 1e-9 * scale) {
      ++means;
      // A row of data is far likelier to be near the mean than near the sum.
      bits += std::max(0.0, bits_in(span / std::max(step, 2 * half))) / 3;
    } else {
      ++within;
    }
  }
};

/// Goes through the rows in one direction, and takes those with at least some mark for totals
/// where they sum up what came before.
class TotalSearch {
 public:
  TotalSearch(const std::vector<KeptRow>& rows, Mark least, bool upward) : least_(least) {
    for (std::size_t i = 0; i < rows.size() && misses_ <= 100 + 10 * named_; ++i) {
      const auto& [row, above] = rows[upward ? rows.size() - 1 - i : i];
      if (!upward) {
        open_.add(above);
      }
      // A pivot table has its grand total at the end, wherever its subtotals are.
      if (!upward || i > 0 || total_word_in(row.label) != TotalWord::total) {
        take(row, i + 1 == rows.size());
      }
      if (upward) {
        open_.add(above);
      }
    }
  }

  /// None unless they bear each other out.
  std::vector<Index> totals(bool whole) const {
    std::vector<Index> lines = lines_;
    if (least_ != Mark::word) {
      const bool covers = whole ? open_.rows == 0 : lines.size() > 1;
      return covers && bits_ >= bits_if_unnamed && closed_rows_.rows >= least_summed_rows
                 ? lines
                 : std::vector<Index>();
    }
    const double bits_each = bits_ / static_cast<double>(std::max<Index>(named_, 1));
    if (named_ > 0 && bits_ >= bits_if_named &&
        (named_ >= 2 * misses_ ||
         (named_ > 1 &&
          bits_each >= bits_if_unnamed + bits_in(static_cast<double>(1 + misses_))))) {
      lines.insert(lines.end(), outdated_.begin(), outdated_.end());
      return lines;
    }
    return whole && ends_with_sure_total_ ? std::vector{lines.back()} : std::vector<Index>();
  }

 private:
  void take(const RowSketch& row, bool is_last) {
    if ((row.mark >= least_ || is_last) && close_with(row, is_last)) {
      lines_.push_back(row.line);
      named_ += row.mark == Mark::word ? 1 : 0;
      return;
    }
    if (row.mark == Mark::word && least_ == Mark::word) {
      ++misses_;
      if (open_.rows > 1 && Agreement(row, open_).towers &&
          (row.filled < std::ssize(row.amounts) || ends_with_total(row.label))) {
        outdated_.push_back(row.line);
        close(closed_.size(), open_);
        return;
      }
      // Whether this is data or a total that is wrong, a later one may start after it.
      open_.add(row);
      close(closed_.size(), open_);
      return;
    }
    open_.add(row);
  }

  /// The open rows and the closed groups from `first` on become one group.
  void close(std::size_t first, RowTallies group) {
    closed_rows_.add(open_);
    closed_.resize(first);
    closed_.push_back(std::move(group));
    open_ = {};
  }

  bool close_with(const RowSketch& row, bool is_last) {
    if (sums_up(row, open_, is_last)) {
      close(closed_.size(), open_);
      return true;
    }
    if (closed_.empty() || (open_.rows > 0 && row.mark == Mark::none && !is_last)) {
      return false;
    }
    // With no more than gaps to show for it, a row after data can only be a running total.
    const bool may_be_of_some = open_.rows == 0 || row.mark == Mark::word || is_last;
    RowTallies group = open_;
    for (std::size_t first = closed_.size();
         may_be_of_some && first > 0 && closed_.size() - first < most_subtotals;) {
      group.add(closed_[--first]);
      if (sums_up(row, group, is_last)) {
        close(first, group);
        return true;
      }
    }
    group = closed_rows_;
    group.add(open_);
    const bool is_grand_total = sums_up(row, group, is_last);
    if (is_grand_total) {
      close(0, group);
    }
    return is_grand_total;
  }

  bool sums_up(const RowSketch& row, const RowTallies& group, bool is_last) {
    const Agreement agreement(row, group);
    if (group.rows == 0 || !agreement.shows_total(row.mark, group.rows)) {
      return false;
    }
    bits_ += agreement.bits;
    const bool has_only_sums = row.words.none() && agreement.stands_out &&
                               agreement.means + agreement.within + agreement.beyond == 0;
    ends_with_sure_total_ = is_last && group.rows >= least_summed_rows &&
                            (has_only_sums || agreement.bits >= bits_if_unnamed);
    return true;
  }

  Mark least_;
  /// The rows since the last total, the groups before them, and the rows of all those groups.
  RowTallies open_;
  std::vector<RowTallies> closed_;
  RowTallies closed_rows_;
  std::vector<Index> lines_;
  /// Named like the others and as large, but no longer the sums.
  std::vector<Index> outdated_;
  Index named_ = 0;
  Index misses_ = 0;
  double bits_ = 0;
  bool ends_with_sure_total_ = false;
};

/// Whether half of a row's numbers or more are far above those of some rows, yet of a size that a
/// sum of them could have.
bool is_sized_like_sum(const RowSketch& row, const RowTallies& group) {
  Index compared = 0;
  Index large = 0;
  for (std::size_t i = 0; i < std::min(row.amounts.size(), group.columns.size()); ++i) {
    const Tally& tally = group.columns[i];
    const double value = row.amounts[i].value;
    if (std::isnan(value) || tally.filled < 2 || (value == tally.low && value == tally.high)) {
      continue;
    }
    const double times = std::abs(value) / std::max(std::abs(tally.low), std::abs(tally.high));
    ++compared;
    large += times > 1.5 && times < 4 * static_cast<double>(tally.filled) ? 1 : 0;
  }
  return large > 0 && 2 * large >= compared;
}

/// Counts, maxima and sums that are out of date show by their shape: there are several, and every
/// row with such a word lacks cells that the data above it has, or is far above its neighbours.
/// No firm is called "Subtotal", so such a row needs no others.
std::set<Index> named_rows_unlike_data(const std::vector<KeptRow>& rows, bool has_true_sums) {
  constexpr std::size_t least_rows = 3;
  struct Named {
    const RowSketch* row;
    bool has_gaps;
    std::size_t group_below;
  };
  std::vector<Named> named;
  std::vector<RowTallies> groups(1);
  Index filled_above = 0;
  for (const auto& [row, above] : rows) {
    groups.back().add(above);
    if (row.mark != Mark::word) {
      groups.back().add(row);
      filled_above = row.filled;
      continue;
    }
    if (groups.back().rows > 0) {
      groups.emplace_back();
    }
    named.push_back({&row, row.filled + 2 <= filled_above, groups.size() - 1});
  }
  std::set<Index> lines;
  std::set<Index> subtotals;
  for (const auto& [row, has_gaps, below] : named) {
    const bool is_large = is_sized_like_sum(*row, groups[below]) ||
                          (below > 0 && is_sized_like_sum(*row, groups[below - 1]));
    // Where sums add up, they may have counted a large row such as "Total Recall" as data.
    if (has_gaps || (is_large && (!has_true_sums || ends_with_total(row->label)))) {
      lines.insert(row->line);
    }
    if (is_large && folded(row->label).find("subtotal") != std::string::npos) {
      subtotals.insert(row->line);
    }
  }
  return lines.size() >= least_rows && lines.size() == named.size() ? lines : subtotals;
}

/// The last rows may be called just "Total", or "Mean" and "Max", and have other numbers than those
/// above give. One such row is data if it looks like the others.
void add_closing_rows(const std::vector<KeptRow>& rows, std::set<Index>& totals) {
  const auto is_bare = [](const KeptRow& kept) {
    return total_word_in(kept.row.label) >= TotalWord::statistic ||
           (folded(kept.row.label) == "n" && kept.row.mark == Mark::gaps);
  };
  const auto first = std::find_if_not(rows.rbegin(), rows.rend(), is_bare).base();
  std::set<std::string> labels;
  for (auto kept = first; kept != rows.end(); ++kept) {
    if (!labels.insert(kept->row.label).second) {
      return;
    }
  }
  if (first == rows.begin() || labels.empty()) {
    return;
  }
  RowTallies body = first->above;
  for (auto kept = rows.begin(); kept != first; ++kept) {
    body.add(kept->above);
    if (!totals.contains(kept->row.line)) {
      if (labels.contains(kept->row.label)) {
        return;
      }
      body.add(kept->row);
    }
  }
  const RowSketch& last = rows.back().row;
  const RowSketch& usual = (first - 1)->row;
  const Agreement agreement(last, body);
  const bool lacks_texts = (usual.words & ~last.words).any();
  const bool is_odd = last.is_uneven || lacks_texts || last.filled == 1 ||
                      last.filled + 2 <= usual.filled || agreement.towers || agreement.stands_out ||
                      !totals.empty();
  const bool is_among_numbers = last.label_column < body.columns.size() &&
                                body.columns[last.label_column].filled == body.rows;
  if (labels.size() > 1 || is_among_numbers ||
      (is_odd && total_word_in(last.label) == TotalWord::total)) {
    std::for_each(first, rows.end(), [&](const KeptRow& kept) { totals.insert(kept.row.line); });
  }
}

}  // namespace

void RowTallies::add(const RowSketch& row) {
  ++rows;
  columns.resize(std::max(columns.size(), row.amounts.size()));
  for (std::size_t i = 0; i < row.amounts.size(); ++i) {
    if (const auto& [value, step] = row.amounts[i]; !std::isnan(value)) {
      Tally& tally = columns[i];
      tally.sum += value;
      tally.low = std::min(tally.low, value);
      tally.high = std::max(tally.high, value);
      tally.step = std::min(tally.step, step);
      ++tally.filled;
      tally.nonzero += value != 0 ? 1 : 0;
    }
  }
}

void RowTallies::add(const RowTallies& other) {
  rows += other.rows;
  columns.resize(std::max(columns.size(), other.columns.size()));
  for (std::size_t i = 0; i < other.columns.size(); ++i) {
    const Tally& more = other.columns[i];
    Tally& tally = columns[i];
    tally = {tally.sum + more.sum,
             std::min(tally.low, more.low),
             std::max(tally.high, more.high),
             std::min(tally.step, more.step),
             tally.filled + more.filled,
             tally.nonzero + more.nonzero};
  }
}

TotalWord total_word_in(std::string_view cell) {
  static const std::set<std::string, std::less<>> totals{
      "total",    "totals",        "subtotal",      "subtotals",      "sub-total", "sub total",
      "sum",      "grand total",   "summe",         "zwischensumme",  "gesamt",    "gesamtsumme",
      "ergebnis", "insgesamt",     "total général", "gesamtergebnis", "somme",     "sous-total",
      "totale",   "total general", "totaal",        "subtotaal",      "suma",      "summa",
      "razem",    "итого",         "итог",          "всего",          "合计",      "小计",
      "总计",     "合計",          "小計"};
  static const std::set<std::string, std::less<>> statistics{
      "average", "avg", "mean",    "median",   "min",        "max",     "minimum",
      "maximum", "std", "std dev", "std. dev", "stdev",      "sd",      "standard deviation",
      "count",   "all", "overall", "moyenne",  "mittelwert", "variance"};
  constexpr std::size_t longest_label = 100;
  constexpr std::string_view punctuation = " :.*()=";
  const std::size_t start = cell.find_first_not_of(punctuation);
  if (cell.size() > longest_label || start == std::string::npos) {
    return TotalWord::none;
  }
  const std::string label =
      folded(cell.substr(start, cell.find_last_not_of(punctuation) + 1 - start));
  if (totals.contains(label)) {
    return TotalWord::total;
  }
  if (statistics.contains(label)) {
    return TotalWord::statistic;
  }
  const std::string_view text = label;
  for (const std::string_view word : {text.substr(0, text.find_first_of(punctuation)),
                                      text.substr(text.find_last_of(punctuation) + 1)}) {
    if (totals.contains(word) || word == "average" || word == "mean" || word == "count" ||
        word == "max" || word == "min") {
      return TotalWord::within;
    }
  }
  return TotalWord::none;
}

std::vector<Index> find_totals(const std::vector<KeptRow>& rows, bool whole) {
  std::set<Index> totals;
  // Totals stand below their rows, or above them as in a pivot table. Rows with a weaker mark are
  // tried only where those with a stronger one explain nothing.
  for (const Mark least : {Mark::word, Mark::gaps, Mark::none}) {
    if (least == Mark::gaps && std::ranges::none_of(rows, [](const KeptRow& kept) {
          return kept.row.mark != Mark::none;
        })) {
      continue;
    }
    if (!totals.empty()) {
      break;
    }
    for (const bool upward : {false, true}) {
      const std::vector<Index> lines = TotalSearch(rows, least, upward).totals(whole);
      if (lines.size() > totals.size()) {
        totals = {lines.begin(), lines.end()};
      }
    }
  }
  totals.merge(named_rows_unlike_data(rows, !totals.empty()));
  for (const KeptRow& kept : rows) {
    // Its formulas were never computed.
    if (const RowSketch& row = kept.row;
        row.filled == 1 && row.amounts.size() > 2 && ends_with_total(row.label)) {
      totals.insert(row.line);
    }
  }
  if (whole && !rows.empty()) {
    add_closing_rows(rows, totals);
  }
  return {totals.begin(), totals.end()};
}

}  // namespace netkiln
