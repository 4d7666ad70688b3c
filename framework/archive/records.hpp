#pragma once

#include <filesystem>
#include <netkiln/logger.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace netkiln {

/// A figure as a run stores it: the shortest decimal that is the same `float`, since training has
/// no more digits than that. What is not finite becomes NaN.
double stored_figure(double value);

/// One line of metrics.jsonl with its line end. NaN is written as null.
std::string record_line(const Record& record);

/// Leaves out a last line that has no end yet. Throws InputError; `file` is for its message.
std::vector<Record> parse_records(std::string_view text, const std::filesystem::path& file);

}  // namespace netkiln
