#include <fmt/format.h>

#include <algorithm>
#include <netkiln/host.hpp>

#include "predict/answer_writer.hpp"
#include "support/messages.hpp"
#include "support/output.hpp"
#include "train/picture_sheet.hpp"

namespace netkiln {
namespace {

constexpr Index most_drawn_rows = 64;

class PngWriter : public AnswerWriter {
 public:
  PngWriter(const Predictor& predictor, const AnswerTable& table)
      : predictor_(predictor), network_(predictor.network), parts_(table.parts()) {
    if (std::ranges::none_of(
            parts_, [this](const AnswerPart& part) { return shape_of(part).has_value(); })) {
      throw InputError("--out names an image, but the model's answers are not images",
                       "give a name that ends in .csv or .npy, or choose a layer that gives images "
                       "with --layer");
    }
  }

  bool wrote(std::string_view start) const override {
    return start.find(output_signature) != std::string_view::npos;
  }

  void add(const NewSplit& rows, Index first, Index count, const Sink& /*write*/) override {
    for (Index row = 0; row < count && std::ssize(groups_) < most_drawn_rows; ++row) {
      std::vector<PictureTile>& tiles = groups_.emplace_back();
      const std::optional<Levels> input_levels = add_inputs(rows, first + row, tiles);
      for (const AnswerPart& part : parts_) {
        add_answer(part, row, input_levels, tiles);
      }
    }
    rows_ += count;
  }

  void finish(const Sink& write) override {
    const Index count = std::ssize(groups_);
    write(png_sheet(groups_, count));
    if (rows_ > count) {
      note(fmt::format("the image shows the first {} of {}", count, counted(rows_, "row")));
    }
  }

 private:
  /// A flat answer of an input's size is a picture like it.
  std::optional<Shape> shape_of(const AnswerPart& part) const {
    const Shape input = network_.encoding.inputs[0].shape();
    if (part.labels != nullptr) {
      return part.shape.rank() == 3 ? picture_shape(part.shape) : std::nullopt;
    }
    return picture_shape(part.shape.rank() == 1 && part.shape.size() == input.size() ? input
                                                                                     : part.shape);
  }

  /// In their own units. Returns the levels of the first.
  std::optional<Levels> add_inputs(const NewSplit& rows, Index row,
                                   std::vector<PictureTile>& tiles) const {
    std::optional<Levels> first;
    for (Index number = 0; number < std::ssize(network_.encoding.inputs); ++number) {
      if (predictor_.reads(number)) {
        const auto levels = add_input_tiles(network_.encoding, *rows.split, number, row, tiles);
        first = first ? first : levels;
      }
    }
    return first;
  }

  void add_answer(const AnswerPart& part, Index row, const std::optional<Levels>& input_levels,
                  std::vector<PictureTile>& tiles) const {
    const std::optional<Shape> shape = shape_of(part);
    if (!shape) {
      return;
    }
    if (part.labels != nullptr) {
      tiles.push_back(
          class_tile(*shape, std::span(part.classes).subspan(row * (*shape)[0] * (*shape)[1])));
      return;
    }
    const std::span<const double> values =
        std::span(part.numbers).subspan(row * shape->size(), shape->size());
    // What rebuilds the input is drawn as the input is, so that a faint copy looks faint.
    const Head* head =
        part.output < std::ssize(network_.heads) ? &network_.heads[part.output] : nullptr;
    const bool is_like_input = head != nullptr && input_levels &&
                               (!head->target.input.empty() || head->target.scale.size() == 1);
    add_tiles(*shape, values, is_like_input ? *input_levels : levels_of(values), tiles);
  }

  const Predictor& predictor_;
  const Network& network_;
  const std::vector<AnswerPart>& parts_;
  std::vector<std::vector<PictureTile>> groups_;
  Index rows_ = 0;
};

}  // namespace

std::unique_ptr<AnswerWriter> png_writer(const Predictor& predictor, const AnswerTable& table) {
  return std::make_unique<PngWriter>(predictor, table);
}

}  // namespace netkiln
