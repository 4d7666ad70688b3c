#include "data/targets.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "data/labels.hpp"
#include "data/statistics.hpp"
#include "formats/column_names.hpp"
#include "formats/numbers.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

/// As in PyTorch, a pixel or a step with this label has no class.
constexpr double ignored_label = -100;

/// The columns that are named, or for one that has no name all that there are.
std::vector<const Column*> find_columns(const TargetEncoding& target, const RawRows& rows) {
  std::vector<const Column*> all = rows.with(Column::Role::target);
  std::vector<std::string> names(all.size());
  std::ranges::transform(all, names.begin(), &Column::name);
  ColumnNames lookup(names);
  std::vector<const Column*> found;
  for (const std::string& name : target.columns) {
    if (const Index position = lookup.take(name); position >= 0) {
      found.push_back(all[position]);
    } else if (!all.empty() && (name.empty() || (target.head.empty() && names[0].empty()))) {
      return all;
    } else {
      throw file_error(rows.source, 0,
                       name.empty() || all.empty() ? "there are no targets to measure against"
                                                   : "there is no target " + in_quotes(name),
                       "an NPZ file needs y beside x, and an NPY or IDX file --targets FILE");
    }
  }
  return found;
}

/// The number that each of a column's texts spells.
std::vector<double> numbers_of_labels(const Column& column, const std::string& source,
                                      bool is_one_of_several) {
  std::vector<double> numbers;
  for (const std::string& label : column.texts) {
    const std::optional<double> number = plain_number(label);
    if (!number && is_one_of_several) {
      throw file_error(source, 0,
                       fmt::format("several targets under one loss must be numbers, but {} has {}",
                                   in_quotes(column.name), in_quotes(label)),
                       "give each target a loss of its own under 'heads', as 'netkiln init' does "
                       "for several --target");
    }
    if (!number) {
      throw file_error(
          source, 0, "the loss needs numbers, but a target is " + in_quotes(label),
          "for classes, use the loss softmax_cross_entropy, or give a formula 'classes: true'");
    }
    numbers.push_back(*number);
  }
  return numbers;
}

Column as_numbers(const std::vector<const Column*>& columns, const RawRows& rows) {
  if (columns.size() == 1 && columns[0]->kind != Column::Kind::text) {
    return *columns[0];
  }
  Index width = 0;
  for (const Column* column : columns) {
    width += column->shape.size();
  }
  LongArray<double> values(rows.count * width);
  Index first = 0;
  for (const Column* column : columns) {
    const std::vector<double> numbers = numbers_of_labels(*column, rows.source, columns.size() > 1);
    const Index size = column->shape.size();
    for (Index at = 0; at < rows.count * size; ++at) {
      const double value = column->at(at / size, at % size);
      values[at / size * width + first + at % size] =
          numbers.empty() || std::isnan(value) ? value : numbers[static_cast<Index>(value)];
    }
    first += size;
  }
  return {.name = columns[0]->name, .shape = {width}, .cells = Cells::of(std::move(values), width)};
}

/// The position of each row's 1, if every row has a single one among zeros.
std::optional<Column> without_one_hot(const Column& column, Index rows) {
  const Index width = column.shape.size();
  if (width == 1 || column.shape.rank() > 1) {
    return std::nullopt;
  }
  LongArray<float> positions(rows, NAN);
  for (Index row = 0; row < rows; ++row) {
    Index zeros = 0;
    bool is_missing = false;
    for (Index i = 0; i < width; ++i) {
      const double value = column.cells.at(row, i);
      zeros += value == 0 ? 1 : 0;
      is_missing = is_missing || std::isnan(value);
      positions[row] = value == 1 ? static_cast<float>(i) : positions[row];
    }
    if (!is_missing && (zeros != width - 1 || std::isnan(positions[row]))) {
      return std::nullopt;
    }
    positions[row] = is_missing ? NAN : positions[row];
  }
  return Column{.name = column.name, .cells = Cells::of(std::move(positions))};
}

