#include <fmt/format.h>

#include <algorithm>

#include "config/yaml.hpp"
#include "formats/spelling.hpp"
#include "predict/given_table.hpp"
#include "support/messages.hpp"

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

/// Reads one row of texts, which mean what a file's cells would.
RawRows read_fed_row(const Predictor& predictor, const Entries<std::string>& cells,
                     bool with_targets, const char* hint) {
  std::vector<const char*> texts(cells.size());
  TypedTable table{"--feed", 1};
  for (std::size_t i = 0; i < cells.size(); ++i) {
    texts[i] = cells[i].second.c_str();
    table.columns.push_back({cells[i].first, TypedColumn::Type::text, &texts[i]});
  }
  RawRows rows;
  try {
    read_given(predictor, table, with_targets, [&rows](RawRows read) { rows = std::move(read); });
  } catch (const InputError& error) {
    throw InputError(error.diagnostics()[0].message, hint);
  }
  return rows;
}

RawRows feed_table(const Predictor& predictor, const std::vector<std::string>& feed,
                   bool with_targets) {
  const RawRows like = predictor.network.encoding.new_rows(with_targets).like;
  std::vector<std::string> names;
  Index needed = 0;
  for (const Column& column : like.columns) {
    names.push_back(column.name);
    needed +=
        column.role == Column::Role::input || (with_targets && column.role == Column::Role::target)
            ? 1
            : 0;
  }
  names.insert(names.end(), like.file_columns.begin(), like.file_columns.end());
  const auto values = match_feed(feed, names, needed);
  Entries<std::string> cells;
  for (std::size_t i = 0; i < like.columns.size(); ++i) {
    if (const std::optional<std::string>& value = values[i]) {
      cells.emplace_back(names[i], *value);
    }
  }
  return read_fed_row(
      predictor, cells, with_targets,
      "write numbers like 1234.5, dates like 2024-01-31, and NA for what is missing");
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

RawRows read_feed(const Predictor& predictor, const std::vector<std::string>& feed,
                  bool with_targets) {
  const Network& network = predictor.network;
  if (network.encoding.forecast) {
    throw InputError("a forecast needs a history, which --feed cannot give", "use --input FILE");
  }
  if (answers_each_token(network)) {
    return read_fed_row(predictor, {{"text", match_feed(feed, {"text"}, 1)[0].value_or("")}},
                        with_targets,
                        "feed some words, as text='Hello there', or give --input FILE");
  }
  if (!network.encoding.file_columns.empty() ||
      (network.encoding.inputs[0].columns[0]->column().kind != Column::Kind::sequence &&
       !std::ranges::all_of(network.encoding.inputs, &InputEncoding::is_array))) {
    return feed_table(predictor, feed, with_targets);
  }
  const std::span inputs(network.model.nodes().data(), network.sources.size());
  std::vector<std::string> names(inputs.size());
  std::ranges::transform(inputs, names.begin(), &Node::name);
  const auto texts = match_feed(feed, names, std::ssize(names));
  std::vector<std::vector<float>> values;
  Index rows = 0;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    values.push_back(fed_rows(inputs[i], texts[i].value_or(""), *network.registry));
    const Index own = std::ssize(values[i]) / inputs[i].shape.size();
    if (i > 0 && own != rows) {
      throw InputError(fmt::format("{} is fed {}, but {} is fed {}", in_quotes(names[i]),
                                   counted(own, "row"), in_quotes(names[0]), rows),
                       "feed every input the same number of rows");
    }
    rows = own;
  }
  RawRows raw{rows, {}, "--feed"};
  for (Index source = 0; source < std::ssize(network.encoding.inputs); ++source) {
    Column& column = raw.columns.emplace_back(network.encoding.inputs[source].columns[0]->column());
    const Index width = column.shape.size();
    std::vector<float> joined(rows * width);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const Index size = inputs[i].shape.size();
      for (Index row = 0; row < rows && network.sources[i].input == source; ++row) {
        std::copy_n(&values[i][row * size], size, &joined[row * width + network.sources[i].first]);
      }
    }
    column.cells = Cells::of(std::move(joined), width);
  }
  return raw;
}

}  // namespace netkiln
