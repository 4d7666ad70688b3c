#include "data/encoded_rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <netkiln/vectorize.hpp>

#include "data/input_encoding.hpp"
#include "data/labels.hpp"
#include "formats/dictionary.hpp"
#include "formats/messages.hpp"
#include "formats/spelling.hpp"

namespace netkiln {
namespace {

/// A text with no exact match may still differ only in letter case, or as 1.0 does from 1.
std::vector<Index> match_categories(const Column& column, const ColumnEncoding& encoding) {
  Dictionary exact;
  Dictionary loose;
  std::vector<Index> loose_categories;
  for (const std::string& category : encoding.categories) {
    loose.add(label_key(folded(category)));
    loose_categories.resize(loose.size(), exact.add(category));
  }
  std::vector<Index> categories;
  for (const std::string& text : column.texts) {
    const Index same = exact.find(text);
    const Index similar = same < 0 ? loose.find(label_key(folded(text))) : -1;
    categories.push_back(similar < 0 ? same : loose_categories[similar]);
  }
  categories.push_back(exact.find(""));
  return categories;
}

std::vector<float> encode_targets(const Examples& examples, const Encoding& encoding) {
  const std::vector<Index> classes = match_classes(examples.labels, encoding.targets.classes);
  if (std::ranges::count(classes, -1) > 0) {
    throw unknown_labels(examples, encoding.targets.classes);
  }
  std::vector<float> targets(examples.targets.size());
  for (std::size_t i = 0; i < targets.size(); ++i) {
    double target = examples.targets[i];
    if (!classes.empty()) {
      target = static_cast<double>(classes[static_cast<Index>(target)]);
    } else if (const std::size_t width = encoding.target_scale.size(); width > 0) {
      target = (target - encoding.target_offset[i % width]) / encoding.target_scale[i % width];
    }
    targets[i] = static_cast<float>(target);
  }
  return targets;
}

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
void gather_scaled(const T* values, float scale, const Index* rows, std::span<const Index> chosen,
                   Tensor out) {
  if (out.width == 1) {
    for (Index i = 0; i < std::ssize(chosen); ++i) {
      out[i] = static_cast<float>(values[rows[chosen[i]]]) * scale;
    }
    return;
  }
  vectorized([=] {
    constexpr Index ahead = 4;
    const Index width = out.width;
    const float factor = scale;
    for (Index i = 0; i < std::ssize(chosen); ++i) {
      if (i + ahead < std::ssize(chosen)) {
        prefetch_row(values + rows[chosen[i + ahead]] * width, width);
      }
      const T* from = values + rows[chosen[i]] * width;
      float* to = out.data + i * width;
#pragma omp simd
      for (Index at = 0; at < width; ++at) {
        to[at] = static_cast<float>(from[at]) * factor;
      }
    }
  });
}

}  // namespace

Index ColumnEncoding::width() const {
  if (kind == Column::Kind::text) {
    return std::ssize(categories);
  }
  return std::max<Index>(std::ssize(edges), 1) + (marks_missing ? 1 : 0);
}

class EncodedRows::Selection : public Split {
 public:
  Selection(std::shared_ptr<const EncodedRows> all, std::vector<Index> rows)
      : all_(std::move(all)), rows_(std::move(rows)) {}

  Index rows() const override { return std::ssize(rows_); }

  void gather_inputs(std::span<const Index> chosen, Tensor inputs) const override {
    const Examples& examples = all_->examples_;
    const float scale = all_->encoding_->scale;
    if (const Index width = std::ssize(examples.columns); width > 0) {
      for (Index i = 0; i < std::ssize(chosen); ++i) {
        if (i + 2 < std::ssize(chosen)) {
          prefetch_row(&examples.inputs[rows_[chosen[i + 2]] * width], width);
        }
        all_->encode_table_row(rows_[chosen[i]], inputs.row(i).data());
      }
    } else if (examples.bytes.empty()) {
      gather_scaled(examples.inputs.data(), scale, rows_.data(), chosen, inputs);
    } else {
      gather_scaled(examples.bytes.data(), scale, rows_.data(), chosen, inputs);
    }
  }

  void gather_targets(std::span<const Index> chosen, Tensor targets) const override {
    gather_scaled(all_->targets_.data(), 1, rows_.data(), chosen, targets);
  }

 private:
  std::shared_ptr<const EncodedRows> all_;
  std::vector<Index> rows_;
};

EncodedRows::EncodedRows(Examples examples, const Encoding& encoding)
    : examples_(std::move(examples)),
      encoding_(encoding.inputs),
      targets_(encode_targets(examples_, encoding)) {
  examples_.targets = std::vector<double>();
  for (std::size_t i = 0; i < examples_.columns.size(); ++i) {
    categories_.push_back(match_categories(examples_.columns[i], encoding_->columns[i]));
  }
}

std::vector<std::string> EncodedRows::new_categories() const {
  std::vector<std::string> lines;
  for (std::size_t i = 0; i < categories_.size(); ++i) {
    const Column& column = examples_.columns[i];
    std::vector<std::string> unknown;
    for (std::size_t text = 0; text < column.texts.size(); ++text) {
      if (categories_[i][text] < 0) {
        unknown.push_back(column.texts[text]);
      }
    }
    if (!unknown.empty()) {
      lines.push_back(fmt::format("column {} has categories that the model has no input for: {}",
                                  in_quotes(column.name), some_of(unknown)));
    }
  }
  return lines;
}

std::shared_ptr<const Split> EncodedRows::split(std::vector<Index> rows) const {
  return std::make_shared<const Selection>(shared_from_this(), std::move(rows));
}

void EncodedRows::encode_table_row(Index row, float* inputs) const {
  const float* values = &examples_.inputs[row * categories_.size()];
  for (std::size_t i = 0; i < categories_.size(); ++i) {
    const ColumnEncoding& column = encoding_->columns[i];
    const bool missing = std::isnan(values[i]);
    if (column.kind == Column::Kind::text) {
      const Index category =
          missing ? categories_[i].back() : categories_[i][static_cast<Index>(values[i])];
      std::fill_n(inputs, column.categories.size(), 0.0F);
      if (category >= 0) {
        inputs[category] = 1;
      }
      inputs += column.categories.size();
      continue;
    }
    const float value = missing ? column.mean : values[i];
    *inputs++ = (value - column.mean) / column.deviation;
    const float* edges = column.edges.data();
    const Index bins = std::max<Index>(std::ssize(column.edges) - 1, 0);
#pragma omp simd
    for (Index bin = 0; bin < bins; ++bin) {
      const float rise = (value - edges[bin]) / (edges[bin + 1] - edges[bin]);
      const float floored = rise > 0 ? rise : 0;
      inputs[bin] = floored < 1 ? floored : 1;
    }
    inputs += bins;
    if (column.marks_missing) {
      *inputs++ = missing ? 1 : 0;
    }
  }
}

}  // namespace netkiln
