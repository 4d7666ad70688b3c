#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "data/encoders/kinds.hpp"
#include "data/statistics.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

/// Each channel becomes (value - mean) / deviation. A missing value repeats the one before it, or
/// at the start counts as the mean.
class SequenceEncoder : public StepEncoder {
 public:
  explicit SequenceEncoder(const Fitting& fitting) : StepEncoder(fitting.column) {
    const Column& column = fitting.column;
    std::vector<RunningMoments> channels(column.shape.last());
    for (const Index row : fitting.rows) {
      const Index end = column.start(row) + std::min(column.length(row), column.shape[0]);
      for (Index step = column.start(row); step < end; ++step) {
        for (Index channel = 0; channel < std::ssize(channels); ++channel) {
          channels[channel].add(column.cells.at(step, channel));
        }
      }
    }
    for (const RunningMoments& moments : channels) {
      means_.push_back(static_cast<float>(moments.mean()));
      deviations_.push_back(static_cast<float>(moments.divisor()));
    }
  }

  SequenceEncoder(const Column& column, const nlohmann::json& json)
      : StepEncoder(column),
        means_(json.at("means").get<std::vector<float>>()),
        deviations_(json.at("deviations").get<std::vector<float>>()) {
    column_.shape = {json.at("context").get<Index>(), std::ssize(means_)};
    if (std::ranges::min(column_.shape.dims) < 1 || deviations_.size() != means_.size()) {
      throw std::invalid_argument("its sizes disagree");
    }
  }

  void save(nlohmann::json& json) const override {
    json.update({{"context", column_.shape[0]}, {"means", means_}, {"deviations", deviations_}});
  }

  bool is_uneven() const override { return column_.reading.contains("uneven"); }

  std::string describe() const override {
    return fmt::format("{}{} of {}, standardized", is_uneven() ? "up to " : "",
                       counted(column_.shape[0], "step"), counted(column_.shape[1], "channel"));
  }

  ColumnGather bind(const Column& cells) const override {
    return [this, cells](std::span<const Index> rows, float* out, Index stride) {
      cells.cells.visit([&](const auto* values) {
        for (const Index row : rows) {
          standardize(values + cells.start(row) * cells.cells.stride,
                      std::min(cells.length(row), column_.shape[0]), out);
          out += stride;
        }
      });
    };
  }

 private:
  template <class T>
  void standardize(const T* values, Index length, float* out) const {
    const Index width = column_.shape[1];
    for (Index first = 0; first < length * width; first += width) {
      for (Index channel = 0; channel < width; ++channel) {
        const Index at = first + channel;
        const auto value = static_cast<float>(values[at]);
        out[at] = std::isnan(value) ? (first > 0 ? out[at - width] : 0)
                                    : (value - means_[channel]) / deviations_[channel];
      }
    }
    std::fill(out + length * width, out + column_.shape.size(), 0.0F);
  }

  std::vector<float> means_;
  std::vector<float> deviations_;
};

}  // namespace

EncoderPointer fit_sequence(const Fitting& fitting) {
  return std::make_shared<SequenceEncoder>(fitting);
}

EncoderPointer load_sequence(const Column& column, const nlohmann::json& json) {
  return std::make_shared<SequenceEncoder>(column, json);
}

}  // namespace netkiln
