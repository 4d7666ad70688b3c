#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <functional>
#include <netkiln/host.hpp>
#include <span>

#include "config/tree.hpp"
#include "data/labels.hpp"
#include "formats/series/series_layout.hpp"
#include "formats/sniff/column_profile.hpp"
#include "formats/table/picture_files.hpp"
#include "init/doubts.hpp"
#include "init/draft.hpp"
#include "init/ids.hpp"
#include "init/time_order.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

using Use = ColumnProfile::Use;

/// A column with this many categories may name things of which new ones will come.
constexpr Index many_categories = 50;
constexpr Index least_groups = 10;

bool is_unlearned(const ColumnProfile& profile) {
  return profile.use == Use::id || profile.use == Use::none;
}

class TableStudy {
 public:
  TableStudy(const RawData& data, Draft& draft)
      : rows_(data.train),
        draft_(draft),
        max_categories_(data.max_categories),
        columns_(rows_.with(Column::Role::input)),
        profiles_(columns_.size()) {
    parallel_for(std::ssize(profiles_), [&](Index i) {
      const bool is_first =
          !rows_.file_columns.empty() && columns_[i]->name == rows_.file_columns[0];
      profiles_[i] = profile_column(*columns_[i], rows_.count, is_first, std::ssize(columns_) - 1);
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
      time_names_ = order->names;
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
    const std::vector<bool> is_learned_id = ids_to_learn(rows_, profiles_, !draft_.time.is_null());
    for (Index i = 0; i < std::ssize(profiles_); ++i) {
      profiles_[i].use = settled_use(i, is_learned_id[i]);
    }
    const bool keeps_all =
        !list_of("features").empty() || std::ranges::all_of(profiles_, is_unlearned);
    std::vector<std::string> left_out;
    for (Index i = 0; i < std::ssize(profiles_); ++i) {
      const Use use = profiles_[i].use;
      const bool is_kept = keeps_all && is_unlearned(profiles_[i]);
      draft_.has_plain_input = draft_.has_plain_input || is_kept || profiles_[i].is_plain();
      if (use == Use::feature || is_kept) {
        continue;
      }
      if (use == Use::id && lacks_id()) {
        draft_.infer("id", reference_to(i), describe_id(i));
      } else if (is_unlearned(profiles_[i])) {
        draft_.extend("ignore", reference_to(i));
        left_out.push_back(columns_[i]->name);
      } else {
        list_column(i);
      }
    }
    if (!left_out.empty() && draft_.dataset.has("ignore")) {
      draft_.comments.emplace_back("ignore",
                                   "left out, as names, ids or stray cells: " + some_of(left_out));
    }
    if (const auto picture = std::ranges::find(profiles_, Use::picture, &ColumnProfile::use);
        picture != profiles_.end() && lacks_id()) {
      draft_.infer("id", reference_to(picture - profiles_.begin()),
                   "each prediction names its image");
    }
  }

  void raise_doubts() {
    const Column* target = rows_.find(Column::Role::target);
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const Column& column = *columns_[i];
      const ColumnProfile& profile = profiles_[i];
      if (!profile.is_plain() && profile.use != Use::embedded) {
        continue;
      }
      const bool is_embedded = profile.use == Use::embedded;
      const bool may_group = profile.different >= least_groups &&
                             profile.filled >= (is_embedded ? 2 : 3) * profile.different;
      const bool is_many =
          is_embedded || (profile.use == Use::category && profile.different >= many_categories);
      if (may_group &&
          ((draft_.time.is_null() && is_many) || (decides_target(column, *target, rows_.count) &&
                                                  !is_reading(column, *target, rows_.count)))) {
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

  /// The only column is meant to tell the target, and so is the time that the rows are split by.
  void warn_of_giveaways() {
    if (std::ranges::count_if(profiles_, std::not_fn(is_unlearned)) < 2) {
      return;
    }
    const std::vector<const Column*> targets = rows_.with(Column::Role::target);
    for (std::size_t number = 0; number < targets.size(); ++number) {
      const Column& target = *targets[number];
      const bool has_classes =
          draft_.targets[std::min(number, draft_.targets.size() - 1)].task == Task::classes;
      const std::vector<Index> judged = rows_to_judge(rows_, target);
      std::vector<std::string> names(columns_.size());
      parallel_for(std::ssize(names), [&](Index i) {
        const bool is_judged = (profiles_[i].is_plain() || profiles_[i].use == Use::embedded) &&
                               std::ranges::count(time_names_, columns_[i]->name) == 0;
        if (is_judged && gives_target_away(*columns_[i], target, has_classes, judged)) {
          names[i] = columns_[i]->name;
        }
      });
      std::erase(names, "");
      if (!names.empty()) {
        draft_.warnings.push_back(
            {.message = fmt::format("{} {} gives the target {} away by itself",
                                    names.size() > 1 ? "each of the columns" : "column",
                                    some_of(names), in_quotes(target.name)),
             .hint = "if it is not known before the target is, the figures will be too good: list "
                     "it in dataset.ignore",
             .severity = "warning"});
      }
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

  Value reference_to(Index i) const {
    return reference(columns_[i]->name, list_of("features").empty() ? i : 0);
  }

  bool is_listed(const std::string& option, Index i) const {
    const Value* list = draft_.dataset.options.find(option);
    return list != nullptr &&
           std::ranges::any_of(as_list(*list), [&, own = reference_to(i)](const Value& item) {
             return item.text == columns_[i]->name || item.text == own.text;
           });
  }

  bool lacks_id() const {
    return draft_.dataset.options.find("id") == nullptr && rows_.find(Column::Role::id) == nullptr;
  }

  bool has_pictures(const Column& column) {
    const Value* folder = draft_.dataset.options.find("image_folder");
    const bool are_there =
        find_named_pictures(
            column, rows_.source,
            {folder != nullptr ? folder->text : folder_of_table(rows_.source).string()})
            .has_value();
    if (!are_there) {
      draft_.assumptions.push_back(
          in_quotes(column.name) +
          " names images that are not beside the table; to learn from them, give 'netkiln init' "
          "their folder as dataset.image_folder");
    }
    return are_there;
  }

  /// What the reader calls a column in this one's place if it has no name.
  std::string unnamed(const Column& column) const {
    const std::vector<std::string>& names = rows_.file_columns;
    return fmt::format("column_{}", std::ranges::find(names, column.name) - names.begin() + 1);
  }

  /// Notes and sums beside a table make columns that the header does not name.
  bool holds_stray_cells(Index i) const {
    const Value* header = draft_.dataset.options.find("header");
    const Column& column = *columns_[i];
    return header != nullptr && header->boolean() && column.field == Column().field &&
           20 * profiles_[i].filled < rows_.count && column.name == unnamed(column);
  }

  /// The profile's own, changed by what the user has set and what the dataset can do.
  Use settled_use(Index i, bool is_learned_id) {
    const Column& column = *columns_[i];
    const ColumnProfile& profile = profiles_[i];
    if (holds_stray_cells(i)) {
      return Use::none;
    }
    if (column.field != Column().field || profile.use == Use::feature) {
      return profile.use;
    }
    const auto can_list_in = [&](const char* option) {
      return draft_.dataset.has(option) && column.name != Column().field &&
             std::ranges::count(rows_.file_columns, column.name) == 1;
    };
    const bool is_given = is_listed("categorical", i);
    if (!is_given && profile.names_pictures && can_list_in("images") && has_pictures(column)) {
      return Use::picture;
    }
    if (is_given || is_learned_id || profile.use == Use::category) {
      const bool needs_table = (is_learned_id && !is_given) || profile.different > max_categories_;
      return needs_table && can_list_in("embed") ? Use::embedded : Use::category;
    }
    return profile.use == Use::prose && !draft_.dataset.has("text") ? Use::none : profile.use;
  }

  /// Puts a column into the option that gives it its use, unless it is there.
  void list_column(Index i) {
    struct Listing {
      Use use;
      const char* option;
      const char* comment;
    };
    constexpr std::array<Listing, 5> listings{
        {{Use::category, "categorical", ""},
         {Use::quantity, "numeric", ""},
         {Use::embedded, "embed", "ids or many categories, each of which is learned by itself"},
         {Use::prose, "text", "free text, which is read word by word"},
         {Use::picture, "images", "the names of image files"}}};
    const auto& [use, option, comment] =
        *std::ranges::find(listings, profiles_[i].use, &Listing::use);
    const Column& column = *columns_[i];
    if (column.field == Column().field && !is_listed(option, i)) {
      draft_.extend(option, reference_to(i));
    }
    if (*comment != 0 && std::ranges::count(draft_.comments, option,
                                            &Entries<std::string>::value_type::first) == 0) {
      draft_.comments.emplace_back(option, comment);
    }
  }

  std::string describe_id(Index i) {
    const std::string name = in_quotes(columns_[i]->name);
    if (profiles_[i].repeats()) {
      draft_.assumptions.push_back(fmt::format(
          "the split assumes that new rows have other values of {}, as split.group does; if they "
          "will have the same ones, give 'netkiln init' the column as dataset.embed",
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
  Index max_categories_;
  std::vector<const Column*> columns_;
  std::vector<ColumnProfile> profiles_;
  std::vector<std::string> time_names_;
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
  const SeriesLayout layout = SeriesLayout::of(rows);
  if (layout.is_wide) {
    draft.dataset.options.erase("target");
  } else {
    draft.dataset.options.set("target", targets.items.size() == 1 ? targets.items[0] : targets);
  }
  std::vector<std::string> left_out;
  bool has_attributes = false;
  const Index series = std::ssize(rows.timeline.starts);
  for (const Column* column : std::span(inputs).subspan(targets.items.size())) {
    const bool is_constant = std::ranges::count(layout.constant, column->name) > 0;
    const ColumnProfile profile = profile_column(*column, rows.count, false);
    // An attribute that no two series share is another name of theirs.
    const bool is_useless =
        (profile.use != Use::feature && profile.use != Use::category && !is_constant) ||
        profile.counts_rows || column->kind == Column::Kind::date ||
        (is_constant && (profile.use == Use::none || 2 * std::ssize(column->texts) > series));
    if (is_useless && draft.dataset.options.find("features") == nullptr &&
        std::ranges::count(layout.known, column->name) == 0) {
      draft.extend("ignore", study.reference(column->name));
      left_out.push_back(column->name);
    } else {
      has_attributes = has_attributes || is_constant;
    }
  }
  if (!left_out.empty()) {
    draft.comments.emplace_back("ignore", "left out, as names, ids or dates: " + some_of(left_out));
  }
  return has_attributes;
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
  study.warn_of_giveaways();
  study.point_to_forecast();
  draft.is_table = true;
  if (const Index bins = table_bins(draft); bins > 0 && draft.has_plain_input) {
    draft.infer("bins", Value::of_integer(bins));
  }
  study_prose(data, draft);
  infer_label_mapping(data, draft);
}

}  // namespace netkiln
