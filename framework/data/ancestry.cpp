#include "data/ancestry.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "config/load.hpp"
#include "config/yaml.hpp"
#include "data/windows/text_windows.hpp"
#include "formats/spelling.hpp"
#include "support/files.hpp"
#include "support/hash.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

/// By `source_key`.
using SeenBySource = std::map<std::string, std::vector<bool>>;

SeenRows seen_in(const RawData& data, const std::vector<DataFile>& files,
                 const SeenBySource& seen) {
  SeenRows rows;
  const std::array sets{&data.train, &data.validation, &data.test};
  for (std::size_t i = 0; i < sets.size(); ++i) {
    const auto found = seen.find(source_key(*sets[i], files));
    // A dataset may give all its sets one name.
    const bool is_own = i == 0 || sets[i]->source != data.train.source;
    // One series may be read up to another row than before.
    const bool is_one_series = sets[i]->timeline.window > 0 && sets[i]->timeline.starts.size() == 1;
    if (found != seen.end() && is_own &&
        (std::ssize(found->second) == sets[i]->count || is_one_series)) {
      rows[i] = found->second;
      rows[i].resize(sets[i]->count);
    }
  }
  return rows;
}

/// The ancestor's dataset on the files that are here, unless it has none of them.
std::optional<Choice<Dataset>> dataset_here(const Ancestor& ancestor, const Experiment& experiment,
                                            const std::vector<DataFile>& files) {
  Value dataset = ancestor.dataset;
  bool shares_a_file = false;
  for (const DataFile& file : ancestor.files) {
    const auto same = std::ranges::find(files, file.sha256, &DataFile::sha256);
    shares_a_file = shares_a_file || same != files.end();
    if (Value* option = option_at(dataset, file.option)) {
      *option = same != files.end() ? Value{Value::Kind::text, same->path, {}, {}, option->key}
                                    : Value{.key = option->key};
    }
  }
  try {
    const Value checked = check_component(dataset, Kind::dataset, *experiment.registry);
    if (shares_a_file ||
        (files.empty() && to_flow_yaml(checked) == to_flow_yaml(experiment.dataset.value()))) {
      return Choice<Dataset>(checked, *experiment.registry);
    }
  } catch (const InputError&) {
    // Its training file is not here, or it was of a type that this experiment does not have.
    return std::nullopt;
  }
  return std::nullopt;
}

void add_stored_rows(const Ancestor& ancestor, SeenBySource& seen) {
  const Value* also_validation = ancestor.split.find("train_on_validation");
  const bool trained_on_validation =
      also_validation != nullptr && !also_validation->is_null() && also_validation->boolean();
  const std::vector<StoredSet>& sets = ancestor.record.sets;
  for (const StoredSet& set : sets) {
    if (set.rows == 0 || (&set != sets.data() && set.source == sets[0].source)) {
      continue;
    }
    set.for_each_stretch([&](std::size_t part, Index begin, Index end) {
      if (part == 0 || (part == 1 && trained_on_validation)) {
        std::vector<bool>& rows = seen[set.source];
        rows.resize(std::max(set.rows, std::ssize(rows)));
        std::fill(rows.begin() + begin, rows.begin() + end, true);
      }
    });
  }
}

DataRequest request_of(const Ancestor& ancestor, const SplitSection& split,
                       const std::vector<DataFile>& files) {
  DataRequest request{target_kinds(ancestor.encoding.targets), split.group, split.by};
  for (const InputEncoding& input : ancestor.encoding.inputs) {
    request.readings.emplace_back(input.columns[0]->column().name,
                                  input.columns[0]->column().reading);
  }
  for (const DataFile& file : files) {
    request.folders.push_back(file.path.parent_path());
    for (const auto& [hash, schema] : ancestor.record.schemas) {
      if (hash == file.sha256) {
        request.schemas.emplace_back(file.path, schema);
      }
    }
  }
  return request;
}

