#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <netkiln/formats.hpp>
#include <netkiln/host.hpp>

#include "formats/parallel_tasks.hpp"
#include "formats/pictures/rows.hpp"
#include "formats/pictures/sets.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

constexpr Index largest_default_side = 64;
constexpr Index sampled_pictures = 128;
constexpr Index bytes_in_a_piece = 8 << 20;

/// The median size of some of the pictures, shrunk to a size that trains quickly.
Shape choose_picture_shape(const PictureList& list, const ImageOptions& options) {
  const Index count = std::min(std::ssize(list.files), sampled_pictures);
  std::vector<Index> heights(count, 1);
  std::vector<Index> widths(count, 1);
  std::vector<Index> channels(count, 1);
  parallel_tasks(options.size && options.channels ? 0 : count, [&](Index i) {
    try {
      const Picture picture = read_picture(list.folder / list.files[i * list.files.size() / count]);
      heights[i] = picture.height;
      widths[i] = picture.width;
      channels[i] = picture.colours();
    } catch (const InputError&) {
      return;  // It is listed later, with all the others that are damaged.
    }
  });
  std::ranges::sort(heights);
  std::ranges::sort(widths);
  const Index longest = std::max({heights[count / 2], widths[count / 2], largest_default_side});
  const auto shrunk = [longest](Index side) {
    return std::max<Index>(1, side * largest_default_side / longest);
  };
  const Pair size =
      options.size.value_or(Pair{shrunk(heights[count / 2]), shrunk(widths[count / 2])});
  return {size.height, size.width, options.channels.value_or(std::ranges::max(channels))};
}

/// Lists them all, with a remedy once after those that share it.
void refuse_failures(std::vector<Diagnostic> failures) {
  for (std::size_t i = 1; i < failures.size(); ++i) {
    if (failures[i - 1].hint == failures[i].hint) {
      failures[i - 1].hint.clear();
    }
  }
  if (!failures.empty()) {
    throw InputError(std::move(failures));
  }
}

PictureLevels choose_levels(const PictureRows& train, const ImageOptions& options,
                            std::vector<std::string>& notes) {
  PictureLevels levels{.range = options.range};
  if (options.range.empty()) {
    levels.range = choose_range(train.tones());
  }
  levels.background = options.background.value_or(choose_background(train.tones(), levels.range));
  if (levels.range != options.range) {
    notes.push_back(fmt::format("pictures of more than 8 bits are black at {} and white at {}",
                                levels.range[0], levels.range[1]));
  }
  if (!options.background && levels.background != PictureLevels().background) {
    notes.push_back(fmt::format("transparent pictures get the background {}, as white hides some",
                                levels.background));
  }
  return levels;
}

RawRows picture_columns(PictureRows pictures, const PictureLevels& levels) {
  RawRows rows = std::move(pictures).take().as_columns(1.0F / 255);
  if (rows.count > 0) {
    rows.columns[0].reading = {{"background", {static_cast<float>(levels.background)}},
                               {"range", levels.range}};
  }
  return rows;
}

PictureLevels levels_of(Column like) {
  const std::vector<float>& background = like.reading["background"];
  const std::vector<float>& range = like.reading["range"];
  return {background.empty() ? PictureLevels().background : static_cast<Index>(background[0]),
          range.size() == 2 ? range : std::vector<float>()};
}

Shape shape_for_model(const std::string& path, const RawRows& like) {
  const std::vector<const Column*> inputs = like.with(Column::Role::input);
  Shape shape = inputs.size() == 1 ? inputs[0]->shape : Shape{std::ssize(inputs)};
  shape.dims.resize(shape.rank() == 2 ? 3 : shape.rank(), 1);
  if (shape.rank() != 3 || (shape[2] != 1 && shape[2] != 3)) {
    throw file_error(path, 0, "the model does not take pictures: its input is " + shape.text(),
                     "give a table or an array");
  }
  return shape;
}

