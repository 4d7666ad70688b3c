#include <fmt/format.h>

#include "formats/arrays.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

/// A column for each value of a flat row, named by its position.
std::vector<Column> as_table(const Column& array) {
  std::vector<Column> columns;
  for (Index i = 0; i < array.shape.size(); ++i) {
    columns.push_back(
        {.name = fmt::format("{}_{}", array.name.empty() ? "column" : array.name, i + 1),
         .field = array.field,
         .cells = array.cells.from(i)});
  }
  return columns;
}

void apply_to_rows(const ArrayOptions& options, bool are_new, RawRows& rows) {
  std::vector<Column> columns;
  std::string shapes;
  bool has_picture = false;
  bool has_flat = false;
  for (Column& column : rows.columns) {
    if (column.role != Column::Role::input) {
      columns.push_back(std::move(column));
      continue;
    }
    shapes += (shapes.empty() ? "" : " and ") + column.shape.text();
    has_picture = has_picture || column.shape.rank() == 3;
    has_flat = has_flat || column.shape.rank() == 1;
    column.scale = options.scale;
    // New rows may come either way, and their shape tells which.
    if (options.channels_first && column.shape.rank() == 3 && !are_new) {
      move_channels_last(column, rows.count);
    }
    const bool is_table =
        options.standardize && column.shape.rank() == 1 && !(are_new && column.name.empty());
    std::ranges::move(is_table ? as_table(column) : std::vector{column},
                      std::back_inserter(columns));
  }
  rows.columns = std::move(columns);
  if (are_new || rows.count == 0) {
    return;
  }
  const std::string found = ", but those of " + rows.source + " are " + shapes;
  if (options.channels_first && !has_picture) {
    throw InputError::in_option("channels_first", "this needs rows with three axes" + found,
                                "leave it out");
  }
  if (options.standardize && !has_flat) {
    throw InputError::in_option("standardize", "this needs flat rows" + found, "use 'scale'");
  }
}

RawRows read_array_files(const std::string& inputs, const std::string& targets,
                         const ArrayRequest& request) {
  std::vector<ArrayReader> arrays;
  arrays.emplace_back(std::make_unique<FileStream>(inputs),
                      ArrayReader::Reading{{}, request.keeps_digits});
  if (!targets.empty()) {
    arrays.emplace_back(std::make_unique<FileStream>(targets),
                        ArrayReader::Reading{{.role = Column::Role::target}, true});
  }
  return read_array_set(std::move(arrays), request.data.new_rows);
}

}  // namespace

RawRows read_arrays(const std::string& inputs, const std::string& targets) {
  return read_array_files(inputs, targets, {});
}

RawData ArrayOptions::apply(RawData data) const {
  data.channels_first = channels_first;
  for (RawRows* rows : {&data.train, &data.validation, &data.test}) {
    apply_to_rows(*this, false, *rows);
  }
  return data;
}

RawData ArrayOptions::read_with(const DataRequest& request,
                                const std::function<RawData(const ArrayRequest&)>& read) const {
  ArrayRequest reading{request, standardize};
  if (request.new_rows == nullptr) {
    return apply(read(reading));
  }
  NewRows wanted = *request.new_rows;
  if (wanted.take) {
    wanted.take = [&](RawRows rows) {
      apply_to_rows(*this, true, rows);
      request.new_rows->take(std::move(rows));
    };
  }
  reading.data.new_rows = &wanted;
  reading.keeps_digits = wanted.like.columns[0].kind != Column::Kind::array;
  RawData data = read(reading);
  apply_to_rows(*this, true, data.train);
  return data;
}

void ArrayFiles::validate() const {
  const auto require_pair = [this](const std::string& set, const Path& first, const Path& second) {
    if (first.empty() ? !second.empty() : second.empty() != targets.empty()) {
      throw InputError::in_option(set + (second.empty() ? "_inputs" : "_targets"),
                                  "'" + set + "_inputs' and '" + set +
                                      "_targets' go together, as 'inputs' and 'targets' do",
                                  "give both or neither");
    }
  };
  require_pair("validation", validation_inputs, validation_targets);
  require_pair("test", test_inputs, test_targets);
}

RawData ArrayFiles::read_files(const DataRequest& request) const {
  return read_with(request, [this](const ArrayRequest& reading) {
    const auto read = [&reading](const Path& first, const Path& second) {
      return first.empty() ? RawRows() : read_array_files(first.text, second.text, reading);
    };
    RawData data;
    data.train = read(inputs, targets);
    data.validation = read(validation_inputs, validation_targets);
    data.test = read(test_inputs, test_targets);
    return data;
  });
}

}  // namespace netkiln
