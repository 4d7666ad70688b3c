#include "formats/array_header.hpp"

#include <fmt/format.h>

#include <charconv>
#include <map>

#include "support/messages.hpp"

namespace netkiln {
namespace {

constexpr std::size_t most_axes = 8;
constexpr Index longest_npy_header = 1 << 16;
constexpr Index longest_array_text = 1 << 12;

InputError bad_header(const ByteStream& stream, const std::string& cause) {
  return file_error(stream.name(), 0, "the array's header " + cause, "save the array again");
}

std::string header_bytes(ByteStream& stream, Index count) {
  std::string bytes = stream.read_up_to(count);
  if (std::ssize(bytes) < count) {
    throw bad_header(stream, "is cut short");
  }
  return bytes;
}

Index header_number(ByteStream& stream, Index size, bool big_endian) {
  const std::string bytes = header_bytes(stream, size);
  Index number = 0;
  for (Index i = 0; i < size; ++i) {
    number = number * 256 + static_cast<unsigned char>(bytes[big_endian ? i : size - 1 - i]);
  }
  return number;
}

const ElementType* idx_type(char code) {
  static const std::map<char, std::string_view> names{{8, "U8"},   {9, "I8"},   {11, "I16"},
                                                      {12, "I32"}, {13, "F32"}, {14, "F64"}};
  return names.contains(code) ? find_element_type(names.at(code)) : nullptr;
}

ArrayHeader read_idx_header(ByteStream& stream, std::string_view magic) {
  ArrayHeader header{.type = idx_type(magic[2]), .big_endian = true};
  header.element_bytes = header.word_bytes = static_cast<Index>(header.type->bytes);
  for (int axis = 0; axis < static_cast<unsigned char>(magic[3]); ++axis) {
    header.shape.dims.push_back(header_number(stream, 4, true));
  }
  return header;
}

/// What follows `'key':` in the Python dictionary that an NPY header is.
std::string_view npy_entry(const ByteStream& stream, std::string_view text,
                           const std::string& key) {
  const auto start = text.find_first_not_of(" :", text.find(':', text.find(key)));
  if (start == std::string_view::npos) {
    throw bad_header(stream, "has no '" + key + "'");
  }
  return text.substr(start);
}

Shape npy_shape(const ByteStream& stream, std::string_view text) {
  Shape shape;
  for (text.remove_prefix(1); !text.starts_with(')');) {
    Index extent = 0;
    const auto read = std::from_chars(text.data(), text.data() + text.size(), extent);
    const auto next = text.find_first_not_of("L, ", read.ptr - text.data());
    if (read.ec != std::errc() || extent < 0 || next == std::string_view::npos) {
      throw bad_header(stream, "has a malformed shape");
    }
    shape.dims.push_back(extent);
    text.remove_prefix(next);
  }
  return shape;
}

/// `text` starts like `'<f4'`.
void read_npy_type(const ByteStream& stream, std::string_view text, ArrayHeader& header) {
  if (text.size() < 4 || text.starts_with('[')) {
    throw file_error(stream.name(), 0, "the array has named fields", "save a plain array");
  }
  const char kind = text[2];
  if (kind == 'O') {
    throw file_error(stream.name(), 0, "the array holds pickled Python objects, which can run code",
                     "save it with .astype('float32'), or .astype(str) for labels");
  }
  Index size = 0;
  std::from_chars(text.data() + 3, text.data() + text.size(), size);
  const bool is_text = kind == 'U' || kind == 'S';
  if (size > 0 && size <= longest_array_text) {
    header.big_endian = text[1] == '>';
    header.word_bytes = is_text ? (kind == 'U' ? 4 : 1) : size;
    header.element_bytes = kind == 'U' ? 4 * size : size;
    const char letter = kind == 'b' ? 'U' : static_cast<char>(kind ^ ('a' - 'A'));
    header.type = is_text ? nullptr : find_element_type(fmt::format("{}{}", letter, 8 * size));
  }
  if (header.element_bytes == 0 || (!is_text && header.type == nullptr)) {
    throw file_error(stream.name(), 0,
                     "cannot read elements of type " +
                         in_quotes(text.substr(1, text.find_first_of("'\"", 1) - 1)),
                     "save it with .astype('float32')");
  }
}

ArrayHeader read_npy_header(ByteStream& stream) {
  const std::string rest = header_bytes(stream, 4);
  if (!rest.starts_with("PY") || rest[2] < 1 || rest[2] > 3) {
    throw bad_header(stream, "is not of NPY version 1, 2 or 3");
  }
  const Index length = header_number(stream, rest[2] == 1 ? 2 : 4, false);
  if (length > longest_npy_header) {
    throw bad_header(stream, "is longer than 64 KiB");
  }
  const std::string text = header_bytes(stream, length);
  ArrayHeader header;
  read_npy_type(stream, npy_entry(stream, text, "descr"), header);
  header.fortran_order = npy_entry(stream, text, "fortran_order").starts_with("True");
  header.shape = npy_shape(stream, npy_entry(stream, text, "shape"));
  return header;
}

bool starts_like_array(std::string_view bytes) {
  return bytes.starts_with("\x93NUM") ||
         (bytes.size() >= 4 && bytes[0] == 0 && bytes[1] == 0 && idx_type(bytes[2]) != nullptr);
}

}  // namespace

ArrayHeader read_array_header(ByteStream& stream) {
  const std::string magic = stream.read_up_to(4);
  if (!starts_like_array(magic)) {
    throw file_error(stream.name(), 0, "this is not an NPY or IDX file",
                     magic.starts_with("PK") ? "read an .npz file with the dataset type 'npz'"
                                             : "save the array with numpy.save");
  }
  ArrayHeader header = magic[0] == 0 ? read_idx_header(stream, magic) : read_npy_header(stream);
  const Shape& shape = header.shape;
  if (shape.dims.empty() || shape.dims.size() > most_axes) {
    throw bad_header(stream, fmt::format("gives {} axes, not 1 to {}", shape.rank(), most_axes));
  }
  if (shape.size() == 0) {
    throw file_error(stream.name(), 0, "the array is empty: its shape is " + shape.text());
  }
  const auto elements = static_cast<double>(shape.size());
  if (elements * static_cast<double>(header.element_bytes) > stream.most_bytes()) {
    throw file_error(stream.name(), 0,
                     "the header promises " + shape.text() + " values, more than the file holds",
                     "it is cut short or corrupt: copy or save it again");
  }
  return header;
}

}  // namespace netkiln