/// One picture, or all that are below a folder, each with its path as its id. Damaged ones are left
/// out, unless all are or targets are wanted: a figure must be of all the rows.
RawData read_new_pictures(const std::string& path, const NewRows& wanted) {
  const std::filesystem::path place = path;
  std::error_code unreadable;
  std::vector<std::string> warnings;
  PictureList list = std::filesystem::is_regular_file(place, unreadable)
                         ? PictureList{place.parent_path(), {place.filename()}}
                         : list_pictures(place, warnings);
  const Column* target = wanted.like.find(Column::Role::target);
  const bool is_labelled = wanted.with_targets && target != nullptr;
  list = is_labelled ? list.unwrapped(target->texts) : list;
  const Shape shape = shape_for_model(path, wanted.like);
  const PictureLevels levels = levels_of(wanted.like.columns[0]);
  const Index count = std::ssize(list.files);
  const Index piece = wanted.take ? bytes_in_a_piece / shape.size() + 1 : count;
  RawData data;
  std::vector<Diagnostic> failures;
  for (Index done = 0; done < count; done += piece) {
    const auto first = list.files.begin() + done;
    PictureRows pictures({list.folder, {first, first + std::min(piece, count - done)}}, shape,
                         levels, is_labelled);
    std::ranges::move(pictures.failures(), std::back_inserter(failures));
    if (is_labelled || std::ssize(failures) == count) {
      refuse_failures(failures);
    }
    pictures.add_notes(warnings);
    data.train = picture_columns(std::move(pictures), levels);
    data.train.source = path;
    if (wanted.take && data.train.count > 0) {
      wanted.take(std::exchange(data.train, {}));
    }
  }
  for (const Diagnostic& failure : failures) {
    warnings.push_back("left out " +
                       (failure.place.source ? failure.place.source->name + ": " : "") +
                       failure.message);
  }
  std::ranges::for_each(warnings, warn);
  return data;
}

}  // namespace

void ImageOptions::validate_pictures() const {
  if (channels == 2) {
    throw InputError::in_option("channels", "a picture cannot have 2 channels", "use 1 or 3");
  }
  if (!range.empty() && (range.size() != 2 || !(range[0] < range[1]))) {
    throw InputError::in_option("range", "a range is two numbers, the smaller first",
                                "write it as [0, 4095]");
  }
}

RawData read_image_folders(const std::string& path, const std::string& validation_path,
                           const std::string& test_path, const ImageOptions& options,
                           const DataRequest& request) {
  if (request.new_rows != nullptr) {
    return read_new_pictures(path, *request.new_rows);
  }
  RawData data;
  const auto [train, validation, test] =
      find_picture_sets({path, validation_path, test_path}, data.notes);
  const Shape shape = choose_picture_shape(train, options);
  const bool labelled = request.needs_targets;
  // The levels depend on every picture, and few pictures depend on them.
  PictureRows train_rows(train, shape,
                         {options.background.value_or(PictureLevels().background), options.range},
                         labelled);
  const PictureLevels levels = choose_levels(train_rows, options, data.notes);
  train_rows.change_levels(levels);
  std::array rows{std::move(train_rows), PictureRows(validation, shape, levels, labelled),
                  PictureRows(test, shape, levels, labelled)};
  const std::array sets{&data.train, &data.validation, &data.test};
  std::vector<Diagnostic> failures;
  for (std::size_t i = 0; i < sets.size(); ++i) {
    std::ranges::move(rows[i].failures(), std::back_inserter(failures));
    rows[i].add_notes(data.notes);
    *sets[i] = picture_columns(std::move(rows[i]), levels);
  }
  refuse_failures(std::move(failures));
  data.found = {{"size", OptionTraits<Pair>::write({shape[0], shape[1]}),
                 fmt::format("pictures are resized to {}×{}", shape[0], shape[1])},
                {"channels", Value::of_integer(shape[2]), shape[2] == 1 ? "grey" : "colour"}};
  return data;
}

}  // namespace netkiln