/// A run of format 1 or 2 has no stored split, so its data is read and divided again.
void add_trained_rows(const Ancestor& ancestor, const Choice<Dataset>& dataset,
                      const std::vector<DataFile>& files, SeenBySource& seen) {
  const auto split = check_section<SplitSection>(ancestor.split, dataset.registry());
  std::vector<TargetEncoding> targets = ancestor.encoding.targets;
  RawData data = open_dataset(dataset, request_of(ancestor, split, files));
  if (ancestor.encoding.is_language()) {
    data.train = token_rows(data.train, *ancestor.encoding.inputs[0].columns[0]);
  }
  const SeenRows earlier = split.seen_rows != "anywhere" ? seen_in(data, files, seen) : SeenRows();
  const auto nowhere = [](const std::string& /*key*/) { return Place(); };
  std::vector<bool>& rows = seen[source_key(data.train, files)];
  rows.resize(std::max(data.train.count, std::ssize(rows)));
  if (data.train.timeline.window > 0) {
    const TimeDivision division = divide_in_time(split, nowhere, data.train, earlier[0]);
    for (const Stretch& stretch : division[0]) {
      std::fill(rows.begin() + stretch.begin, rows.begin() + stretch.end, true);
    }
    return;
  }
  const RowSets sets = with_targets(data, targets);
  const Division division =
      divide_rows({split, nowhere, sets, targets, copies_by_rule(sets, "same_target"), earlier});
  for (const Index row : division[0]) {
    rows[row] = true;
  }
  if (split.train_on_validation == true && data.validation.source != data.train.source) {
    seen[source_key(data.validation, files)].assign(data.validation.count, true);
  }
}

/// Whether a text table starts with the `rows` rows of the file that had this hash, whatever its
/// lines end in. So a file that grew in place needs no copy of what it was.
bool continues_file(const std::filesystem::path& path, const std::string& hash, Index rows) {
  constexpr std::uintmax_t most_bytes = 1U << 30U;
  if (std::error_code absent; std::filesystem::file_size(path, absent) > most_bytes) {
    return false;
  }
  const std::string text = read_file(path);
  for (const std::string_view line_end : {"\n", "\r\n"}) {
    std::string start;
    Index lines = 0;
    for (std::size_t at = 0; at < text.size() && lines <= rows;) {
      const std::size_t end = std::min(text.find('\n', at), text.size());
      start.append(text, at, end - at - (end > at && text[end - 1] == '\r' ? 1 : 0));
      at = end + 1;
      // It may have had a header, and an end to its last line.
      if (++lines >= rows &&
          (sha256(start) == hash || sha256(start + std::string(line_end)) == hash)) {
        return true;
      }
      start += line_end;
    }
  }
  return false;
}

/// Marks the rows that equal a trained row of `earlier` in the inputs and targets that both have.
/// Leaves `marks` as it is if the two do not compare or their rows agree only by chance.
void mark_equal_rows(const RawRows& rows, const RawRows& earlier, const std::vector<bool>& trained,
                     std::vector<bool>& marks) {
  RowSets sets{RowSet{RawRows{rows.count}}, RowSet{RawRows{earlier.count}}, RowSet()};
  const auto is_learned = [](const Column& column) {
    return column.role == Column::Role::input || column.role == Column::Role::target;
  };
  for (const Column& column : rows.columns) {
    const bool is_respelled = std::ranges::count(earlier.columns, column.name, &Column::name) == 0;
    const auto same = std::ranges::find_if(earlier.columns, [&](const Column& other) {
      const bool has_name =
          is_respelled ? folded(other.name) == folded(column.name) : other.name == column.name;
      return is_learned(other) && has_name && other.kind == column.kind &&
             (other.shape == column.shape || column.kind == Column::Kind::prose) &&
             other.cells.type == column.cells.type;
    });
    if (is_learned(column) && same != earlier.columns.end()) {
      sets[0].raw.columns.emplace_back(column).role = Column::Role::input;
      sets[1].raw.columns.emplace_back(*same).role = Column::Role::input;
    }
  }
  if (sets[0].raw.columns.empty()) {
    return;
  }
  const Copies copies(sets);
  LongArray<std::uint64_t> known;
  for (std::size_t row = 0; row < trained.size(); ++row) {
    if (trained[row]) {
      known.push_back(copies.hashes[1][row]);
    }
  }
  std::ranges::sort(known);
  const auto is_known = [&known](auto hash) { return std::ranges::binary_search(known, hash); };
  if (!copies.are_real && std::ranges::any_of(copies.hashes[0], is_known)) {
    return;
  }
  marks.resize(rows.count);
  for (Index row = 0; row < rows.count; ++row) {
    marks[row] = marks[row] || is_known(copies.hashes[0][row]);
  }
}

/// Marks the trained rows of a table that is the ancestor's with more rows or other line ends.
void mark_continued_rows(const Ancestor& ancestor, const RawRows& table, std::vector<bool>& marks) {
  if (ancestor.record.sets.empty()) {
    return;
  }
  const StoredSet& set = ancestor.record.sets[0];
  if (set.rows > table.count || !continues_file(table.source, set.source, set.rows)) {
    return;
  }
  SeenBySource seen;
  add_stored_rows(ancestor, seen);
  const std::vector<bool>& trained = seen[set.source];
  marks.resize(table.count);
  for (std::size_t row = 0; row < trained.size(); ++row) {
    marks[row] = marks[row] || trained[row];
  }
}

