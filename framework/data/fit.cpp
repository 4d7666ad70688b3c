#include "data/fit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <netkiln/host.hpp>
#include <numeric>

#include "data/input_encoding.hpp"
#include "data/labels.hpp"
#include "formats/messages.hpp"
#include "support/text.hpp"

namespace netkiln {
namespace {

/// Sums are of the distance from the first value, so that a large offset costs no precision.
class Moments {
 public:
  void add(double value) {
    if (!std::isnan(value)) {
      origin_ = count_++ == 0 ? value : origin_;
      sum_ += value - origin_;
      squares_ += (value - origin_) * (value - origin_);
    }
  }

  Index count() const { return count_; }
  double mean() const { return origin_ + average(sum_); }
  double deviation() const {
    return std::sqrt(std::max(0.0, average(squares_) - average(sum_) * average(sum_)));
  }
  /// A constant is only centred.
  double divisor() const { return deviation() > 1e-30 ? deviation() : 1; }

 private:
  double average(double total) const {
    return total / static_cast<double>(std::max<Index>(count_, 1));
  }

  Index count_ = 0;
  double origin_ = 0;
  double sum_ = 0;
  double squares_ = 0;
};

/// Half of the edges are quantiles of the values and half of the distinct values, so that a column
/// that is mostly zeros still gets bins for the rest.
std::vector<float> bin_edges(const Data& data, const std::vector<Index>& rows, Index column) {
  const Index stride = std::ssize(rows) / 20'000 + 1;
  std::vector<float> values;
  for (Index i = 0; i < std::ssize(rows); i += stride) {
    values.push_back(data.train.inputs[rows[i] * std::ssize(data.train.columns) + column]);
  }
  std::erase_if(values, [](float value) { return std::isnan(value); });
  std::ranges::sort(values);
  std::vector<float> distinct = values;
  distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
  if (distinct.size() < 3 || data.bins < 2) {
    return {};
  }
  std::vector<float> edges;
  for (Index i = 0; i <= data.bins; ++i) {
    edges.push_back(i % 2 == 0 ? values[i * (std::ssize(values) - 1) / data.bins]
                               : distinct[i * (std::ssize(distinct) - 1) / data.bins]);
  }
  std::ranges::sort(edges);
  edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
  return edges.size() > 2 ? edges : std::vector<float>();
}

std::string fit_numbers(const Moments& moments, Index rows, ColumnEncoding& column) {
  column.mean = static_cast<float>(moments.mean());
  column.deviation = static_cast<float>(moments.divisor());
  column.marks_missing = moments.count() > 0 && moments.count() < rows;
  if (moments.deviation() == 0) {
    return moments.count() == 0 ? "empty" : "constant";
  }
  return fmt::format("mean {:.5g}, deviation {:.4g}{}", column.mean, column.deviation,
                     column.edges.empty() ? "" : fmt::format(", {} bins", column.edges.size() - 1));
}

/// They are not merged, since letter case can matter, as in the genotypes Aa and aa.
void warn_of_alike_categories(const ColumnEncoding& column, std::vector<Diagnostic>& warnings) {
  if (const auto alike = describe_alike_labels(column.categories, "categories")) {
    warnings.push_back({.message = fmt::format("in column {}, {}", in_quotes(column.name), *alike),
                        .hint = "if they mean the same, spell them alike in the file",
                        .severity = "warning"});
  }
}

/// The commonest texts come first, so that their spelling does not decide their order.
std::string fit_categories(const Data& data, const std::vector<Index>& rows, Index position,
                           ColumnEncoding& column, std::vector<Diagnostic>& warnings) {
  const std::vector<std::string>& texts = data.train.columns[position].texts;
  std::vector<Index> counts(texts.size() + 1);
  for (const Index row : rows) {
    const float value = data.train.inputs[row * std::ssize(data.train.columns) + position];
    ++counts[std::isnan(value) ? texts.size() : static_cast<std::size_t>(value)];
  }
  std::vector<Index> order(counts.size());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&counts](Index text) { return counts[text] == 0; });
  std::ranges::stable_sort(order, std::greater(), [&counts](Index text) { return counts[text]; });
  const Index seen = std::ssize(order);
  order.resize(std::min(seen, data.max_categories));
  for (const Index text : order) {
    column.categories.push_back(text < std::ssize(texts) ? texts[text] : "");
  }
  warn_of_alike_categories(column, warnings);
  if (seen > 20 && 2 * seen > std::ssize(rows)) {
    warnings.push_back(
        {.message = fmt::format("column {} has {} in {}, like a name or an id",
                                in_quotes(column.name), counted(seen, "different text"),
                                counted(std::ssize(rows), "training row")),
         .hint = "list it in dataset.ignore",
         .severity = "warning"});
  }
  const std::string count = counted(seen, "category", "categories");
  return seen > data.max_categories
             ? fmt::format("{}, of which the {} commonest are used", count, data.max_categories)
             : count + ": " + some_of(column.categories, 3);
}

