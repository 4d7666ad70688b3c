#pragma once

#include <mutex>

#include "data/series/series_history.hpp"
#include "formats/series/series_clock.hpp"

namespace netkiln {

/// Writes the inputs of any window of a table of series. Many threads may use it at once.
class WindowInputs {
 public:
  /// The rows' inputs have the encoding's columns in its order.
  WindowInputs(RawRows table, Encoding of_model);
  WindowInputs(const WindowInputs&) = delete;
  WindowInputs& operator=(const WindowInputs&) = delete;

  /// The shape of one of `series_input`, but for the attributes.
  static Shape shape_of(std::string_view name, const Encoding& encoding, Index targets);

  void write(Index input, Origin origin, float* out) const;
  /// The identity, unless each window has its own.
  RowScale scale(Index target, Origin origin) const;
  /// In the data's units, for each step ahead.
  std::vector<double> theta(Index target, Origin origin) const;

  const RawRows rows;
  const Encoding encoding;
  const ForecastEncoding& forecast = *encoding.forecast;
  /// For each target of the dataset, which are also the first channels.
  std::vector<SeriesHistory> targets;

 private:
  struct Channel {
    ColumnGather gather;
    Index first;
  };
  struct Channels {
    std::vector<Channel> columns;
    Index width = 0;

    void add(const Encoder& encoder, const Column& column);
    void write(std::span<const Index> steps, float* out, Index stride, std::size_t from = 0) const;
  };
  /// One target's, in the model's units: each method's forecast, the spread, and last the blend.
  struct Studied {
    RowScale scale;
    std::vector<float> values;
  };
  using Study = std::shared_ptr<const std::vector<Studied>>;

  /// From the data's units to the model's.
  RowScale whole_scale(Index target, Origin origin) const;
  Study study(Origin origin) const;
  void write_past(Origin origin, float* out) const;
  void write_observed(Origin origin, float* out) const;
  void write_known(Origin origin, Index first, Index count, float* out, Index stride) const;
  void write_ahead(Origin origin, float* out, Index width) const;
  void write_statistical(Origin origin, float* out) const;
  void write_guesses(Origin origin, float* out) const;

  SeriesClock clock_{rows};
  Channels past_;
  Channels known_;
  Channels attributes_;
  std::vector<RowScale> shared_scales_;

  /// The latest studies, by their origins. They decide nothing but how soon a window is ready.
  mutable std::vector<std::pair<Index, Study>> studies_;
  mutable std::array<std::mutex, 64> locks_;
};

}  // namespace netkiln
