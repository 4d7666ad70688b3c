#include "formats/table/table_pictures.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "formats/dictionary.hpp"
#include "formats/file_lists.hpp"
#include "formats/pictures/loading.hpp"
#include "formats/table/picture_files.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

/// Keeps only the texts that these rows have, numbered as they first come.
Column with_own_texts(const Column& column, const std::vector<std::string>& texts, Index count) {
  Dictionary own;
  LongArray<double> positions(count, NAN);
  for (Index row = 0; row < count; ++row) {
    if (const double text = column.cells.at(row); !std::isnan(text)) {
      positions[row] = static_cast<double>(own.add(texts[static_cast<Index>(text)]));
    }
  }
  Column kept = column;
  kept.texts = own.texts();
  kept.cells = Cells::of(std::move(positions));
  return kept;
}

/// A picture for each row, from one for each text. A row without a name gets a black one.
Cells pictures_by_row(const Column& pictures, const Column& names, Index count,
                      const std::string& table) {
  if (std::ssize(names.texts) == count) {
    return pictures.cells;
  }
  const Index size = pictures.shape.size();
  require_memory(static_cast<double>(count) * static_cast<double>(size), table);
  LongArray<std::uint8_t> bytes(count * size);
  for (Index row = 0; row < count; ++row) {
    if (const double name = names.cells.at(row); !std::isnan(name)) {
      std::copy_n(
          static_cast<const std::uint8_t*>(pictures.cells.data) + static_cast<Index>(name) * size,
          size, &bytes[row * size]);
    }
  }
  return Cells::of(std::move(bytes), size);
}

}  // namespace

std::vector<std::filesystem::path> TablePictures::roots_for(const std::string& table) const {
  if (!options_.image_folder.text.empty()) {
    return {options_.image_folder.text};
  }
  for (const auto& [named, root] : request_.image_roots) {
    if (named == table) {
      return {root};
    }
  }
  Dictionary roots;
  for (const std::string& folder : request_.folders) {
    roots.add(folder);
  }
  roots.add(folder_of_table(table).string());
  // Rows that are fed, or come from standard input, have no folder of their own.
  if (request_.new_rows != nullptr) {
    roots.add(".");
  }
  const std::vector<std::string> texts = roots.texts();
  return {texts.begin(), texts.end()};
}

PictureList TablePictures::find(const Column& names, const std::string& table) const {
  if (std::optional<PictureList> list = find_named_pictures(names, table, roots_for(table))) {
    return std::move(*list);
  }
  const std::string& given = options_.image_folder.text;
  throw file_error(
      table, 0,
      names.texts.empty()
          ? fmt::format("column {} names no image", in_quotes(names.name))
          : fmt::format(
                "column {} names files such as {}, which are neither {} nor in a folder there",
                in_quotes(names.name), in_quotes(names.texts[0]),
                given.empty() ? "beside the table" : "in " + in_quotes(given)),
      "give the folder that the names start from as dataset.image_folder");
}

Column TablePictures::decode(const PictureList& list, const std::string& name,
                             const Column* like) const {
  auto [rows, levels] =
      like != nullptr
          ? std::pair(PictureRows(list, like->shape, levels_of(*like), false), levels_of(*like))
          : load_training_pictures(list, request_.reading_of(name), options_, false, data_.notes);
  refuse_failures(rows.failures());
  rows.add_notes(data_.notes);
  if (like == nullptr && options_.images.size() == 1) {
    std::ranges::move(found_picture_options(rows.shape()), std::back_inserter(data_.found));
  }
  return picture_columns(std::move(rows), levels).columns[0];
}

void TablePictures::record(const PictureList& list, const std::string& table) const {
  if (request_.new_rows == nullptr) {
    list_as_read(data_, {list.folder, list.files, options_.image_folder.text.empty() ? table : ""});
  }
}

RawRows TablePictures::load(RawRows rows) const {
  for (std::size_t i = 0; i < plan_.size() && rows.count > 0; ++i) {
    if (plan_[i].purpose != ColumnSchema::Purpose::pictures) {
      continue;
    }
    const Column names = with_own_texts(rows.columns[i], rows.columns[i].texts, rows.count);
    Column& column = rows.columns[i];
    if (request_.only_lists_files) {
      if (const auto list = find_named_pictures(names, rows.source, roots_for(rows.source))) {
        record(*list, rows.source);
      }
      // By this, a test table's column is known to name images.
      column.kind = Column::Kind::array;
      continue;
    }
    if (names.texts.empty() && plan_[i].like != nullptr) {
      column = *plan_[i].like;
    } else {
      const PictureList list = find(names, rows.source);
      column = decode(list, names.name, plan_[i].like);
      record(list, rows.source);
    }
    column.name = column.field = names.name;
    column.cells = pictures_by_row(column, names, rows.count, rows.source);
    Index blanks = 0;
    for (Index row = 0; row < rows.count; ++row) {
      blanks += std::isnan(names.cells.at(row)) ? 1 : 0;
    }
    if (blanks > 0) {
      data_.notes.push_back(
          fmt::format("column {} of {} names no image in {}, so a black one is used",
                      in_quotes(names.name), rows.source, counted(blanks, "row")));
    }
  }
  return rows;
}

void TablePictures::hand_over(RawRows rows, const std::function<void(RawRows)>& take) const {
  Index row_bytes = 0;
  for (const ColumnSchema& column : plan_) {
    row_bytes += column.like != nullptr ? column.like->shape.size() : 0;
  }
  if (row_bytes == 0) {
    take(std::move(rows));
    return;
  }
  std::vector<std::vector<std::string>> texts;
  for (Column& column : rows.columns) {
    texts.push_back(std::exchange(column.texts, {}));
  }
  const Index most = picture_bytes_in_a_piece / row_bytes + 1;
  for (Index first = 0; first < rows.count; first += most) {
    RawRows piece = rows;
    piece.count = std::min(most, rows.count - first);
    for (std::size_t i = 0; i < texts.size(); ++i) {
      Column& column = piece.columns[i];
      Cells& by_row = column.has_steps() ? column.starts : column.cells;
      by_row = by_row.from(first * by_row.stride);
      if (column.kind == Column::Kind::text) {
        column = with_own_texts(column, texts[i], piece.count);
      }
    }
    take(load(std::move(piece)));
  }
}

}  // namespace netkiln
