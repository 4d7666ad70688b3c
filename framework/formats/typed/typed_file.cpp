#include "formats/typed/typed_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <deque>

#include "formats/byte_stream.hpp"
#include "formats/spelling.hpp"
#include "support/mapped_file.hpp"
#include "support/messages.hpp"
#include "support/safetensors.hpp"

namespace netkiln {
namespace {

struct StoredType {
  std::string_view name;
  std::string_view element;
  std::size_t bytes;
  TypedColumn::Type type;
};

constexpr std::array<StoredType, 7> stored_types{
    {{"number", "F32", 4, TypedColumn::Type::f32},
     {"number", "F64", 8, TypedColumn::Type::f64},
     {"number", "I64", 8, TypedColumn::Type::i64},
     {"date", "F64", 8, TypedColumn::Type::days},
     {"time", "F64", 8, TypedColumn::Type::hours},
     {"text", "I32", 4, TypedColumn::Type::coded},
     {"category", "I32", 4, TypedColumn::Type::coded}}};

class TypedFile {
 public:
  explicit TypedFile(const std::string& path)
      : path_(path), file_(path), index_(index_safetensors(file_.bytes(), path)) {}

  TypedTable table(bool with_index) {
    TypedTable table{path_};
    std::vector<std::string> keys;
    for (const std::string stem : {"index.", ""}) {
      for (Index i = 0;
           (with_index || stem.empty()) && index_.tensors.contains(stem + std::to_string(i)); ++i) {
        keys.push_back(stem + std::to_string(i));
      }
    }
    for (const std::string& key : keys) {
      const TensorBytes& tensor = index_.tensors.at(key);
      const std::string& type_name = index_.metadata[key + ".type"];
      const auto* type = std::ranges::find_if(stored_types, [&](const StoredType& each) {
        return each.name == type_name && each.element == tensor.type;
      });
      require(type != stored_types.end(), key, "has an unknown type");
      const auto rows = static_cast<Index>(tensor.bytes.size() / type->bytes);
      require(tensor.shape == Shape{rows} && (table.columns.empty() || rows == table.rows), key,
              "has another number of rows");
      require(reinterpret_cast<std::uintptr_t>(tensor.bytes.data()) % type->bytes == 0, key,
              "is not aligned");
      table.rows = rows;
      const std::string& name = index_.metadata[key + ".name"];
      TypedColumn& column =
          table.columns.emplace_back(TypedColumn{name, type->type, tensor.bytes.data()});
      if (const auto zones = index_.tensors.find(key + ".offsets"); zones != index_.tensors.end()) {
        const std::string_view bytes = zones->second.bytes;
        require(zones->second.type == "F32" && std::ssize(bytes) == 4 * rows &&
                    reinterpret_cast<std::uintptr_t>(bytes.data()) % 4 == 0,
                key, "has damaged time zones");
        column.offsets = reinterpret_cast<const float*>(bytes.data());
      }
      if (column.is_text()) {
        column.texts = texts_of(key);
        column.is_category = type_name == "category";
        const std::span codes(static_cast<const std::int32_t*>(column.values), rows);
        require(rows == 0 || std::ranges::max(codes) < std::ssize(column.texts), key,
                "refers to a text that it lacks");
      }
    }
    return table;
  }

 private:
  void require(bool holds, const std::string& key, const char* fault) const {
    if (!holds) {
      throw file_error(path_, 0, fmt::format("the column '{}' of this stored table {}", key, fault),
                       "copy the file again");
    }
  }

  /// Each ends with a zero byte.
  std::span<const std::string_view> texts_of(const std::string& key) {
    std::string_view rest = index_.tensors[key + ".texts"].bytes;
    require(rest.empty() || (rest.back() == '\0' && (is_ascii(rest) || is_utf8(rest))), key,
            "has damaged texts");
    std::vector<std::string_view>& texts = texts_.emplace_back();
    while (!rest.empty()) {
      texts.emplace_back(rest.data());
      rest.remove_prefix(texts.back().size() + 1);
    }
    return texts;
  }

  std::string path_;
  MappedFile file_;
  TensorIndex index_;
  std::deque<std::vector<std::string_view>> texts_;
};

}  // namespace

bool is_typed_table(const std::string& path) {
  constexpr std::size_t header_start = 8;
  constexpr std::string_view signature = R"({"__metadata__":{"netkiln":"table")";
  if (std::error_code absent; !std::filesystem::is_regular_file(path, absent)) {
    return false;
  }
  const std::string start = FileStream(path).read_up_to(header_start + signature.size());
  return start.size() > signature.size() && start.ends_with(signature);
}

TypedTable open_typed_table(const std::string& path, bool with_index) {
  const auto file = std::make_shared<TypedFile>(path);
  TypedTable table = file->table(with_index);
  table.owner = file;
  return table;
}

}  // namespace netkiln
