#include <fmt/format.h>

#include <algorithm>
#include <netkiln/host.hpp>

#include "config/tree.hpp"
#include "data/init/column_profile.hpp"
#include "data/init/doubts.hpp"
#include "data/init/draft.hpp"
#include "data/init/time_order.hpp"
#include "data/labels.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

using Use = ColumnProfile::Use;

/// A column with this many categories may name things of which new ones will come.
constexpr Index many_categories = 50;
constexpr Index least_groups = 10;

class TableStudy {
 public:
  TableStudy(const RawData& data, Draft& draft)
      : rows_(data.train),
        draft_(draft),
        columns_(rows_.with(Column::Role::input)),
        profiles_(columns_.size()) {
    parallel_for(std::ssize(profiles_), [&](Index i) {
      const bool is_first =
          !rows_.file_columns.empty() && columns_[i]->name == rows_.file_columns[0];
      profiles_[i] = profile_column(*columns_[i], rows_.count, is_first);
    });
  }

  /// A column's name, or its number where it has no name of its own.
  Value reference(const std::string& name, Index from = 0) const {
    const std::vector<std::string>& names = rows_.file_columns;
    const Value* header = draft_.dataset.options.find("header");
    const bool is_named =
        (header == nullptr || header->boolean()) && std::ranges::count(names, name) <= 1;
    return is_named ? Value::of_text(name)
                    : Value::of_integer(std::find(names.begin() + from, names.end(), name) -
                                        names.begin() + 1);
  }

  void find_time() {
    if (const std::optional<TimeOrder> order = find_time_order(rows_, profiles_)) {
      Value columns = Value::list();
      for (const std::string& name : order->names) {
        columns.items.push_back(reference(name));
      }
      draft_.time = columns.items.size() == 1 ? columns.items[0] : columns;
      draft_.time_reason =
          fmt::format("the rows are in order of date ({}){}, so the latest are held out",
                      some_of(order->names, calendar_parts.size()), order->how);
      return;
    }
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const std::string& name = columns_[i]->name;
      const bool is_unread = profiles_[i].may_be_time && columns_[i]->kind == Column::Kind::text &&
                             profiles_[i].different > many_categories;
      if (profiles_[i].is_time || is_unread) {
        draft_.assumptions.push_back(
            is_unread
                ? fmt::format("the split is random, as {} is not spelled as dates are; if the rows "
                              "are in order of time, set split.method=last",
                              in_quotes(name))
                : fmt::format(
                      "the split is random, as the rows are not in order of {}; if the model is to "
                      "predict later rows from earlier ones, set split.by={}",
                      in_quotes(name), shown(reference(name).text)));
        return;
      }
    }
  }

  void choose_columns() {
    const bool keeps_all =
        !list_of("features").empty() || std::ranges::all_of(profiles_, [](auto& each) {
          return each.use == Use::id || each.use == Use::none;
        });
    std::vector<std::string> left_out;
    for (Index i = 0; i < std::ssize(profiles_); ++i) {
      const std::string& name = columns_[i]->name;
      // Under a split by time, what is to come is of the same stores and customers.
      const bool is_known =
          !draft_.time.is_null() && profiles_[i].use == Use::id && profiles_[i].repeats();
      const Use use = profiles_[i].use = is_known ? Use::category : profiles_[i].use;
      if (use == Use::feature || (keeps_all && (use == Use::id || use == Use::none))) {
        continue;
      }
      const Value column = reference(name, list_of("features").empty() ? i : 0);
      if (is_listed("categorical", name, column)) {
        profiles_[i].use = Use::category;
      } else if (use == Use::prose && draft_.dataset.has("text")) {
        add_prose(*columns_[i], column);
      } else if (use == Use::category || use == Use::quantity) {
        draft_.extend(use == Use::category ? "categorical" : "numeric", column);
      } else if (use == Use::id && draft_.dataset.options.find("id") == nullptr &&
                 rows_.find(Column::Role::id) == nullptr) {
        draft_.infer("id", column, describe_id(i));
      } else {
        draft_.extend("ignore", column);
        left_out.push_back(name);
      }
    }
    for (const ColumnProfile& profile : profiles_) {
      draft_.has_plain_input =
          draft_.has_plain_input ||
          (profile.use != Use::prose &&
           (keeps_all || (profile.use != Use::id && profile.use != Use::none)));
    }
    if (!left_out.empty() && draft_.dataset.has("ignore")) {
      draft_.comments.emplace_back("ignore", "left out, as names or ids: " + some_of(left_out));
    }
  }

  void raise_doubts() {
    const Column* target = rows_.find(Column::Role::target);
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const Column& column = *columns_[i];
      const ColumnProfile& profile = profiles_[i];
      if (profile.use == Use::id || profile.use == Use::none || profile.use == Use::prose) {
        continue;
      }
      const bool may_group =
          profile.different >= least_groups && profile.filled >= 3 * profile.different;
      if (may_group && ((draft_.time.is_null() && profile.use == Use::category &&
                         profile.different >= many_categories) ||
                        decides_target(column, *target, rows_.count))) {
        draft_.assumptions.push_back(
            fmt::format("the split assumes that new rows have the same values of {}; if they will "
                        "have others, set split.group={}",
                        in_quotes(column.name), shown(reference(column.name).text)));
      }
      if (profile.counts_rows) {
        draft_.assumptions.push_back(
            in_quotes(column.name) +
            " is learned from; if it only numbers the rows, list it in dataset.ignore");
      }
      point_out_placeholder(column);
    }
    for (const Column* column : rows_.with(Column::Role::target)) {
      point_out_placeholder(*column);
    }
  }

  /// A quantity that comes with nothing but its time is best told from its own past.
  void point_to_forecast() {
    if (!draft_.time.is_null() && draft_.targets[0].task == Task::numbers &&
        as_list(draft_.time).size() == columns_.size()) {
      draft_.assumptions.emplace_back(
          "the model sees only the time; to let it see the values before, use 'netkiln init' with "
          "--task forecast and --horizon");
    }
  }

 private:
  std::vector<Value> list_of(const std::string& option) const {
    const Value* list = draft_.dataset.options.find(option);
    return list != nullptr ? as_list(*list) : std::vector<Value>();
  }

  bool is_listed(const std::string& option, const std::string& name, const Value& column) const {
    return std::ranges::any_of(list_of(option), [&](const Value& item) {
      return item.text == name || item.text == column.text;
    });
  }

  void add_prose(const Column& column, const Value& reference) {
    if (column.kind != Column::Kind::prose) {
      draft_.extend("text", reference);
    }
    if (draft_.texts.empty()) {
      draft_.comments.emplace_back("text", "free text, which is read word by word");
    }
    draft_.texts.push_back(column.name);
  }

  std::string describe_id(Index i) {
    const std::string name = in_quotes(columns_[i]->name);
    if (profiles_[i].repeats()) {
      draft_.assumptions.push_back(fmt::format(
          "the split assumes that new rows have other values of {}, as split.group does; if they "
          "will have the same ones, remove dataset.id and list it in dataset.categorical",
          name));
    }
    return name + " is an id: it is left out" +
           (draft_.time.is_null() ? ", and equal ids stay in one split" : "");
  }

  void point_out_placeholder(const Column& column) {
    const bool is_quantity =
        column.kind == Column::Kind::number || column.kind == Column::Kind::date;
    if (const auto value = is_quantity && draft_.dataset.has("missing")
                               ? likely_placeholder(column, rows_.count)
                               : std::nullopt) {
      draft_.assumptions.push_back(fmt::format(
          "{} has {} in {}, far from its other values; if that stands for a missing value, set "
          "dataset.missing={}",
          in_quotes(column.name), value->first, counted(value->second, "row"), value->first));
    }
  }

  const RawRows& rows_;
  Draft& draft_;
  std::vector<const Column*> columns_;
  std::vector<ColumnProfile> profiles_;
};

