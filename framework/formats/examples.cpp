#include <algorithm>
#include <cmath>
#include <netkiln/error.hpp>
#include <netkiln/examples.hpp>
#include <unordered_map>

namespace netkiln {
namespace {

bool is_position(double value, std::size_t count) {
  return std::isnan(value) || (value >= 0 && value < static_cast<double>(count));
}

void check_sizes(const Examples& examples) {
  const auto require = [](bool holds, const char* rule) {
    if (!holds) {
      throw InputError("the dataset's rows are malformed", rule);
    }
  };
  const Index rows = examples.rows();
  const Index width = examples.shape.size();
  require(rows > 0 && examples.shape.rank() > 0 && std::ranges::min(examples.shape.dims) > 0,
          "give at least one row, and its shape");
  require(std::max(std::ssize(examples.inputs), std::ssize(examples.bytes)) == rows * width &&
              (examples.inputs.empty() || examples.bytes.empty()),
          "fill either inputs or bytes, with whole rows");
  require(
      examples.targets.empty() || (examples.target_width > 0 &&
                                   std::ssize(examples.targets) == rows * examples.target_width),
      "give target_width targets for each row");
  require(
      examples.columns.empty() || (std::ssize(examples.columns) == width && examples.bytes.empty()),
      "give a table one column for each of a row's inputs");
  for (const auto* names : {&examples.ids, &examples.groups}) {
    require(names->empty() || std::ssize(*names) == rows,
            "give ids and groups for all rows or none");
  }
}

void check_values(const Examples& examples) {
  const auto refuse = [](const std::string& what, Index row) {
    return InputError(what + " of row " + std::to_string(row + 1) + " is out of range",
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

/// The empty text is a missing one.
Column column_of_texts(std::string name, Column::Role role, const std::vector<std::string>& texts) {
  Column column{.name = std::move(name), .kind = Column::Kind::text, .role = role};
  std::unordered_map<std::string_view, double> positions{{"", NAN}};
  LongArray<double> values;
  values.reserve(texts.size());
  for (const std::string& text : texts) {
    const auto [entry, is_new] = positions.emplace(text, column.texts.size());
    if (is_new) {
      column.texts.push_back(text);
    }
    values.push_back(entry->second);
  }
  column.cells = Cells::of(std::move(values));
  return column;
}

void add_target_columns(Examples& examples, std::vector<Column>& columns) {
  const Index width = examples.target_width;
  const bool are_named = std::ssize(examples.target_names) == width;
  const Cells cells = Cells::of(std::move(examples.targets), width);
  for (Index i = 0; i < (are_named ? width : 1); ++i) {
    const auto numbers = are_named || width == 1 ? Column::Kind::number : Column::Kind::array;
    columns.push_back({.name = are_named ? examples.target_names[i] : "",
                       .kind = examples.labels.empty() ? numbers : Column::Kind::text,
                       .texts = examples.labels,
                       .role = Column::Role::target,
                       .shape = {are_named ? 1 : width},
                       .cells = cells.from(i)});
  }
}

}  // namespace

void Examples::add(const std::vector<float>& input, double target) {
  if (shape.dims.empty()) {
    shape = {std::ssize(input)};
  }
  if (std::ssize(input) != shape.size()) {
    throw InputError("row " + std::to_string(rows() + 1) + " has " + std::to_string(input.size()) +
                         " values, but the dataset's rows have " + std::to_string(shape.size()),
                     "give every row the same shape");
  }
  inputs.insert(inputs.end(), input.begin(), input.end());
  targets.push_back(target);
}

void Examples::add(const std::vector<float>& input, const std::string& label) {
  const Index position = std::ranges::find(labels, label) - labels.begin();
  if (position == std::ssize(labels)) {
    labels.push_back(label);
  }
  add(input, static_cast<double>(position));
}

Index Examples::rows() const {
  const Index width = shape.size();
  return width > 0 ? (std::ssize(inputs) + std::ssize(bytes)) / width : 0;
}

RawRows Examples::as_columns(float scale) && {
  if (inputs.empty() && bytes.empty() && targets.empty()) {
    return {};
  }
  check_sizes(*this);
  check_values(*this);
  RawRows raw{rows(), std::move(columns), source};
  const Cells cells = bytes.empty() ? Cells::of(std::move(inputs), shape.size())
                                    : Cells::of(std::move(bytes), shape.size());
  for (Index i = 0; i < std::ssize(raw.columns); ++i) {
    raw.columns[i].cells = cells.from(i);
  }
  if (raw.columns.empty()) {
    raw.columns.push_back(
        {.kind = Column::Kind::array, .shape = shape, .scale = scale, .cells = cells});
  }
  if (!targets.empty()) {
    add_target_columns(*this, raw.columns);
  }
  if (!ids.empty()) {
    raw.columns.push_back(column_of_texts(id_name, Column::Role::id, ids));
  }
  if (!groups.empty()) {
    raw.columns.push_back(column_of_texts("", Column::Role::group, groups));
  }
  return raw;
}

}  // namespace netkiln