bool has_inputs_like(const Encoding& encoding, const RawRows& rows) {
  const std::vector<const Column*> inputs = rows.with(Column::Role::input);
  return encoding.file_columns.empty() && !inputs.empty() && !encoding.inputs.empty() &&
         encoding.inputs[0].columns[0]->column().shape == inputs[0]->shape;
}

/// Reads the ancestor's data where it was, if it is unchanged, and marks the rows it trained on.
/// `seen` has what earlier ancestors trained on.
void mark_rows_of_other_data(const Ancestor& ancestor, const Experiment& experiment,
                             const RawData& data, SeenBySource& seen, SeenRows& rows) {
  try {
    const Registry& registry = *experiment.registry;
    const Choice<Dataset> dataset(check_component(ancestor.dataset, Kind::dataset, registry),
                                  registry);
    std::vector<DataFile> files = named_files(dataset);
    for (DataFile& file : files) {
      std::error_code absent;
      file.sha256 =
          std::filesystem::is_regular_file(file.path, absent) ? sha256_of_path(file.path) : "";
    }
    std::erase_if(files, [&ancestor](const DataFile& file) {
      return std::ranges::count(ancestor.files, file.sha256, &DataFile::sha256) == 0;
    });
    if (files.empty()) {
      return;
    }
    if (ancestor.record.sets.empty()) {
      add_trained_rows(ancestor, dataset, files, seen);
    } else {
      add_stored_rows(ancestor, seen);
    }
    const auto split = check_section<SplitSection>(ancestor.split, registry);
    const RawData earlier = open_dataset(dataset, request_of(ancestor, split, files));
    const SeenRows trained = seen_in(earlier, files, seen);
    for (std::size_t from = 0; const RawRows* old : {&earlier.train, &earlier.validation}) {
      for (std::size_t to = 0; const RawRows* now : {&data.train, &data.validation, &data.test}) {
        if (now->count > 0 && !trained[from].empty()) {
          mark_equal_rows(*now, *old, trained[from], rows[to]);
        }
        ++to;
      }
      ++from;
    }
  } catch (const InputError&) {
    // Its data is gone, so no row is marked.
    return;
  }
}

}  // namespace

SeenRows seen_rows(const Ancestry& ancestry, const Experiment& experiment, const RawData& data,
                   const std::vector<DataFile>& files, std::vector<Diagnostic>& warnings) {
  SeenBySource seen;
  for (const Ancestor& ancestor : ancestry) {
    const auto dataset = dataset_here(ancestor, experiment, files);
    if (dataset && !ancestor.record.sets.empty()) {
      add_stored_rows(ancestor, seen);
    } else if (dataset) {
      add_trained_rows(ancestor, *dataset, files, seen);
    }
  }
  SeenRows rows = seen_in(data, files, seen);
  if (experiment.split.seen_rows == "training" && data.train.timeline.window == 0) {
    SeenBySource elsewhere;
    const std::string source = source_key(data.train, files);
    const bool is_table = !data.train.file_columns.empty();
    for (const Ancestor& ancestor : ancestry) {
      if (std::ranges::count(ancestor.files, source, &DataFile::sha256) > 0) {
        continue;
      }
      if (is_table && !ancestor.encoding.file_columns.empty()) {
        // The second also finds trained rows that come again, or in a test file.
        mark_continued_rows(ancestor, data.train, rows[0]);
        mark_rows_of_other_data(ancestor, experiment, data, elsewhere, rows);
      } else if (!is_table && has_inputs_like(ancestor.encoding, data.train)) {
        mark_rows_of_other_data(ancestor, experiment, data, elsewhere, rows);
      }
    }
    // Other arrays of the same shape are mostly other data, of which nothing need be said.
    for (std::vector<bool>& marks : rows) {
      if (!is_table && seen.empty() && std::ranges::count(marks, true) == 0) {
        marks.clear();
      }
    }
  }
  if (!seen.empty() && std::ranges::all_of(rows, &std::vector<bool>::empty)) {
    warnings.push_back(
        {.message = "the starting weights were trained on other rows made of these files, so the "
                    "rows that 'split' holds out may not be new to them",
         .hint = "rely on a test set that the dataset has of its own",
         .place = experiment.place("model.weights"),
         .severity = "warning"});
  }
  return rows;
}

}  // namespace netkiln
