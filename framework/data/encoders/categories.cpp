#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "data/encoders/kinds.hpp"
#include "data/labels.hpp"
#include "data/statistics.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

/// A text becomes one value for each category, of which its own is 1. The empty text stands for a
/// missing value.
class CategoryEncoder : public Encoder {
 public:
  /// The commonest texts come first, so that their spelling does not decide their order.
  explicit CategoryEncoder(const Fitting& fitting) : Encoder(fitting.column) {
    const std::vector<std::string>& texts = fitting.column.texts;
    std::vector<Index> counts(texts.size() + 1);
    for (const Index row : fitting.rows) {
      const double value = fitting.column.cells.at(row);
      ++counts[std::isnan(value) ? texts.size() : static_cast<std::size_t>(value)];
    }
    std::vector<Index> order = all_rows(std::ssize(counts));
    std::erase_if(order, [&counts](Index text) { return counts[text] == 0; });
    std::ranges::stable_sort(order, std::greater(), [&counts](Index text) { return counts[text]; });
    seen_ = std::ssize(order);
    order.resize(column_.is_embedded ? seen_ : std::min(seen_, fitting.max_categories));
    for (const Index text : order) {
      column_.texts.push_back(text < std::ssize(texts) ? texts[text] : "");
      counts_.push_back(counts[text]);
    }
    warn_of_oddities(fitting);
  }

  CategoryEncoder(const Column& column, const nlohmann::json& json) : Encoder(column) {
    json.at("categories").get_to(column_.texts);
    seen_ = std::ssize(column_.texts);
  }

  void save(nlohmann::json& json) const override { json["categories"] = column_.texts; }

  Shape shape() const override { return {std::ssize(column_.texts)}; }

  std::string describe() const override {
    const std::string count = counted(seen_, "category", "categories");
    return seen_ > std::ssize(column_.texts)
               ? fmt::format("{}, of which the {} most common are used", count,
                             column_.texts.size())
               : count + ": " + some_of(column_.texts, 3);
  }

  ColumnGather bind(const Column& cells) const override {
    return [cells = cells.cells, categories = category_of_each_text(cells),
            width = column_.texts.size()](std::span<const Index> rows, float* out, Index stride) {
      for (const Index row : rows) {
        const double text = cells.at(row);
        const Index category =
            std::isnan(text) ? categories.back() : categories[static_cast<Index>(text)];
        std::fill_n(out, width, 0.0F);
        if (category >= 0) {
          out[category] = 1;
        }
        out += stride;
      }
    };
  }

  void review(const Column& cells, Index count, Index first_row, Surprises& found) const override {
    const std::vector<Index> categories = category_of_each_text(cells);
    for (Index row = 0; row < count; ++row) {
      const double text = cells.cells.at(row);
      if (!std::isnan(text) && categories[static_cast<Index>(text)] < 0) {
        found.add(first_row + row, cells.texts[static_cast<Index>(text)]);
      }
    }
  }

  std::string explain(const Surprises& found) const override {
    return fmt::format("column {} has categories that the model has no input for, in {}: {}",
                       in_quotes(column_.name), counted(found.count, "row"),
                       some_of(found.values, 6));
  }

 protected:
  /// The last is that of a missing value, and -1 means none.
  std::vector<Index> category_of_each_text(const Column& cells) const {
    std::vector<Index> categories = match_loosely(cells.texts, column_.texts);
    const auto missing = std::ranges::find(column_.texts, "");
    categories.push_back(missing == column_.texts.end() ? -1 : missing - column_.texts.begin());
    return categories;
  }

  /// How many training rows have each category.
  std::vector<Index> counts_;

 private:
  void warn_of_oddities(const Fitting& fitting) const {
    // They are not merged, since letter case can matter, as in the genotypes Aa and aa.
    if (const auto alike = describe_alike_labels(column_.texts, "categories")) {
      fitting.warnings.push_back(
          {.message = fmt::format("in column {}, {}", in_quotes(column_.name), *alike),
           .hint = "if they mean the same, spell them alike in the file",
           .severity = "warning"});
    }
    if (!column_.is_embedded && seen_ > 20 && 2 * seen_ > std::ssize(fitting.rows)) {
      fitting.warnings.push_back(
          {.message = fmt::format("column {} has {} in {}, like a name or an id",
                                  in_quotes(column_.name), counted(seen_, "different text"),
                                  counted(std::ssize(fitting.rows), "training row")),
           .hint = "list it in dataset.ignore, or if it is free text in dataset.text",
           .severity = "warning"});
    }
  }

  Index seen_ = 0;
};

/// A text becomes the number of its category from 1, or 0 if training did not have it.
class IndexEncoder : public CategoryEncoder {
 public:
  explicit IndexEncoder(const Fitting& fitting) : CategoryEncoder(fitting) {}

  IndexEncoder(const Column& column, const nlohmann::json& json) : CategoryEncoder(column, json) {
    json.at("counts").get_to(counts_);
    if (counts_.size() != column_.texts.size()) {
      throw std::invalid_argument("its sizes disagree");
    }
  }

  void save(nlohmann::json& json) const override {
    CategoryEncoder::save(json);
    json["counts"] = counts_;
  }

  Shape shape() const override { return {1}; }
  Index vocabulary() const override { return std::ssize(column_.texts) + 1; }
  std::string describe() const override { return "an index for " + CategoryEncoder::describe(); }

  /// Each category then lends "unknown" about one row in an epoch, so that it learns what a new
  /// category is like rather than what the commonest are.
  std::vector<float> chances_of_unknown() const override {
    std::vector<float> chances{0};
    for (const Index count : counts_) {
      chances.push_back(1 / (static_cast<float>(count) + 1));
    }
    return chances;
  }

  ColumnGather bind(const Column& cells) const override {
    return [cells = cells.cells, categories = category_of_each_text(cells)](
               std::span<const Index> rows, float* out, Index stride) {
      for (const Index row : rows) {
        const double text = cells.at(row);
        *out = static_cast<float>(
            1 + (std::isnan(text) ? categories.back() : categories[static_cast<Index>(text)]));
        out += stride;
      }
    };
  }

  std::string explain(const Surprises& found) const override {
    return fmt::format(
        "column {} has values that training did not, which count as unknown, in {}: {}",
        in_quotes(column_.name), counted(found.count, "row"), some_of(found.values, 6));
  }
};

}  // namespace

EncoderPointer fit_categories(const Fitting& fitting) {
  if (fitting.column.is_embedded) {
    return std::make_shared<IndexEncoder>(fitting);
  }
  return std::make_shared<CategoryEncoder>(fitting);
}

EncoderPointer load_categories(const Column& column, const nlohmann::json& json) {
  if (column.is_embedded) {
    return std::make_shared<IndexEncoder>(column, json);
  }
  return std::make_shared<CategoryEncoder>(column, json);
}

}  // namespace netkiln
