#include "data/examples.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <netkiln/host.hpp>
#include <numeric>
#include <unordered_map>

#include "formats/messages.hpp"

namespace netkiln {
namespace {

bool is_position(double value, std::size_t count) {
  return std::isnan(value) || (value >= 0 && value < static_cast<double>(count));
}

void check_values(const Examples& examples) {
  const auto refuse = [&examples](const std::string& what, Index row) {
    return file_error(examples.source, 0,
                      fmt::format("{} of row {} is out of range", what, row + 1),
                      "values must be finite as 32-bit floats, and positions within their list");
  };
  const Index width = examples.shape.size();
  const bool is_table = !examples.columns.empty();
  for (Index row = 0; row * width < std::ssize(examples.inputs); ++row) {
    for (Index i = 0; i < width; ++i) {
      const float value = examples.inputs[row * width + i];
      const bool is_text = is_table && examples.columns[i].kind == Column::Kind::text;
      if (is_text ? !is_position(value, examples.columns[i].texts.size())
                  : std::isinf(value) || (!is_table && std::isnan(value))) {
        throw refuse("an input", row);
      }
    }
  }
  for (Index i = 0; i < std::ssize(examples.targets); ++i) {
    const double target = examples.targets[i];
    if (examples.labels.empty() ? std::isinf(static_cast<float>(target))
                                : !is_position(target, examples.labels.size())) {
      throw refuse("the target", i / examples.target_width);
    }
  }
}

template <class T>
void keep_rows(std::vector<T>& values, const std::vector<Index>& kept, Index rows) {
  const Index width = std::ssize(values) / rows;
  for (Index i = 0; i < std::ssize(kept); ++i) {
    if (kept[i] != i) {
      std::swap_ranges(values.begin() + i * width, values.begin() + (i + 1) * width,
                       values.begin() + kept[i] * width);
    }
  }
  values.resize(kept.size() * width);
}

template <class T>
std::size_t hash_of_values(const T* values, Index count) {
  return std::hash<std::string_view>()({reinterpret_cast<const char*>(values), count * sizeof(T)});
}

std::size_t hash_of_row(const Examples& examples, Index row) {
  const Index width = examples.shape.size();
  if (!examples.bytes.empty()) {
    return hash_of_values(&examples.bytes[row * width], width);
  }
  const float* values = &examples.inputs[row * width];
  // Two files number their texts differently, so the texts themselves count.
  std::size_t hash = 0;
  Index run = 0;
  for (Index i = 0; i < std::ssize(examples.columns); ++i) {
    if (examples.columns[i].kind == Column::Kind::text && !std::isnan(values[i])) {
      const std::string& text = examples.columns[i].texts[static_cast<Index>(values[i])];
      hash =
          (hash * 31 + hash_of_values(values + run, i - run)) * 31 + std::hash<std::string>()(text);
      run = i + 1;
    }
  }
  return hash * 31 + hash_of_values(values + run, width - run);
}

std::vector<std::size_t> hash_rows(const Examples& examples, const std::vector<Index>& rows) {
  constexpr Index piece = 4096;
  std::vector<std::size_t> hashes(rows.size());
  parallel_for((std::ssize(rows) + piece - 1) / piece, [&](Index part) {
    for (Index i = part * piece; i < std::min(std::ssize(rows), (part + 1) * piece); ++i) {
      hashes[i] = hash_of_row(examples, rows[i]);
    }
  });
  return hashes;
}

}  // namespace

void check_examples(const Examples& examples) {
  const auto require = [&examples](bool holds, const std::string& rule) {
    if (!holds) {
      throw file_error(examples.source, 0, "the dataset's rows are malformed", rule);
    }
  };
  const Index rows = examples.rows();
  const Index width = examples.shape.size();
  require(rows > 0 && examples.shape.rank() > 0 && std::ranges::min(examples.shape.dims) > 0,
          "give at least one row, and its shape");
  require(std::max(std::ssize(examples.inputs), std::ssize(examples.bytes)) == rows * width &&
              (examples.inputs.empty() || examples.bytes.empty()),
          "fill either inputs or bytes, with whole rows");
  require(examples.target_width > 0 && std::ssize(examples.targets) == rows * examples.target_width,
          "give target_width targets for each row");
  require(
      examples.columns.empty() || (std::ssize(examples.columns) == width && examples.bytes.empty()),
      "give a table one column for each of a row's inputs");
  for (const auto* names : {&examples.ids, &examples.groups}) {
    require(names->empty() || std::ssize(*names) == rows,
            "give ids and groups for all rows or none");
  }
  check_values(examples);
}

Index drop_unlabelled(Examples& examples) {
  const Index rows = examples.rows();
  const Index width = examples.target_width;
  std::vector<Index> kept = all_rows(examples);
  std::erase_if(kept, [&](Index row) {
    const auto first = examples.targets.begin() + row * width;
    return std::any_of(first, first + width, [](double target) { return std::isnan(target); });
  });
  if (kept.empty()) {
    throw file_error(examples.source, 0, "no row has a target",
                     "check the target's column; for rows without one, use 'netkiln predict'");
  }
  keep_rows(examples.inputs, kept, rows);
  keep_rows(examples.bytes, kept, rows);
  keep_rows(examples.targets, kept, rows);
  keep_rows(examples.ids, kept, rows);
  keep_rows(examples.groups, kept, rows);
  return rows - std::ssize(kept);
}

std::vector<Index> all_rows(const Examples& examples) {
  std::vector<Index> rows(examples.rows());
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

Index count_repeats(const Examples& train, const std::vector<Index>& train_rows,
                    const Examples& test, const std::vector<Index>& test_rows) {
  std::unordered_map<std::size_t, Index> waiting(test_rows.size());
  for (const std::size_t hash : hash_rows(test, test_rows)) {
    ++waiting[hash];
  }
  Index repeats = 0;
  for (const std::size_t hash : hash_rows(train, train_rows)) {
    if (const auto found = waiting.find(hash); found != waiting.end()) {
      repeats += std::exchange(found->second, 0);
    }
  }
  return repeats;
}

}  // namespace netkiln