Column as_labels(const Column& numbers, Index rows) {
  Column column{.name = numbers.name, .kind = Column::Kind::text, .shape = numbers.shape};
  const Index width = numbers.shape.size();
  std::map<double, float> positions;
  LongArray<float> values(rows * width, NAN);
  for (Index at = 0; at < std::ssize(values); ++at) {
    const double number = numbers.cells.at(at / width, at % width);
    if (!std::isnan(number) && (width == 1 || number != ignored_label)) {
      const auto [entry, is_new] = positions.try_emplace(number, positions.size());
      if (is_new) {
        column.texts.push_back(number_label(number));
      }
      values[at] = entry->second;
    }
  }
  column.cells = Cells::of(std::move(values), width);
  return column;
}

/// A column that a reader took for numbers has one label in each row.
Column label_cells(const TargetEncoding& target, const RawRows& rows) {
  const Column& column = *find_columns(target, rows)[0];
  return column.kind == Column::Kind::text ? column : as_labels(column, rows.count);
}

/// 1 for each of the target's labels that a row's cell lists, and 0 for the others.
Column as_listed_labels(const TargetEncoding& target, const RawRows& rows) {
  const Column cells = label_cells(target, rows);
  std::vector<std::string> listed;
  std::vector<std::size_t> starts{0};
  for (const std::string& text : cells.texts) {
    std::ranges::move(target.spelling.split(text), std::back_inserter(listed));
    starts.push_back(listed.size());
  }
  const std::vector<Index> numbers = match_classes(listed, target.labels);
  if (std::ranges::count(numbers, -1) > 0) {
    throw unknown_labels(listed, target.labels, rows.source);
  }
  const Index width = std::ssize(target.labels);
  LongArray<std::uint8_t> values(rows.count * width);
  for (Index row = 0; row < rows.count; ++row) {
    if (const double text = cells.cells.at(row); !std::isnan(text)) {
      const auto cell = static_cast<std::size_t>(text);
      for (std::size_t i = starts[cell]; i < starts[cell + 1]; ++i) {
        values[row * width + numbers[i]] = 1;
      }
    }
  }
  return {.name = cells.name, .shape = {width}, .cells = Cells::of(std::move(values), width)};
}

ColumnGather bind_classes(const Column& column, std::vector<Index> classes) {
  return [own = Column{.cells = column.cells, .starts = column.starts}, width = column.shape.size(),
          classes = std::move(classes)](std::span<const Index> rows, float* out, Index stride) {
    own.cells.visit([&](const auto* values) {
      for (const Index row : rows) {
        const Index first = (own.has_steps() ? own.start(row) : row) * own.cells.stride;
        const Index length = own.has_steps() ? std::min(own.length(row), width) : width;
        std::fill(out + length, out + width, NAN);
        for (Index i = 0; i < length; ++i) {
          const auto text = static_cast<double>(values[first + i]);
          out[i] = std::isnan(text) ? NAN : static_cast<float>(classes[static_cast<Index>(text)]);
        }
        out += stride;
      }
    });
  };
}

ColumnGather bind_numbers(const Column& column, const TargetEncoding& target) {
  return [cells = column.cells, size = column.shape.size(), width = target.targets.width,
          offset = target.offset,
          scale = target.scale](std::span<const Index> rows, float* out, Index stride) {
    cells.visit([&](const auto* values) {
      if (size == 1 && scale.empty()) {
        for (Index i = 0; i < std::ssize(rows); ++i) {
          out[i * stride] = static_cast<float>(values[rows[i] * cells.stride]);
        }
        return;
      }
      for (const Index row : rows) {
        for (Index first = 0; first < size; first += width) {
          bool is_missing = false;
          for (Index i = 0; i < width; ++i) {
            const auto value = static_cast<double>(values[row * cells.stride + first + i]);
            const Index at = scale.size() > 1 ? i : 0;
            out[first + i] =
                static_cast<float>(scale.empty() ? value : (value - offset[at]) / scale[at]);
            is_missing = is_missing || std::isnan(value);
          }
          out[first] = is_missing ? NAN : out[first];
        }
        out += stride;
      }
    });
  };
}

