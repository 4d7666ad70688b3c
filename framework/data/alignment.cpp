#include "data/alignment.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "formats/arrays.hpp"
#include "formats/column_names.hpp"
#include "support/messages.hpp"
#include "weights/image_form.hpp"

namespace netkiln {
namespace {

Shape without_ones(Shape shape) {
  std::erase(shape.dims, 1);
  return shape;
}

class Aligner {
 public:
  Aligner(const RawRows& rows, bool channels_first)
      : rows_(rows),
        given_(rows.with(Column::Role::input)),
        channels_first_(channels_first),
        aligned_{rows.count, {}, rows.source, rows.file_columns, rows.timeline} {}

  RawRows align(const std::vector<const Column*>& wanted) && {
    const bool wants_array = wanted[0]->kind == Column::Kind::array;
    const bool has_array = given_.at(0)->kind == Column::Kind::array;
    const bool may_reshape =
        std::ranges::none_of(given_, &Column::has_steps) && wanted[0]->kind != Column::Kind::prose;
    if (may_reshape && wanted[0]->kind == Column::Kind::sequence) {
      add_whole_sequences(given_.size() == 1 ? *given_[0] : joined_table(), *wanted[0]);
    } else if (may_reshape && wants_array && !has_array) {
      cut_into(joined_table(), wanted);
    } else if (may_reshape && has_array && given_.size() == 1 && wanted.size() == 1 &&
               wants_array) {
      aligned_.columns.push_back(fitted(*given_[0], *wanted[0]));
    } else if (may_reshape && has_array && given_.size() == 1) {
      cut_into(*given_[0], wanted);
    } else {
      match_by_name(wanted);
    }
    std::ranges::copy_if(rows_.columns, std::back_inserter(aligned_.columns),
                         [](const Column& column) { return column.role != Column::Role::input; });
    return std::move(aligned_);
  }

 private:
  /// A pretrained model resizes images of any size.
  Column fitted(Column column, const Column& wanted) {
    if (!ImageForm::in(wanted.reading) || column.shape.rank() < 2) {
      return reshaped(std::move(column), wanted.shape);
    }
    const Shape given = column.shape;
    if (given.rank() == 2 && given[1] == 3 && rows_.columns.size() == 1) {
      return reshaped(std::move(column), {rows_.count, given[0], 3});
    }
    if (given.rank() == 3 && given[2] > 4 && given[0] <= 4) {
      return reshaped(std::move(column), {given[1], given[2], given[0]});
    }
    if (given.rank() > 3 || (given.rank() == 3 && given[2] > 4)) {
      throw file_error(
          rows_.source, 0,
          fmt::format("the rows have the shape {}, but the model takes images", given.text()),
          "save an array of rows × height × width × 3");
    }
    return column;
  }

  /// Rows may differ from the model's in axes of length 1, in being flat, or in where channels are.
  /// One row may come without an axis for rows.
  Column reshaped(Column column, const Shape& wanted) {
    const Shape given = without_ones(column.shape);
    Shape whole = column.shape;
    whole.dims.insert(whole.dims.begin(), rows_.count);
    const bool is_first =
        wanted.rank() == 3 && column.shape == Shape{wanted[2], wanted[0], wanted[1]};
    if (is_first && (column.shape != wanted || channels_first_)) {
      move_channels_last(column, rows_.count);
    } else if (given != without_ones(wanted) && given != without_ones({wanted.size()})) {
      if (without_ones(whole) != without_ones(wanted) || rows_.columns.size() > 1) {
        throw file_error(rows_.source, 0,
                         fmt::format("the rows have the shape {}, but the model takes {}",
                                     column.shape.text(), wanted.text()),
                         "save an array of rows × " + wanted.text());
      }
      aligned_.count = 1;
    }
    column.shape = wanted;
    return column;
  }

  void add_whole_sequences(const Column& array, const Column& wanted) {
    Column& column = aligned_.columns.emplace_back(wanted);
    column.cells = reshaped(array, wanted.shape).cells;
    column.cells.stride = wanted.shape.last();
    LongArray<double> starts(aligned_.count + 1);
    for (Index row = 0; row <= aligned_.count; ++row) {
      starts[row] = static_cast<double>(row * wanted.shape[0]);
    }
    column.starts = Cells::of(std::move(starts));
  }

