#include "formats/arrays.hpp"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <numeric>

#include "formats/array_header.hpp"
#include "formats/dictionary.hpp"
#include "support/huge_pages.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

constexpr Index values_in_an_array_piece = 1 << 20;

/// The values in row-major order of `shape`, where each axis had the given stride.
template <class T>
LongArray<T> restrided(const T* values, const Shape& shape, const std::vector<Index>& strides) {
  LongArray<T> result(shape.size());
  std::vector<Index> position(shape.dims.size());
  Index from = 0;
  for (T& value : result) {
    value = values[from];
    for (int axis = shape.rank() - 1; axis >= 0; --axis) {
      from += strides[axis];
      if (++position[axis] < shape[axis]) {
        break;
      }
      from -= strides[axis] * std::exchange(position[axis], 0);
    }
  }
  return result;
}

/// `first` is the position of the first of the values in the whole array.
template <class T>
void require_finite(std::span<const T> values, Index first, bool allows_nan, const Shape& shape,
                    const std::string& name) {
  const auto bad = std::ranges::find_if(values, [allows_nan](T value) {
    return allows_nan ? std::isinf(static_cast<float>(value))
                      : !std::isfinite(static_cast<float>(value));
  });
  if (bad == values.end()) {
    return;
  }
  std::string index;
  for (Index axis = shape.rank() - 1, rest = first + (bad - values.begin()); axis >= 0; --axis) {
    index.insert(0, fmt::format("{}{}", axis > 0 ? ", " : "", rest % shape.dims[axis]));
    rest /= shape.dims[axis];
  }
  const bool is_nan = std::isnan(static_cast<float>(*bad));
  throw file_error(name, 0,
                   fmt::format("the value at index [{}] is {}", index,
                               is_nan ? "NaN" : "infinite or too large for 32 bits"),
                   "replace it or leave out its row; a csv table may have missing values");
}

template <class Stored>
Stored load_element(const char* bytes) {
  Stored element;
  std::memcpy(&element, bytes, sizeof element);
  return element;
}

bool is_wide(const ElementType& type) {
  return type.name == "F64" || type.name == "I64" || type.name == "I32";
}

double wide_number(const ElementType& type, const char* bytes) {
  if (type.name == "F64") {
    return load_element<double>(bytes);
  }
  return type.name == "I64" ? static_cast<double>(load_element<std::int64_t>(bytes))
                            : load_element<std::int32_t>(bytes);
}

std::string target_text(const ArrayHeader& header, const char* bytes) {
  if (header.word_bytes == 1) {
    return {bytes, strnlen(bytes, header.element_bytes)};
  }
  std::string text;
  for (Index at = 0; at < header.element_bytes; at += 4) {
    std::array<utf8proc_uint8_t, 4> letter{};
    if (const auto code = load_element<std::int32_t>(bytes + at); code != 0) {
      text.append(letter.begin(), letter.begin() + utf8proc_encode_char(code, letter.data()));
    }
  }
  return text;
}

Shape row_shape(const Shape& array) {
  return array.rank() == 1 ? Shape{1}
                           : Shape(std::vector(array.dims.begin() + 1, array.dims.end()));
}

}  // namespace

ArrayReader::ArrayReader(std::unique_ptr<ByteStream> stream, Reading reading)
    : stream_(std::move(stream)),
      reading_(std::move(reading)),
      header_(read_array_header(*stream_)),
      row_shape_(row_shape(header_.shape)) {
  if (header_.type == nullptr && reading_.column.role == Column::Role::input) {
    throw file_error(name(), 0, "the inputs are text, not numbers",
                     "save them as a csv table, where text becomes categories");
  }
}

template <class T>
Cells ArrayReader::map_values(Index rows) {
  const char* name = sizeof(T) == 1 ? "U8" : (sizeof(T) == 4 ? "F32" : "F64");
  if (rows < header_.shape[0] || header_.fortran_order || header_.type == nullptr ||
      header_.type->name != name ||
      (sizeof(T) > 1 && header_.big_endian != (std::endian::native == std::endian::big))) {
    return {};
  }
  const auto [bytes, owner] = stream_->map_rest();
  const std::span values(reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T));
  if (bytes.size() != header_.shape.size() * sizeof(T) ||
      reinterpret_cast<std::uintptr_t>(values.data()) % sizeof(T) != 0) {
    return {};
  }
  if constexpr (std::is_floating_point_v<T>) {
    require_finite(values, 0, reading_.allows_missing, header_.shape, this->name());
  }
  return {Cells::of(std::vector<T>()).type, values.data(), row_shape_.size(), owner};
}

