#include "data/data_record.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "support/json.hpp"
#include "support/messages.hpp"
#include "support/text.hpp"

namespace netkiln {
namespace {

using RecordJson = nlohmann::ordered_json;

/// One for each split, and the last for a row that is in none.
constexpr std::string_view split_letters = "tvx-";

void append_stretch(std::string& splits, std::size_t part, Index rows) {
  if (rows > 0) {
    splits += split_letters[part];
    splits += rows > 1 ? std::to_string(rows) : "";
  }
}

void require_same_rows(const std::vector<StoredSet>& sets, const RawData& data) {
  for (std::size_t i = 0; const RawRows* rows : {&data.train, &data.validation, &data.test}) {
    if (const Index stored = sets.at(i++).rows; stored != rows->count) {
      throw InputError(
          fmt::format("the run divided {} of {}, which is now read as having {}",
                      counted(stored, "row"), rows->source, with_commas(rows->count)),
          "start a new run; 'predict' and 'evaluate --input' still work with this one");
    }
  }
}

std::string record_text(const RecordJson& json) {
  return json.dump(1, ' ', false, RecordJson::error_handler_t::replace) + '\n';
}

}  // namespace

void StoredSet::for_each_stretch(
    const std::function<void(std::size_t, Index, Index)>& visit) const {
  const char* const end = splits.data() + splits.size();
  Index row = 0;
  for (const char* at = splits.data(); at != end;) {
    const std::size_t part = split_letters.find(*at++);
    Index length = 1;
    if (at != end && *at != '-') {
      at = std::from_chars(at, end, length).ptr;
    }
    if (part == std::string::npos || length > rows - row) {
      throw InputError("the run's split.json is damaged", "copy the run again");
    }
    if (part < split_names.size()) {
      visit(part, row, row + length);
    }
    row += length;
  }
}

std::string source_key(const RawRows& rows, const std::vector<DataFile>& files) {
  std::string key = std::filesystem::path(rows.source).filename();
  std::size_t longest = 0;
  for (const DataFile& file : files) {
    const std::string& path = file.path.native();
    if (const std::size_t at = rows.source.find(path);
        at != std::string::npos && path.size() > longest) {
      key = std::string(rows.source).replace(at, path.size(), file.sha256);
      longest = path.size();
    }
  }
  return key;
}

DataRecord::DataRecord(const RawData& data, const std::vector<DataFile>& files) {
  for (const RawRows* rows : {&data.train, &data.validation, &data.test}) {
    sets.push_back({source_key(*rows, files), rows->count});
    const auto file = std::ranges::find(files, rows->source,
                                        [](const DataFile& each) { return each.path.native(); });
    if (!rows->schema.empty() && file != files.end()) {
      schemas.emplace_back(file->sha256, rows->schema);
    }
  }
}

void DataRecord::store(const Division& division) {
  for (std::size_t set = 0; set < sets.size(); ++set) {
    LongArray<std::uint8_t> parts(sets[set].rows, split_names.size());
    for (std::size_t part = 0; part < division.size(); ++part) {
      if ((sets[part].rows > 0 ? part : 0) == set) {
        for (const Index row : division[part]) {
          parts[row] = part;
        }
      }
    }
    for (auto first = parts.begin(); first != parts.end();) {
      const auto last = std::find_if(first, parts.end(), [&](auto part) { return part != *first; });
      append_stretch(sets[set].splits, *first, last - first);
      first = last;
    }
  }
}

void DataRecord::store(const TimeDivision& division) {
  for (std::size_t series = 0; series < division[0].size(); ++series) {
    for (std::size_t part = 0; part < division.size(); ++part) {
      const Stretch& stretch = division[part][series];
      append_stretch(sets[0].splits, part, stretch.end - stretch.begin);
    }
    const bool is_last = series + 1 == division[0].size();
    append_stretch(
        sets[0].splits, split_names.size(),
        (is_last ? sets[0].rows : division[0][series + 1].start) - division[2][series].end);
  }
}

Division DataRecord::division_of(const RawData& data) const {
  require_same_rows(sets, data);
  Division division;
  for (std::size_t set = 0; set < sets.size(); ++set) {
    sets[set].for_each_stretch([&](std::size_t part, Index begin, Index end) {
      for (Index row = begin; row < end && (sets[part].rows > 0 ? part : 0) == set; ++row) {
        division[part].push_back(row);
      }
    });
  }
  if (division[0].empty()) {
    throw InputError("the run's split.json has no training rows", "copy the run again");
  }
  return division;
}

TimeDivision DataRecord::time_division_of(const RawData& data) const {
  require_same_rows(sets, data);
  const std::vector<Stretch> all = whole_series(data.train);
  TimeDivision division;
  for (const Stretch& series : all) {
    for (std::vector<Stretch>& stretches : division) {
      stretches.push_back({series.start, series.begin, series.begin});
    }
  }
  sets[0].for_each_stretch([&](std::size_t part, Index begin, Index end) {
    const Index series =
        std::ranges::upper_bound(all, begin, {}, &Stretch::begin) - all.begin() - 1;
    division[part][series].end = std::min(end, all[series].end);
    for (std::size_t later = part + 1; later < division.size(); ++later) {
      division[later][series].begin = division[later][series].end = division[part][series].end;
    }
  });
  return division;
}

std::string DataRecord::schemas_json() const {
  RecordJson tables = RecordJson::array();
  for (const auto& [hash, schema] : schemas) {
    tables.push_back({{"sha256", hash}, {"schema", RecordJson::parse(schema)}});
  }
  return record_text(tables);
}

std::string DataRecord::splits_json() const {
  RecordJson all = RecordJson::array();
  for (const auto& [source, rows, splits] : sets) {
    all.push_back({{"source", source}, {"rows", rows}, {"splits", splits}});
  }
  return record_text(all);
}

DataRecord DataRecord::from_json(const std::string& schemas, const std::string& splits,
                                 const std::filesystem::path& file) {
  const auto list_in = [](const std::string& text) {
    return text.empty() ? RecordJson::array() : parse_json<RecordJson>(text);
  };
  const auto damaged = [&file](const std::string& cause) {
    return file_error(file, 0, "its schema or its split is damaged: " + cause,
                      "copy the run again");
  };
  DataRecord record;
  try {
    for (const RecordJson& table : list_in(schemas)) {
      record.schemas.emplace_back(table.at("sha256"), table.at("schema").dump());
    }
    for (const RecordJson& set : list_in(splits)) {
      record.sets.push_back({set.at("source"), set.at("rows"), set.at("splits")});
    }
  } catch (const RecordJson::exception& error) {
    throw damaged(json_cause(error));
  } catch (const std::invalid_argument& error) {
    throw damaged(error.what());
  }
  if (!record.sets.empty() && record.sets.size() != split_names.size()) {
    throw damaged("it has " + counted(std::ssize(record.sets), "set"));
  }
  return record;
}

}  // namespace netkiln