  Column joined_table() const {
    const Index width = std::ssize(given_);
    LongArray<float> values(rows_.count * width);
    for (Index at = 0; at < std::ssize(values); ++at) {
      const Column& column = *given_[at % width];
      values[at] = static_cast<float>(column.cells.at(at / width));
      if (std::isnan(values[at]) || column.kind == Column::Kind::text) {
        throw file_error(rows_.source, 0,
                         fmt::format("column {} lacks a number in a row", in_quotes(column.name)),
                         "fill it in: only a model that was trained on a table can impute");
      }
    }
    return {.kind = Column::Kind::array,
            .shape = {width},
            .cells = Cells::of(std::move(values), width)};
  }

  /// The wanted columns take the values of each flat row one after another.
  void cut_into(const Column& array, const std::vector<const Column*>& wanted) {
    Index width = 0;
    for (const Column* column : wanted) {
      if (column->kind == Column::Kind::text && !column->texts.empty()) {
        throw file_error(rows_.source, 0,
                         "the model's table has text columns, which an array cannot hold",
                         "give a table");
      }
      width += column->shape.size();
    }
    if (wanted.front()->field != wanted.back()->field && array.shape.size() != width) {
      throw file_error(
          rows_.source, 0,
          fmt::format("this is one array, but the model takes the inputs {} and {}",
                      in_quotes(wanted.front()->field), in_quotes(wanted.back()->field)),
          "give an NPZ file with an array for each input, or choose a layer that "
          "needs only one with --layer");
    }
    const Cells cells = reshaped(array, {width}).cells;
    Index first = 0;
    for (const Column* column : wanted) {
      aligned_.columns.push_back(*column);
      aligned_.columns.back().cells = cells.from(first);
      first += column->shape.size();
    }
  }

  void match_by_name(const std::vector<const Column*>& wanted) {
    std::vector<std::string> names(given_.size());
    std::ranges::transform(given_, names.begin(), &Column::name);
    std::map<std::string, ColumnNames> lookups;
    for (const Column* column : wanted) {
      const Index position =
          lookups.try_emplace(column->field, names).first->second.take(column->name);
      if (position < 0) {
        throw file_error(rows_.source, 0, "there is no column " + in_quotes(column->name),
                         "its columns are " + some_of(names, 12));
      }
      const Column& found = *given_[position];
      // A column that was empty in training is not read at all.
      if (found.kind != column->kind &&
          (column->kind != Column::Kind::text || !column->texts.empty())) {
        throw file_error(
            rows_.source, 0,
            fmt::format("column {} is of the kind {}, but the model takes {}",
                        in_quotes(column->name), kind_word(found.kind), kind_word(column->kind)),
            "write it as the training file does");
      }
      if (found.kind == Column::Kind::sequence && found.shape.last() != column->shape.last()) {
        throw file_error(rows_.source, 0,
                         fmt::format("its cases have {}, but the model takes {}",
                                     counted(found.shape.last(), "channel"), column->shape.last()),
                         "give the channels of the training file");
      }
      aligned_.columns.push_back(found.kind == Column::Kind::array ? fitted(found, *column)
                                                                   : found);
    }
  }

  const RawRows& rows_;
  std::vector<const Column*> given_;
  bool channels_first_;
  RawRows aligned_;
};

}  // namespace

RawRows align_inputs(const RawRows& rows, const Encoding& encoding, bool channels_first) {
  std::vector<const Column*> wanted;
  for (const InputEncoding& input : encoding.inputs) {
    for (const auto& encoder : input.columns) {
      wanted.push_back(&encoder->column());
    }
  }
  return Aligner(rows, channels_first).align(wanted);
}

RawRows prepare_inputs(RawRows aligned, const Encoding& encoding) {
  auto column = aligned.columns.begin();
  for (const InputEncoding& input : encoding.inputs) {
    for (const auto& encoder : input.columns) {
      *column = encoder->prepare(*column, aligned.count);
      ++column;
    }
  }
  return aligned;
}

}  // namespace netkiln
