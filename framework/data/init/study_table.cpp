#include <fmt/format.h>

#include <algorithm>
#include <netkiln/host.hpp>

#include "data/dataset_settings.hpp"
#include "data/init/column_profile.hpp"
#include "data/init/draft.hpp"
#include "data/labels.hpp"
#include "formats/messages.hpp"
#include "formats/table/table.hpp"

namespace netkiln {
namespace {

/// Bins let a network follow sharp steps, as trees do. Few rows or many columns would overfit them.
void infer_bins(Draft& draft) {
  if (draft.rows >= 1000 && draft.shape.size() <= 32) {
    draft.infer("bins", Value::of_integer(draft.rows < 10'000 ? 16 : 48));
  }
}

/// A column's name, or its number where it has no name of its own.
Value column_reference(const TableFile& table, const std::string& name, Index from = 0) {
  const auto& names = table.examples.file_columns;
  const bool is_named = table.format.header == true && std::ranges::count(names, name) == 1;
  return is_named ? Value::of_text(name)
                  : Value::of_integer(std::find(names.begin() + from, names.end(), name) -
                                      names.begin() + 1);
}

void infer_format(const TableFormat& format, Draft& draft) {
  draft.infer("header", Value::of_boolean(format.header == true));
  draft.infer("separator", Value::of_text(format.separator));
  if (format.decimal == "comma" || (!format.decimal.empty() && format.separator == ";")) {
    draft.infer("decimal", Value::of_text(format.decimal));
  }
  if (!format.dates.empty()) {
    draft.infer("dates", Value::of_text(format.dates));
  }
}

/// Adds to a list that the user may have started.
void extend_list(Draft& draft, const std::string& option, const Value& item) {
  draft.infer(option, Value::list());
  draft.dataset.find(option)->items.push_back(item);
}

void infer_columns(const TableFile& table, const TableOptions& options, Draft& draft) {
  using Use = ColumnProfile::Use;
  const Examples& examples = table.examples;
  std::vector<ColumnProfile> profiles(examples.columns.size());
  parallel_for(std::ssize(profiles), [&](Index i) { profiles[i] = profile_column(examples, i); });
  const bool leaves_none = std::ranges::all_of(
      profiles, [](auto& each) { return each.use == Use::id || each.use == Use::none; });
  std::vector<std::string> left_out;
  for (Index i = 0; i < std::ssize(profiles); ++i) {
    const std::string& name = examples.columns[i].name;

    const Use use = profiles[i].use;
    if (profiles[i].time_order != 0 && draft.method.empty()) {
      draft.method = profiles[i].time_order > 0 ? "last" : "first";
      draft.method_reason = fmt::format(
          "the rows are in order of date ({}), so the latest are held out", in_quotes(name));
    }
    const bool stays = use != Use::category && (leaves_none || !options.features.empty());
    if (use == Use::feature || stays) {
      continue;
    }
    const Value reference = column_reference(table, name, options.features.empty() ? i : 0);
    if (std::ranges::count(options.categorical, name) +
            std::ranges::count(options.categorical, reference.text) >
        0) {
      continue;
    }
    if (use == Use::category) {
      extend_list(draft, "categorical", reference);
    } else if (use == Use::id && draft.dataset.find("id") == nullptr) {
      draft.infer("id", reference,
                  in_quotes(name) + " is an id: it is left out, and equal ids stay in one split");
    } else {
      extend_list(draft, "ignore", reference);
      left_out.push_back(name);
    }
  }
  if (!left_out.empty()) {
    draft.comments.emplace_back("ignore", "left out, as names or ids: " + some_of(left_out));
  }
}

void infer_label_mapping(const InitRequest& request, const Registry& registry, Draft& draft) {
  const TableOptions options = table_options(with_settings(draft.dataset, {}, registry));
  const TargetKind kind = draft.task == Task::classes ? TargetKind::classes : TargetKind::numbers;
  const Data data =
      read_tables(request.data, request.test, options, {[kind](Index /*width*/) { return kind; }});
  const Entries<std::string> mapping = respelled_labels(data.test.labels, data.train.labels);
  if (!mapping.empty()) {
    draft.infer("labels", OptionTraits<Entries<std::string>>::write(mapping),
                fmt::format("the test file spells labels differently, such as {} for {}",
                            in_quotes(mapping[0].first), in_quotes(mapping[0].second)));
  }
}

}  // namespace

void study_table(const InitRequest& request, const Registry& registry, Draft& draft) {
  const TableOptions options = table_options(with_settings(draft.dataset, {}, registry));
  DataRequest reading;
  if (!request.task.empty()) {
    reading.reads = [&request](Index /*width*/) {
      return request.task == "classes" ? TargetKind::classes : TargetKind::numbers;
    };
  }
  {
    const TableFile table = read_table(request.data, options, reading);
    draft.rows = table.examples.rows();
    draft.shape = table.examples.shape;
    choose_task(table.examples, request, draft);
    const std::string& target = table.examples.target_names[0];
    if (options.target.size() == 1 &&
        std::ranges::count(table.examples.file_columns, target) == 1) {
      draft.dataset.set("target", column_reference(table, target));
    }
    infer_format(table.format, draft);
    infer_columns(table, options, draft);
  }
  infer_bins(draft);
  draft.has_test = !request.test.empty();
  if (draft.has_test) {
    infer_label_mapping(request, registry, draft);
  }
}

}  // namespace netkiln
