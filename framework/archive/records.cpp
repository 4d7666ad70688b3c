#include "archive/records.hpp"

#include <fmt/format.h>

#include <array>
#include <charconv>
#include <cmath>
#include <limits>

#include "support/json.hpp"

namespace netkiln {
namespace {

std::string json_string(const std::string& text) {
  return nlohmann::ordered_json(text).dump(-1, ' ', false,
                                           nlohmann::ordered_json::error_handler_t::replace);
}

Record parse_record(std::string_view line) {
  const auto object = parse_json<nlohmann::ordered_json>(line);
  Record record{object.at("step"), object.at("epoch"), object.at("split"), {}};
  for (const auto& entry : object.items()) {
    if (entry.key() != "step" && entry.key() != "epoch" && entry.key() != "split") {
      record.values.emplace_back(entry.key(),
                                 entry.value().is_null() ? NAN : entry.value().get<double>());
    }
  }
  return record;
}

}  // namespace

double stored_figure(double value) {
  if (!std::isfinite(value)) {
    return NAN;
  }
  const double size = std::abs(value);
  if (size >= std::numeric_limits<float>::min() && size <= std::numeric_limits<float>::max()) {
    std::array<char, 32> digits{};
    const char* end = std::to_chars(digits.begin(), digits.end(), static_cast<float>(value),
                                    std::chars_format::scientific)
                          .ptr;
    std::from_chars(digits.data(), end, value);
  }
  return value;
}

std::string record_line(const Record& record) {
  std::string line = fmt::format(R"({{"step":{},"epoch":{},"split":{})", record.step, record.epoch,
                                 json_string(record.split));
  for (const auto& [name, value] : record.values) {
    line +=
        ',' + json_string(name) + ':' + (std::isfinite(value) ? fmt::format("{}", value) : "null");
  }
  return line + "}\n";
}

std::vector<Record> parse_records(std::string_view text, const std::filesystem::path& file) {
  std::vector<Record> records;
  for (auto end = text.find('\n'); end != std::string_view::npos; end = text.find('\n')) {
    try {
      records.push_back(parse_record(text.substr(0, end)));
    } catch (const std::exception& error) {
      throw InputError(fmt::format("line {} of '{}' is damaged: {}", records.size() + 1,
                                   file.string(), json_cause(error)),
                       "copy the file again");
    }
    text.remove_prefix(end + 1);
  }
  return records;
}

}  // namespace netkiln