bool has_target(const Column& column, Index row) {
  const bool needs_all = column.kind != Column::Kind::text;
  for (Index i = 0, width = column.shape.size(); i < width; ++i) {
    if (std::isnan(column.at(row, i)) == needs_all) {
      return !needs_all;
    }
  }
  return needs_all;
}

}  // namespace

void list_labels(const RawData& data, TargetEncoding& target) {
  std::vector<std::string> labels;
  for (const RawRows* rows : {&data.test, &data.validation, &data.train}) {
    if (rows->count > 0) {
      const std::vector<std::string> cells = label_cells(target, *rows).texts;
      target.spelling = ListSpelling::of(target.spelling.separator, cells);
      for (const std::string& cell : cells) {
        std::ranges::move(target.spelling.split(cell), std::back_inserter(labels));
      }
    }
  }
  std::ranges::reverse(labels);
  target.labels = list_classes(labels, data.train.source);
}

Column target_column(const TargetEncoding& target, const RawRows& rows) {
  if (target.columns.empty()) {
    return {};
  }
  if (!target.labels.empty()) {
    return as_listed_labels(target, rows);
  }
  const std::vector<const Column*> columns = find_columns(target, rows);
  if (target.targets.kind == TargetKind::numbers) {
    return as_numbers(columns, rows);
  }
  if (columns.size() == 1 && columns[0]->kind == Column::Kind::text) {
    return *columns[0];
  }
  const Column numbers = as_numbers(columns, rows);
  return as_labels(without_one_hot(numbers, rows.count).value_or(numbers), rows.count);
}

LongArray<Index> usable_rows(const RowSet& set, const std::vector<TargetEncoding>& targets) {
  LongArray<Index> rows = all_rows(set.raw.count);
  if (std::ranges::any_of(
          targets, [](auto& target) { return !target.input.empty() || !target.field.empty(); }) ||
      std::ranges::all_of(targets, &TargetEncoding::is_penalty)) {
    return rows;
  }
  std::erase_if(rows, [&set](Index row) {
    return std::ranges::none_of(set.targets, [row](const Column& column) {
      return column.cells.data != nullptr && has_target(column, row);
    });
  });
  if (rows.empty() && set.raw.count > 0) {
    throw file_error(set.raw.source, 0, "no row has a target",
                     "check the target's column; for rows without one, use 'netkiln predict'");
  }
  return rows;
}

LongArray<Index> class_of_each_row(const Column& column, const TargetEncoding& target, Index rows) {
  if (target.targets.kind != TargetKind::classes || column.shape.size() > 1) {
    return {};
  }
  const std::vector<Index> numbers = match_classes(column.texts, target.targets.classes);
  LongArray<Index> classes(rows);
  for (Index row = 0; row < rows; ++row) {
    const double text = column.cells.at(row);
    classes[row] = std::isnan(text) ? -1 : numbers[static_cast<Index>(text)];
  }
  return classes;
}

ColumnGather bind_target(const TargetEncoding& target, const Column& column,
                         const std::string& source) {
  if (column.shape.size() != target.shape.size()) {
    throw file_error(source, 0,
                     fmt::format("a row has {}, but the model needs {}",
                                 counted(column.shape.size(), "target"), target.shape.size()),
                     "give targets of the same shape as in training");
  }
  if (target.targets.kind == TargetKind::numbers) {
    return bind_numbers(column, target);
  }
  std::vector<Index> classes = match_classes(column.texts, target.targets.classes);
  if (std::ranges::count(classes, -1) > 0) {
    throw unknown_labels(column.texts, target.targets.classes, source);
  }
  return bind_classes(column, std::move(classes));
}

}  // namespace netkiln