template <class T>
Cells ArrayReader::read_values(Index rows,
                               const std::function<void(const char*, std::span<T>)>& convert) {
  if (Cells mapped = map_values<T>(rows); mapped.data != nullptr) {
    return mapped;
  }
  const Index first = rows_read_ * row_shape_.size();
  const Index total = rows * row_shape_.size();
  const Index piece = std::clamp<Index>((1 << 18) / header_.element_bytes, 1, total);
  const bool swapped = header_.big_endian != (std::endian::native == std::endian::big);
  require_memory(static_cast<double>(total) * sizeof(T), name());
  LongArray<T> values;
  values.reserve(total);
  prefer_huge_pages(values.data(), total * sizeof(T));
  std::string bytes(piece * header_.element_bytes, '\0');
  for (Index done = 0; done < total; done += piece) {
    const Index count = std::min(piece, total - done);
    const Index got = stream_->read(bytes.data(), count * header_.element_bytes);
    if (got < count * header_.element_bytes) {
      throw file_error(
          name(), 0,
          fmt::format("the header promises {} values, but the file ends at index {}",
                      header_.shape.text(), first + done + got / header_.element_bytes),
          "it is cut short: copy or save it again");
    }
    for (Index at = 0; swapped && header_.word_bytes > 1 && at < got; at += header_.word_bytes) {
      std::reverse(bytes.data() + at, bytes.data() + at + header_.word_bytes);
    }
    values.resize(done + count);
    convert(bytes.data(), std::span(values).last(count));
  }
  rows_read_ += rows;
  // Reaching the end also makes gzip and zip check their checksums.
  if (rows_read_ == header_.shape[0] && !stream_->read_up_to(1).empty()) {
    throw file_error(
        name(), 0, "the file holds more than the " + header_.shape.text() + " values of its header",
        "save one array in each file");
  }
  if (header_.fortran_order) {
    const std::vector<Index>& dims = header_.shape.dims;
    std::vector<Index> strides(dims.size());
    std::exclusive_scan(dims.begin(), dims.end(), strides.begin(), Index{1}, std::multiplies());
    values = restrided(values.data(), header_.shape, strides);
  }
  if constexpr (std::is_floating_point_v<T>) {
    require_finite<T>(values, first, reading_.allows_missing, header_.shape, name());
  }
  return Cells::of(std::move(values), row_shape_.size());
}

Column ArrayReader::next(Index rows) {
  Column column = reading_.column;
  column.kind = header_.type == nullptr ? Column::Kind::text : Column::Kind::array;
  column.shape = row_shape_;
  const Index size = header_.element_bytes;
  if (header_.type == nullptr) {
    Dictionary labels;
    column.cells = read_values<float>(rows, [&](const char* bytes, std::span<float> values) {
      for (Index i = 0; i < std::ssize(values); ++i) {
        values[i] = static_cast<float>(labels.add(target_text(header_, bytes + i * size)));
      }
    });
    column.texts = labels.texts();
  } else if (header_.type->name == "U8") {
    column.cells =
        read_values<std::uint8_t>(rows, [](const char* bytes, std::span<std::uint8_t> values) {
          std::memcpy(values.data(), bytes, values.size());
        });
  } else if (reading_.keeps_digits && is_wide(*header_.type)) {
    column.cells = read_values<double>(rows, [&](const char* bytes, std::span<double> values) {
      for (Index i = 0; i < std::ssize(values); ++i) {
        values[i] = wide_number(*header_.type, bytes + i * size);
      }
    });
  } else {
    column.cells = read_values<float>(rows, header_.type->widen);
  }
  return column;
}

RawRows read_array_set(std::vector<ArrayReader> arrays, const NewRows* new_rows) {
  const Index rows = arrays[0].header().shape[0];
  Index values = 0;
  bool is_cut = new_rows != nullptr && new_rows->take;
  for (const ArrayReader& array : arrays) {
    const Shape& shape = array.header().shape;
    if (shape[0] != rows) {
      throw file_error(array.name(), 0,
                       fmt::format("this array has {}, but {} has {}", counted(shape[0], "row"),
                                   arrays[0].name(), counted(rows, "row")),
                       "give all arrays the same length along their first axis");
    }
    values += shape.size() / rows;
    // One large picture may come without an axis for rows.
    is_cut = is_cut && !array.header().fortran_order &&
             shape.size() != new_rows->like.columns[0].shape.size();
  }
  const Index piece = is_cut ? values_in_an_array_piece / values + 1 : rows;
  for (Index done = 0; done < rows; done += piece) {
    RawRows set{std::min(piece, rows - done), {}, arrays[0].name()};
    for (ArrayReader& array : arrays) {
      set.columns.push_back(array.next(set.count));
    }
    if (!is_cut) {
      return set;
    }
    new_rows->take(std::move(set));
  }
  return {};
}

void move_channels_last(Column& column, Index rows) {
  const Shape old = column.shape;
  const Shape all{rows, old[1], old[2], old[0]};
  const std::vector<Index> strides{column.cells.stride, old[2], 1, old[1] * old[2]};
  column.shape = row_shape(all);
  column.cells = column.cells.visit(
      [&](const auto* values) { return Cells::of(restrided(values, all, strides), old.size()); });
}

void move_targets_channels_last(RawRows& rows) {
  for (Column& column : rows.columns) {
    if (column.role == Column::Role::target && column.shape.rank() == 3) {
      move_channels_last(column, rows.count);
    }
  }
}

}  // namespace netkiln
