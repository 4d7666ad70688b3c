#include "formats/image_folders.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "formats/messages.hpp"
#include "formats/parallel_tasks.hpp"
#include "formats/pictures/rows.hpp"
#include "formats/pictures/sets.hpp"

namespace netkiln {
namespace {

constexpr Index largest_default_side = 64;
constexpr Index sampled_pictures = 128;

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

}  // namespace

Examples read_pictures(const std::string& path, const PictureRequest& request,
                       std::vector<std::string>& warnings) {
  const std::filesystem::path place = path;
  std::error_code unreadable;
  const PictureList list = std::filesystem::is_regular_file(place, unreadable)
                               ? PictureList{place.parent_path(), {place.filename()}}
                               : list_pictures(place, warnings);
  PictureRows rows(request.labelled ? list.unwrapped(request.classes) : list, request.shape,
                   request.levels, request.labelled);
  const std::vector<Diagnostic> failures = rows.failures();
  if (request.labelled || failures.size() == list.files.size()) {
    refuse_failures(failures);
  }
  for (const Diagnostic& failure : failures) {
    warnings.push_back("left out " +
                       (failure.place.source ? failure.place.source->name + ": " : "") +
                       failure.message);
  }
  rows.add_notes(warnings);
  Examples examples = std::move(rows).take();
  examples.source = path;
  return examples;
}

Data read_image_folders(const std::string& path, const std::string& validation_path,
                        const std::string& test_path, const ImageOptions& options) {
  Data data{.scale = 1.0F / 255};
  const auto [train, validation, test] =
      find_picture_sets({path, validation_path, test_path}, data.notes);
  const Shape shape = choose_picture_shape(train, options);
  // The levels depend on every picture, and few pictures depend on them.
  PictureRows train_rows(
      train, shape, {options.background.value_or(PictureLevels().background), options.range}, true);
  data.picture_levels = choose_levels(train_rows, options, data.notes);
  train_rows.change_levels(data.picture_levels);
  std::array rows{std::move(train_rows), PictureRows(validation, shape, data.picture_levels, true),
                  PictureRows(test, shape, data.picture_levels, true)};
  const std::array sets{&data.train, &data.validation, &data.test};
  std::vector<Diagnostic> failures;
  for (std::size_t i = 0; i < sets.size(); ++i) {
    std::ranges::move(rows[i].failures(), std::back_inserter(failures));
    rows[i].add_notes(data.notes);
    *sets[i] = std::move(rows[i]).take();
  }
  refuse_failures(std::move(failures));
  return data;
}

}  // namespace netkiln
