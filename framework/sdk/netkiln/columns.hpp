#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <memory>
#include <netkiln/component.hpp>
#include <netkiln/long_array.hpp>
#include <netkiln/shape.hpp>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace netkiln {

/// Where a column's values lie: in an array of their own, or among other columns' in a record for
/// each row. Copies share the values.
struct Cells {
  enum class Type { u8, f32, f64 };

  Type type = Type::f32;
  const void* data = nullptr;
  /// How many values lie from the start of one row to the next.
  Index stride = 1;
  /// Keeps the values alive.
  std::shared_ptr<const void> owner = {};

  /// Takes over a LongArray or a std::vector.
  template <class T, class Allocator = std::allocator<T>>
  static Cells of(std::vector<T, Allocator> values, Index stride = 1) {
    static_assert(std::is_floating_point_v<T> || std::is_same_v<T, std::uint8_t>);
    const auto kept = std::make_shared<const std::vector<T, Allocator>>(std::move(values));
    return {sizeof(T) == 1 ? Type::u8 : (sizeof(T) == 4 ? Type::f32 : Type::f64), kept->data(),
            stride, kept};
  }

  /// Calls `use` with a pointer to the first value, in its own type.
  template <class Use>
  auto visit(const Use& use) const {
    return type == Type::f32 ? use(static_cast<const float*>(data))
                             : (type == Type::f64 ? use(static_cast<const double*>(data))
                                                  : use(static_cast<const std::uint8_t*>(data)));
  }

  double at(Index row, Index position = 0) const {
    return visit([&](const auto* values) -> double { return values[row * stride + position]; });
  }

  /// The same rows, from so many values further on.
  Cells from(Index position) const {
    return {type,
            visit([position](const auto* values) -> const void* { return values + position; }),
            stride, owner};
  }
};

/// How prose is cut into tokens.
struct Tokens {
  /// A `Choice<Tokenizer>`. Without one, the tokens are words.
  AnyChoice tokenizer = {};
  /// The model is to write such text, so words keep their letter case, and line ends are tokens.
  bool is_written = false;
  /// It is cut into words already, and has one on each line.
  bool is_cut = false;
  /// Each row is a prompt or its answer, whose words are kept as those of a written text are.
  bool is_dialogue = false;

  std::string type() const { return tokenizer ? tokenizer.type() : "words"; }
  bool keeps_form() const { return is_written || is_dialogue; }
};

/// Numbers by name, which say how a column is read from its files.
using Reading = std::map<std::string, std::vector<float>>;

/// One thing that every row has. NaN is a missing value in every kind but `array`.
struct Column {
  /// A date is a count of days since 1970, and a time one of hours since midnight. A text is a
  /// position in `texts`. An array has `shape`, and reaches the model as it is, times `scale`.
  /// Prose is the bytes of free text in UTF-8, and a sequence is steps × channels of numbers.
  enum class Kind { number, date, text, time, array, prose, sequence };
  /// Rows with the same group, or failing that the same id, stay in one split. `order` is what
  /// `split.by` names, and `weight` is a number that says how much each row counts in the loss.
  enum class Role { input, target, id, group, order, weight };

  std::string name;
  Kind kind = Kind::number;
  std::vector<std::string> texts = {};
  Role role = Role::input;
  /// The model's input that it becomes, together with the other columns that name it.
  std::string field = "input";
  Shape shape = {1};
  float scale = 1;
  /// What the cells had beside their numbers, such as `%` or `kg`.
  std::string unit = {};
  /// What the reader found from the training rows and needs again for new ones. A run keeps it.
  Reading reading = {};
  Cells cells = {};
  /// For prose, sequences and a target for each step: the step at which each row starts, and last
  /// the end. `cells` then has a row for each step, and `shape` starts with the most that count.
  Cells starts = {};
  Tokens tokens = {};
  /// A text that becomes one index, for an `embedding`. It is then the only column of its input.
  bool is_embedded = false;

  bool has_steps() const { return starts.data != nullptr; }
  Index start(Index row) const { return static_cast<Index>(starts.at(row)); }
  Index length(Index row) const { return start(row + 1) - start(row); }
  /// One of a row's values. Past its last step they are missing.
  double at(Index row, Index position) const {
    if (!has_steps()) {
      return cells.at(row, position);
    }
    return position < length(row) * cells.stride ? cells.at(start(row), position)
                                                 : std::numeric_limits<double>::quiet_NaN();
  }
  std::string_view prose(Index row) const {
    return {static_cast<const char*>(cells.data) + start(row),
            static_cast<std::size_t>(length(row))};
  }
};

/// Says that rows follow each other in time, so that a model sees windows of them. A text is one
/// row of prose, whose tokens do.
struct Timeline {
  /// How many steps the model sees. 0 means that the rows have no such order.
  Index window = 0;
  /// How many steps after a window are its target. With 0, each step's target is the next one.
  Index horizon = 0;
  /// After how many steps the series tends to repeat itself. 0 leaves it to the calendar.
  Index season = 0;
  /// The first row of each series.
  std::vector<Index> starts = {0};
  /// The file's columns that the column with the role `order` was made of.
  std::vector<std::string> time_names = {};
  /// For each series, the row after its last value. Later rows only tell what is known ahead. Empty
  /// if every row counts.
  std::vector<Index> ends = {};
  /// What `read_series` found of the table, as JSON. New rows are read by it.
  std::string layout = {};
};

struct Examples;

/// One set of rows as a dataset has them, before anything is fitted.
struct RawRows {
  Index count = 0;
  std::vector<Column> columns = {};
  /// The file that the rows came from, for messages.
  std::string source = {};
  /// Every column of that file, used or not, so that a file without a header can be matched to it.
  std::vector<std::string> file_columns = {};
  Timeline timeline = {};
  /// How a table was read, as JSON. A run keeps it, so that the file is never sniffed again.
  std::string schema = {};

  /// In their order.
  std::vector<const Column*> with(Column::Role role) const;
  /// The first with this role, or null.
  const Column* find(Column::Role role) const;
  /// A copy that is easy to change.
  operator Examples() const;
};

}  // namespace netkiln
