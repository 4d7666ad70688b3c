#include <fmt/format.h>

#include <netkiln/vectorize.hpp>
#include <nlohmann/json.hpp>

#include "data/encoders/kinds.hpp"
#include "data/statistics.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

/// Shuffled rows are far apart, so each is requested from memory a little before its turn.
/// As a call of its own it would count as having no effect, and be dropped.
template <class T>
[[gnu::always_inline]] inline void prefetch_row(const T* row, Index width) {
  const Index bytes = std::min<Index>(width * sizeof(T), 2048);
  for (Index at = 0; at < bytes; at += 64) {
    __builtin_prefetch(reinterpret_cast<const char*>(row) + at);
  }
}

template <class T>
void gather_scaled(const T* values, Index row_stride, Index width, float scale,
                   std::span<const Index> rows, float* out, Index stride) {
  if (width == 1) {
    for (Index i = 0; i < std::ssize(rows); ++i) {
      out[i * stride] = static_cast<float>(values[rows[i] * row_stride]) * scale;
    }
    return;
  }
  vectorized([=] {
    constexpr Index ahead = 4;
    const Index count = width;
    const float factor = scale;
    for (Index i = 0; i < std::ssize(rows); ++i) {
      if (i + ahead < std::ssize(rows)) {
        prefetch_row(values + rows[i + ahead] * row_stride, count);
      }
      const T* from = values + rows[i] * row_stride;
      float* to = out + i * stride;
#pragma omp simd
      for (Index at = 0; at < count; ++at) {
        to[at] = static_cast<float>(from[at]) * factor;
      }
    }
  });
}

/// An array or a picture keeps its values, times the column's scale.
class ArrayEncoder : public Encoder {
 public:
  explicit ArrayEncoder(const Fitting& fitting)
      : Encoder(fitting.column), largest_(largest_value(fitting.column, fitting.rows)) {}

  ArrayEncoder(const Column& column, const nlohmann::json& json)
      : Encoder(column), largest_(json.at("largest")) {
    column_.shape = Shape(json.at("shape").get<std::vector<Index>>());
    column_.scale = json.at("scale");
    if (column_.shape.rank() == 0 || std::ranges::min(column_.shape.dims) < 1) {
      throw std::invalid_argument("an input's shape holds nothing");
    }
  }

  void save(nlohmann::json& json) const override {
    json.update({{"shape", column_.shape.dims}, {"scale", column_.scale}, {"largest", largest_}});
  }

  Shape shape() const override { return column_.shape; }
  std::string describe() const override { return column_.shape.text(); }
  Adjustment adjustment() const override { return {column_.scale}; }

  ColumnGather bind(const Column& cells) const override {
    return cells.cells.visit([&](const auto* values) -> ColumnGather {
      return [values, cells = cells.cells, width = column_.shape.size(),
              scale = column_.scale * unit_factor(cells)](std::span<const Index> rows, float* out,
                                                          Index stride) {
        gather_scaled(values, cells.stride, width, scale, rows, out, stride);
      };
    });
  }

  void review(const Column& cells, Index count, Index first_row, Surprises& found) const override {
    const float largest = largest_value(cells, all_rows(count)) * unit_factor(cells);
    const bool is_small = column_.shape.size() > 50 && largest > 0 && 50 * largest < largest_;
    if (largest_ > 0 && (largest > 50 * largest_ || is_small)) {
      found.add(first_row, fmt::format("{:g}", largest));
    }
  }

  std::string explain(const Surprises& found) const override {
    return fmt::format(
        "{} reach {}, and those of training reached {:g}: check their scale",
        column_.name.empty() ? "these inputs" : "the values of " + in_quotes(column_.name),
        found.values[0], largest_);
  }

 private:
  /// Picture files come as bytes, also for a model that learned from arrays of 0..1.
  float unit_factor(const Column& cells) const {
    return !cells.reading.empty() && column_.reading.empty() && largest_ > 0 && largest_ <= 1
               ? 1.0F / 255
               : 1;
  }

  /// The size of the largest value in training, to notice new rows in other units.
  float largest_;
};

}  // namespace

float largest_value(const Column& column, std::span<const Index> rows) {
  const Index width = column.shape.size();
  return column.cells.visit([&](const auto* values) {
    float largest = 0;
    for (Index i = 0; i < std::ssize(rows) && i * width < 1'000'000; ++i) {
      for (Index at = 0; at < width; ++at) {
        largest = std::max(
            largest, std::abs(static_cast<float>(values[rows[i] * column.cells.stride + at])));
      }
    }
    return largest;
  });
}

EncoderPointer fit_array(const Fitting& fitting) {
  return with_image_form(std::make_shared<ArrayEncoder>(fitting));
}

EncoderPointer load_array(const Column& column, const nlohmann::json& json) {
  return with_image_form(std::make_shared<ArrayEncoder>(column, json));
}

}  // namespace netkiln
