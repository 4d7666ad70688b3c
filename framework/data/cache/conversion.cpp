#include "data/cache/conversion.hpp"

#include <algorithm>
#include <cstring>
#include <netkiln/host.hpp>
#include <nlohmann/json.hpp>

#include "support/descriptor.hpp"
#include "support/files.hpp"
#include "support/mapped_file.hpp"

// A file has the stretches of memory that the cells lie in, then all else as CBOR, then the length
// of that. A file beside it has the checksum of the whole. Only the build that wrote them reads
// them.

namespace netkiln {

// Each names all of a type's fields, so that a new field is a compiler's error here.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define STORED_FIELDS(Type, ...)                                              \
  static void to_json(nlohmann::json& json, const Type& whole) {              \
    const auto& [__VA_ARGS__] = whole;                                        \
    json = std::tie(__VA_ARGS__);                                             \
  }                                                                           \
  static void from_json(const nlohmann::json& json, Type& whole) {            \
    auto& [__VA_ARGS__] = whole;                                              \
    std::size_t next = 0;                                                     \
    std::apply([&](auto&... field) { (json.at(next++).get_to(field), ...); }, \
               std::tie(__VA_ARGS__));                                        \
  }
// NOLINTEND(bugprone-macro-parentheses)

static void to_json(nlohmann::json& json, const Cells& cells) {
  json = std::tuple(cells.type, cells.stride);
}
static void from_json(const nlohmann::json& json, Cells& cells) {
  cells = {json.at(0), nullptr, json.at(1)};
}
static void to_json(nlohmann::json& json, const Value& value) {
  json = std::tie(value.kind, value.text, value.items, value.key);
}
static void from_json(const nlohmann::json& json, Value& value) {
  value = {.kind = json.at(0), .text = json.at(1), .items = json.at(2), .key = json.at(3)};
}
/// Whoever maps the rows gives them their registry again.
static void to_json(nlohmann::json& json, const AnyChoice& choice) { json = choice.value(); }
static void from_json(const nlohmann::json& json, AnyChoice& choice) {
  static const Registry none;
  choice = {json.get<Value>(), none};
}
STORED_FIELDS(Shape, dims, is_plain)
STORED_FIELDS(Tokens, tokenizer, is_written, is_cut, is_dialogue)
STORED_FIELDS(Column, name, kind, texts, role, field, shape, scale, unit, reading, cells, starts,
              tokens, is_embedded)
STORED_FIELDS(Timeline, window, horizon, season, starts, time_names, ends, layout)
STORED_FIELDS(RawRows, count, columns, source, file_columns, timeline, schema)
STORED_FIELDS(FoundOption, name, value, comment)
STORED_FIELDS(FileList, folder, names, table)
STORED_FIELDS(RawData, train, validation, test, max_categories, bins, calendar, files, notes, found,
              channels_first, file_lists)
STORED_FIELDS(Conversion, data, remarks)
#undef STORED_FIELDS

namespace {

constexpr Index no_cells = -1;

/// Calls `visit(cells, bytes)` for all cells, always in one order. `bytes()` is how far they reach.
template <class Data, class Visit>
void for_all_cells(Data& data, const Visit& visit) {
  for (auto* rows : {&data.train, &data.validation, &data.test}) {
    for (auto& column : rows->columns) {
      const auto size_of = [](const Cells& cells, Index values) {
        return cells.visit([values](const auto* first) { return values * sizeof(*first); });
      };
      visit(column.starts,
            [&] { return size_of(column.starts, rows->count * column.starts.stride + 1); });
      visit(column.cells, [&] {
        const Index stride = column.cells.stride;
        return size_of(
            column.cells,
            column.has_steps()
                ? column.start(rows->count) * stride
                : (rows->count > 0 ? (rows->count - 1) * stride + column.shape.size() : 0));
      });
    }
  }
}

/// Where cells lie, by address. The columns of a table's records overlap, and are one stretch.
std::vector<std::string_view> stretches_of(const RawData& data) {
  std::vector<std::string_view> all;
  for_all_cells(data, [&all](const Cells& cells, const auto& bytes) {
    if (cells.data != nullptr) {
      all.emplace_back(static_cast<const char*>(cells.data), bytes());
    }
  });
  std::ranges::sort(all, {}, &std::string_view::data);
  std::vector<std::string_view> joined;
  for (const std::string_view next : all) {
    if (joined.empty() || std::less()(joined.back().end(), next.begin())) {
      joined.push_back(next);
    } else {
      joined.back() = {joined.back().begin(), std::max(joined.back().end(), next.end())};
    }
  }
  return joined;
}

std::filesystem::path checksum_file(const std::filesystem::path& file) {
  return file.string() + ".checksum";
}

}  // namespace

double Conversion::bytes(bool mapped) const {
  double sum = 0;
  for (const std::string_view stretch : stretches_of(data)) {
    sum += MappedFile::holds(stretch.data()) == mapped ? static_cast<double>(stretch.size()) : 0;
  }
  return sum;
}

void write_conversion(const std::filesystem::path& file, const Conversion& conversion) {
  const std::vector<std::string_view> stretches = stretches_of(conversion.data);
  replace_file(file, [&](OutputFile& output) {
    constexpr Index line = 64;
    std::vector<Index> starts;
    Index size = 0;
    for (const std::string_view stretch : stretches) {
      const Index gap = (line - size % line) % line;
      output.write(std::string(gap, '\0'));
      output.write(stretch);
      starts.push_back(size + gap);
      size += gap + std::ssize(stretch);
    }
    std::vector<Index> offsets;
    for_all_cells(conversion.data, [&](const Cells& cells, const auto& /*bytes*/) {
      const auto* address = static_cast<const char*>(cells.data);
      const Index own = std::ranges::upper_bound(stretches, address, {}, &std::string_view::data) -
                        stretches.begin() - 1;
      offsets.push_back(address == nullptr ? no_cells
                                           : starts[own] + (address - stretches[own].data()));
    });
    std::string description;
    nlohmann::json::to_cbor(nlohmann::json(std::tie(conversion, offsets)), description);
    const std::size_t length = description.size();
    output.write(description);
    output.write({reinterpret_cast<const char*>(&length), sizeof length});
  });
  write_file(checksum_file(file), std::to_string(MappedFile(file).checksum()));
}

std::optional<Conversion> map_conversion(const std::filesystem::path& file) {
  std::shared_ptr<const MappedFile> mapped;
  try {
    const std::string checksum = read_file(checksum_file(file));
    mapped = std::make_shared<const MappedFile>(file);
    if (checksum != std::to_string(mapped->checksum())) {
      note("'" + file.string() + "' in the cache is damaged, so the data is converted again");
      return std::nullopt;
    }
  } catch (const InputError&) {
    return std::nullopt;
  }
  std::string_view bytes = mapped->bytes();
  std::size_t length = 0;
  bytes.copy(reinterpret_cast<char*>(&length), sizeof length, bytes.size() - sizeof length);
  bytes.remove_suffix(sizeof length);
  const nlohmann::json json = nlohmann::json::from_cbor(bytes.substr(bytes.size() - length));
  auto conversion = json.at(0).get<Conversion>();
  auto offset = json.at(1).begin();
  for_all_cells(conversion.data, [&](Cells& cells, const auto& /*bytes*/) {
    if (const auto first = (offset++)->get<Index>(); first != no_cells) {
      cells.data = bytes.data() + first;
      cells.owner = mapped;
    }
  });
  return conversion;
}

}  // namespace netkiln
