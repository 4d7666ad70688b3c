#pragma once

#include <functional>
#include <limits>
#include <memory>
#include <netkiln/columns.hpp>
#include <netkiln/error.hpp>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace netkiln {

class RunningMoments;
class Vocabulary;

/// Writes something of the chosen rows, with `stride` floats from one row's start to the next.
/// Many threads call it at once.
using ColumnGather = std::function<void(std::span<const Index> rows, float* out, Index stride)>;

/// The same for how many steps each has.
using LengthGather = std::function<void(std::span<const Index> rows, std::span<Index> lengths)>;

/// What new rows have in one column that training did not.
struct Surprises {
  Index count = 0;
  /// The first few, each from 0, and the first few different values.
  LongArray<Index> rows;
  std::vector<std::string> values;
  /// How many steps were cut off.
  Index amount = 0;

  void add(Index row, const std::string& value);
};

/// What an exported model does to a column's first value, which arrives unscaled and unbounded.
struct Adjustment {
  float scale = 1;
  float low = std::numeric_limits<float>::lowest();
  float high = std::numeric_limits<float>::max();
};

/// How one column becomes values for the model. It is fitted on the training rows, and then serves
/// every command alike. Each kind has a file of its own, and a line in encoder.cpp.
class Encoder {
 public:
  /// Keeps what describes the column, but not its cells or texts.
  explicit Encoder(const Column& column);
  virtual ~Encoder() = default;

  /// What to ask of new rows.
  const Column& column() const { return column_; }
  /// Of what it gives for one row.
  virtual Shape shape() const = 0;
  /// For the summary of the data.
  virtual std::string describe() const = 0;
  /// The work that is done once for a set of `count` rows. The calls below take its result.
  virtual Column prepare(const Column& cells, Index /*count*/) const { return cells; }
  /// The result shares the cells, and needs this encoder to live.
  virtual ColumnGather bind(const Column& cells) const = 0;

  // An encoder of indices or of uneven rows is the only one of its input.
  /// How many different indices it gives, or 0 if its values are quantities.
  virtual Index vocabulary() const { return 0; }
  /// Empty, or for each index the chance that training puts 0, which is "unknown", in its place.
  virtual std::vector<float> chances_of_unknown() const { return {}; }
  /// Null unless its indices are those of tokens.
  virtual const Vocabulary* tokens() const { return nullptr; }
  /// Its rows have from one step to as many as its shape's first axis, and any padding after them.
  virtual bool is_uneven() const { return false; }
  virtual LengthGather bind_lengths(const Column& /*cells*/) const { return {}; }

  /// Looks at `count` new rows, of which the first is row `first_row` of its file. Throws
  /// InputError if they cannot mean what the training rows did.
  virtual void review(const Column& cells, Index count, Index first_row,
                      Surprises& found) const = 0;
  virtual std::string explain(const Surprises& found) const = 0;

  /// If its first value is a quantity, and more than a yes or no: how many bins follow that.
  virtual std::optional<Index> bins() const { return {}; }
  virtual Adjustment adjustment() const { return {}; }
  /// The first of the hundred years that two digits stand for, or 0.
  virtual int first_year() const { return 0; }
  virtual void save(nlohmann::json& json) const = 0;

 protected:
  Column column_;
};

/// What fitting a column may look at, and where it leaves its warnings.
struct Fitting {
  const Column& column;
  std::span<const Index> rows;
  const RunningMoments& moments;
  Index max_categories;
  Index bins;
  bool contains_far_values;
  std::vector<Diagnostic>& warnings;
  /// A number is one channel of a series, and so must stay one value.
  bool is_channel = false;
  /// A date also gives its hour, weekday and season.
  bool uses_calendar = false;
};

std::shared_ptr<const Encoder> fit_encoder(const Fitting& fitting);
nlohmann::json save_encoder(const Encoder& encoder);
/// Throws std::exception if the JSON is damaged.
std::shared_ptr<const Encoder> load_encoder(const nlohmann::json& json);

/// "number", "date" and so on.
std::string kind_word(Column::Kind kind);

}  // namespace netkiln