void infer_label_mapping(const RawData& data, Draft& draft) {
  Entries<std::string> mapping;
  const std::vector<const Column*> known = data.train.with(Column::Role::target);
  const std::vector<const Column*> tested = data.test.with(Column::Role::target);
  for (std::size_t i = 0; i < tested.size(); ++i) {
    std::ranges::move(respelled_labels(tested[i]->texts, known.at(i)->texts),
                      std::back_inserter(mapping));
  }
  if (!mapping.empty()) {
    draft.infer("labels", OptionTraits<Entries<std::string>>::write(mapping),
                fmt::format("the test file spells labels differently, such as {} for {}",
                            in_quotes(mapping[0].first), in_quotes(mapping[0].second)));
  }
}

}  // namespace

bool choose_series_columns(const RawData& data, Draft& draft) {
  const RawRows& rows = data.train;
  const std::vector<const Column*> inputs = rows.with(Column::Role::input);
  const TableStudy study(data, draft);
  Value targets = Value::list();
  for (const Column* target : rows.with(Column::Role::target)) {
    targets.items.push_back(study.reference(target->name));
  }
  draft.dataset.options.set("target", targets.items.size() == 1 ? targets.items[0] : targets);
  std::vector<std::string> left_out;
  Index kept = 0;
  for (const Column* column : std::span(inputs).subspan(targets.items.size())) {
    const ColumnProfile profile = profile_column(*column, rows.count, false);
    const bool is_useless = (profile.use != Use::feature && profile.use != Use::category) ||
                            profile.counts_rows || column->kind == Column::Kind::date;
    if (is_useless && draft.dataset.options.find("features") == nullptr) {
      draft.extend("ignore", study.reference(column->name));
      left_out.push_back(column->name);
    } else {
      ++kept;
    }
  }
  if (!left_out.empty()) {
    draft.comments.emplace_back("ignore", "left out, as names, ids or dates: " + some_of(left_out));
  }
  return kept > 0;
}

void study_table(const RawData& data, Draft& draft) {
  draft.shape = {std::ssize(data.train.with(Column::Role::input))};
  TableStudy study(data, draft);
  const std::vector<const Column*> targets = data.train.with(Column::Role::target);
  if (targets.size() == 1 && draft.dataset.has("target") &&
      std::ranges::count(data.train.file_columns, targets[0]->name) == 1) {
    draft.dataset.options.set("target", study.reference(targets[0]->name));
  }
  // Only a dataset that takes columns by name can be told to order its rows by one.
  if (draft.dataset.has("target")) {
    study.find_time();
  }
  study.choose_columns();
  study.raise_doubts();
  study.point_to_forecast();
  // Bins let a network follow sharp steps, as trees do. Few rows or many columns would overfit
  // them.
  if (draft.rows >= 1000 && draft.shape.size() <= 32 && draft.has_plain_input) {
    draft.infer("bins", Value::of_integer(draft.rows < 10'000 ? 16 : 48));
  }
  infer_label_mapping(data, draft);
}

}  // namespace netkiln