std::vector<ColumnEncoding> fit_columns(const Data& data, const std::vector<Index>& rows,
                                        PreparedData& prepared) {
  const Examples& table = data.train;
  const Index width = std::ssize(table.columns);
  std::vector<Moments> moments(width);
  std::vector<Index> missing(width);
  for (Index row = 0, next = 0; row < table.rows(); ++row) {
    const bool trains = next < std::ssize(rows) && rows[next] == row;
    next += trains ? 1 : 0;
    for (Index i = 0; i < width; ++i) {
      const float value = table.inputs[row * width + i];
      missing[i] += std::isnan(value) ? 1 : 0;
      if (trains) {
        moments[i].add(value);
      }
    }
  }
  std::vector<ColumnEncoding> columns(width);
  parallel_for(data.bins > 0 ? width : 0, [&](Index i) {
    if (table.columns[i].kind != Column::Kind::text) {
      columns[i].edges = bin_edges(data, rows, i);
    }
  });
  std::vector<std::vector<std::string>> lines;
  for (Index i = 0; i < width; ++i) {
    ColumnEncoding& column = columns[i];
    column.name = table.columns[i].name;
    column.kind = table.columns[i].kind;
    const bool is_text = column.kind == Column::Kind::text;
    std::string made = is_text ? fit_categories(data, rows, i, column, prepared.warnings)
                               : fit_numbers(moments[i], std::ssize(rows), column);
    if (missing[i] > 0) {
      made += fmt::format("; {} missing{}", with_commas(missing[i]), is_text ? "" : ", imputed");
    }
    constexpr std::array kinds{"number", "date, in days", "text"};
    lines.push_back(
        {"  " + shown(column.name), kinds.at(static_cast<std::size_t>(column.kind)), made});
  }
  constexpr Index most_shown = 200;
  lines.resize(std::min(width, most_shown));
  prepared.summary.push_back(format_table(lines, "lll"));
  prepared.summary.back().erase(prepared.summary.back().find_last_not_of('\n') + 1);
  if (width > most_shown) {
    prepared.summary.push_back("  and " + counted(width - most_shown, "more column"));
  }
  return columns;
}

}  // namespace

void fit_inputs(const Data& data, const std::vector<Index>& rows, PreparedData& prepared) {
  const Examples& train = data.train;
  InputEncoding inputs{.target_names = train.target_names,
                       .id_name = train.id_name,
                       .file_columns = train.file_columns,
                       .picture_levels = data.picture_levels};
  prepared.encoding.input_shape = train.shape;
  if (train.columns.empty()) {
    inputs.scale = data.scale;
    inputs.largest = largest_input(train, rows);
  } else {
    inputs.columns = fit_columns(data, rows, prepared);
    prepared.encoding.input_shape = {0};
    for (const ColumnEncoding& column : inputs.columns) {
      prepared.encoding.input_shape.dims[0] += column.width();
    }
  }
  prepared.encoding.inputs = std::make_shared<const InputEncoding>(std::move(inputs));
}

void fit_target_scale(const Examples& examples, const std::vector<Index>& rows,
                      Encoding& encoding) {
  for (Index i = 0; i < examples.target_width; ++i) {
    Moments moments;
    for (const Index row : rows) {
      moments.add(examples.targets[row * examples.target_width + i]);
    }
    encoding.target_offset.push_back(moments.mean());
    encoding.target_scale.push_back(moments.divisor());
  }
}

float largest_input(const Examples& examples, const std::vector<Index>& rows) {
  const Index width = examples.shape.size();
  float largest = 0;
  for (Index i = 0; i < std::ssize(rows) && i * width < 1'000'000; ++i) {
    for (Index at = rows[i] * width; at < (rows[i] + 1) * width; ++at) {
      largest = std::max(largest, examples.bytes.empty() ? std::abs(examples.inputs[at])
                                                         : static_cast<float>(examples.bytes[at]));
    }
  }
  return largest;
}

}  // namespace netkiln
