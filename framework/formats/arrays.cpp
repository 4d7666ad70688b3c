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
#include "formats/messages.hpp"
#include "support/huge_pages.hpp"

namespace netkiln {
namespace {

/// Passes the elements to `take(bytes, count)` in pieces, in this machine's byte order.
void read_elements(ByteStream& stream, const ArrayHeader& header,
                   const std::function<void(const char*, Index)>& take) {
  const Index total = header.shape.size();
  const Index piece = std::min(total, (1 << 18) / header.element_bytes);
  const bool swapped = header.big_endian != (std::endian::native == std::endian::big);
  std::string bytes(piece * header.element_bytes, '\0');
  for (Index done = 0; done < total; done += piece) {
    const Index count = std::min(piece, total - done);
    const Index got = stream.read(bytes.data(), count * header.element_bytes);
    if (got < count * header.element_bytes) {
      throw file_error(stream.name(), 0,
                       fmt::format("the header promises {} values, but the file ends at index {}",
                                   header.shape.text(), done + got / header.element_bytes),
                       "it is cut short: copy or save it again");
    }
    for (Index at = 0; swapped && header.word_bytes > 1 && at < got; at += header.word_bytes) {
      std::reverse(bytes.data() + at, bytes.data() + at + header.word_bytes);
    }
    take(bytes.data(), count);
  }
  // Reaching the end also makes gzip and zip check their checksums.
  if (!stream.read_up_to(1).empty()) {
    throw file_error(
        stream.name(), 0,
        "the file holds more than the " + header.shape.text() + " values of its header",
        "save one array in each file");
  }
}

/// Rewrites `values` in row-major order of `shape`, where each axis had the given stride.
template <class T>
void restride(std::vector<T>& values, const Shape& shape, const std::vector<Index>& strides) {
  std::vector<T> result(values.size());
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
  values = std::move(result);
}

/// Puts the values in row-major order, and refuses any that is not finite.
template <class T>
void settle_array(std::vector<T>& values, const ArrayHeader& header, const std::string& name) {
  const Shape& shape = header.shape;
  if (header.fortran_order) {
    std::vector<Index> strides(shape.dims.size());
    std::exclusive_scan(shape.dims.begin(), shape.dims.end(), strides.begin(), Index{1},
                        std::multiplies());
    restride(values, shape, strides);
  }
  const auto bad = std::ranges::find_if(
      values, [](T value) { return !std::isfinite(static_cast<float>(value)); });
  if (bad != values.end()) {
    std::string index;
    for (Index axis = shape.rank() - 1, rest = bad - values.begin(); axis >= 0; --axis) {
      index.insert(0, fmt::format("{}{}", axis > 0 ? ", " : "", rest % shape.dims[axis]));
      rest /= shape.dims[axis];
    }
    const bool is_nan = std::isnan(static_cast<float>(*bad));
    throw file_error(name, 0,
                     fmt::format("the value at index [{}] is {}", index,
                                 is_nan ? "NaN" : "infinite or too large for 32 bits"),
                     "replace it or leave out its row; a csv table may have missing values");
  }
}

template <class Stored>
Stored load_element(const char* bytes) {
  Stored element;
  std::memcpy(&element, bytes, sizeof element);
  return element;
}

/// Wide types skip f32, in which two large labels could become one.
double target_number(const ElementType& type, const char* bytes) {
  if (type.name == "F64") {
    return load_element<double>(bytes);
  }
  if (type.name == "I64") {
    return static_cast<double>(load_element<std::int64_t>(bytes));
  }
  if (type.name == "I32") {
    return load_element<std::int32_t>(bytes);
  }
  float value = 0;
  type.widen(bytes, {&value, 1});
  return value;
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

void read_array_inputs(ByteStream& stream, Examples& examples) {
  const ArrayHeader header = read_array_header(stream);
  if (header.type == nullptr) {
    throw file_error(stream.name(), 0, "the inputs are text, not numbers",
                     "save them as a csv table, where text becomes categories");
  }
  examples.source = stream.name();
  examples.shape = row_shape(header.shape);
  if (header.type->name == "U8") {
    examples.bytes.reserve(header.shape.size());
    prefer_huge_pages(examples.bytes.data(), examples.bytes.capacity());
    read_elements(stream, header, [&examples](const char* bytes, Index count) {
      const auto* first = reinterpret_cast<const std::uint8_t*>(bytes);
      examples.bytes.insert(examples.bytes.end(), first, first + count);
    });
    settle_array(examples.bytes, header, stream.name());
    return;
  }
  examples.inputs.reserve(header.shape.size());
  read_elements(stream, header, [&](const char* bytes, Index count) {
    examples.inputs.resize(examples.inputs.size() + count);
    header.type->widen(bytes, std::span(examples.inputs).last(count));
  });
  settle_array(examples.inputs, header, stream.name());
}

void read_array_targets(ByteStream& stream, Examples& examples) {
  const ArrayHeader header = read_array_header(stream);
  if (header.shape[0] != examples.rows()) {
    throw file_error(
        stream.name(), 0,
        fmt::format("there are targets for {}, but {} has {}", counted(header.shape[0], "row"),
                    examples.source, counted(examples.rows(), "row")),
        "give both arrays the same length along their first axis");
  }
  require_memory(8 * static_cast<double>(header.shape.size()), stream.name());
  examples.target_width = row_shape(header.shape).size();
  Dictionary labels;
  read_elements(stream, header, [&](const char* bytes, Index count) {
    for (; count > 0; --count, bytes += header.element_bytes) {
      examples.targets.push_back(header.type != nullptr
                                     ? target_number(*header.type, bytes)
                                     : static_cast<double>(labels.add(target_text(header, bytes))));
    }
  });
  examples.labels = labels.texts();
  settle_array(examples.targets, header, stream.name());
}

Examples read_arrays(const std::string& inputs, const std::string& targets) {
  Examples examples;
  FileStream input_stream(inputs);
  read_array_inputs(input_stream, examples);
  if (!targets.empty()) {
    FileStream target_stream(targets);
    read_array_targets(target_stream, examples);
  }
  return examples;
}

void move_channels_last(Examples& examples) {
  const Shape old = examples.shape;
  const Shape all{examples.rows(), old[1], old[2], old[0]};
  const std::vector<Index> strides{old.size(), old[2], 1, old[1] * old[2]};
  restride(examples.inputs, all, strides);
  restride(examples.bytes, all, strides);
  examples.shape = row_shape(all);
}

void make_table(Examples& examples) {
  examples.inputs.insert(examples.inputs.end(), examples.bytes.begin(), examples.bytes.end());
  examples.bytes = std::vector<std::uint8_t>();
  for (Index column = 1; column <= examples.shape.size(); ++column) {
    examples.columns.push_back({fmt::format("column_{}", column)});
  }
}

}  // namespace netkiln
