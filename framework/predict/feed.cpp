#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "config/yaml.hpp"
#include "data/dataset_settings.hpp"
#include "data/input_encoding.hpp"
#include "formats/messages.hpp"
#include "formats/numbers.hpp"
#include "formats/spelling.hpp"
#include "formats/table/cells.hpp"
#include "predict/input_rows.hpp"

namespace netkiln {
namespace {

/// The value for each of `names`. The first `needed` of them must have one.
std::vector<std::optional<std::string>> match_feed(const std::vector<std::string>& feed,
                                                   const std::vector<std::string>& names,
                                                   Index needed) {
  std::vector<std::optional<std::string>> values(names.size());
  for (const std::string& word : feed) {
    const std::size_t equals = word.find('=');
    if (equals == std::string::npos) {
      throw InputError(in_quotes(word) + " is not NAME=VALUE",
                       "write it like " + shown(names[0]) + "=1");
    }
    const std::string name = word.substr(0, equals);
    auto found = std::ranges::find(names, name);
    found = found != names.end() ? found : std::ranges::find(names, name_key(name), name_key);
    if (found == names.end()) {
      throw InputError("the model has no input " + in_quotes(name),
                       suggest(name, {names.begin(), names.begin() + needed}));
    }
    if (std::exchange(values[found - names.begin()], word.substr(equals + 1))) {
      throw InputError(in_quotes(name) + " is fed twice", "give each name once");
    }
  }
  std::vector<std::string> absent;
  for (Index i = 0; i < needed; ++i) {
    if (!values[i]) {
      absent.push_back(names[i]);
    }
  }
  if (!absent.empty()) {
    throw InputError("no value is fed for " + some_of(absent, 20), "add each as NAME=VALUE");
  }
  return values;
}

float fed_cell(std::string_view cell, Column& column, const TableOptions& options) {
  const bool is_text = column.kind == Column::Kind::text;
  if (std::ranges::count(options.missing, cell) > 0 ||
      (is_text ? is_missing_text(cell) : is_missing_number(cell))) {
    return NAN;
  }
  if (is_text) {
    column.texts = {canonical_text(cell)};
    return 0;
  }
  const bool is_date = column.kind == Column::Kind::date;
  const std::optional<double> value =
      is_date ? written_date(cell, options.dates != "month_first") : plain_number(cell);
  if (!value || (is_date && options.dates.empty() && value != written_date(cell, false))) {
    throw InputError(
        fmt::format("{} needs a {}, not {}", in_quotes(column.name), is_date ? "date" : "number",
                    in_quotes(cell)),
        fmt::format("write it like {}, or NA if it is missing", is_date ? "2024-01-31" : "1234.5"));
  }
  return static_cast<float>(*value);
}

Examples feed_table(const std::vector<std::string>& feed, const Network& network) {
  const InputEncoding& inputs = *network.encoding.inputs;
  Examples examples{.shape = {std::ssize(inputs.columns)}, .id_name = inputs.id_name};
  std::vector<std::string> names;
  for (const ColumnEncoding& column : inputs.columns) {
    examples.columns.push_back({column.name, column.kind});
    names.push_back(column.name);
  }
  names.push_back(inputs.id_name);
  names.insert(names.end(), inputs.file_columns.begin(), inputs.file_columns.end());
  const auto values = match_feed(feed, names, examples.shape[0]);
  const TableOptions options = table_options(network.experiment.dataset);
  for (std::size_t i = 0; i < examples.columns.size(); ++i) {
    examples.inputs.push_back(
        fed_cell(trimmed(values[i].value_or("")), examples.columns[i], options));
  }
  if (const auto& id = values[examples.columns.size()]) {
    examples.ids = {*id};
  }
  return examples;
}

void append_fed_numbers(const Value& value, const Registry& registry, std::vector<float>& numbers) {
  if (!value.is_list()) {
    numbers.push_back(OptionTraits<float>::read(value, registry));
  }
  for (const Value& item : value.items) {
    append_fed_numbers(item, registry, numbers);
  }
}

/// The numbers of one row, or a list with one item for each of several rows.
std::vector<float> fed_rows(const Node& input, const std::string& text, const Registry& registry) {
  const Value value =
      parse_yaml({"--feed " + input.name, text.starts_with('[') ? text : '[' + text + ']', "."});
  std::vector<float> numbers;
  append_fed_numbers(value, registry, numbers);
  const Index size = input.shape.size();
  if (numbers.empty() ||
      (std::ssize(numbers) != size && std::ssize(numbers) != size * std::ssize(value.items))) {
    throw InputError(fmt::format("{} takes {} a row, but is fed {}", in_quotes(input.name),
                                 counted(size, "value"), numbers.size()),
                     "write a row like [1, 2], and several rows like [[1, 2], [3, 4]]");
  }
  return numbers;
}

}  // namespace

Examples read_feed(const std::vector<std::string>& feed, const Network& network) {
  if (!network.encoding.inputs->columns.empty()) {
    return feed_table(feed, network);
  }
  const std::span inputs(network.model.nodes().data(), network.model.input_count());
  std::vector<std::string> names(inputs.size());
  std::ranges::transform(inputs, names.begin(), &Node::name);
  const auto texts = match_feed(feed, names, std::ssize(names));
  std::vector<std::vector<float>> values;
  Index rows = 0;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    values.push_back(fed_rows(inputs[i], texts[i].value_or(""), *network.experiment.registry));
    const Index own = std::ssize(values[i]) / inputs[i].shape.size();
    if (i > 0 && own != rows) {
      throw InputError(fmt::format("{} is fed {}, but {} is fed {}", in_quotes(names[i]),
                                   counted(own, "row"), in_quotes(names[0]), rows),
                       "feed every input the same number of rows");
    }
    rows = own;
  }
  Examples examples{.shape = network.encoding.input_shape};
  for (Index row = 0; row < rows; ++row) {
    for (const std::vector<float>& numbers : values) {
      const Index size = std::ssize(numbers) / rows;
      examples.inputs.insert(examples.inputs.end(), numbers.begin() + row * size,
                             numbers.begin() + (row + 1) * size);
    }
  }
  return examples;
}

}  // namespace netkiln
