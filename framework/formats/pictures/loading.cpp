#include "formats/pictures/loading.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <mutex>

#include "formats/parallel_tasks.hpp"

namespace netkiln {
namespace {

constexpr Index largest_default_side = 64;
constexpr Index sampled_pictures = 128;

PictureLevels choose_levels(const PictureRows& train, const ImageOptions& options,
                            const std::optional<ImageForm>& form, std::vector<std::string>& notes) {
  PictureLevels levels{.range = options.range, .form = form};
  if (options.range.empty()) {
    levels.range = choose_range(train.tones());
  }
  levels.background = options.background.value_or(choose_background(train.tones(), levels.range));
  if (levels.range != options.range) {
    notes.push_back(fmt::format("images of more than 8 bits are black at {} and white at {}",
                                levels.range[0], levels.range[1]));
  }
  if (!options.background && form && !train.hides_transparent_pictures()) {
    levels.background = PictureLevels::own_colours;
  } else if (!options.background && form) {
    notes.push_back(fmt::format(
        "transparent images get the background {}, as some show nothing without their opacity",
        levels.background));
  } else if (!options.background && levels.background != PictureLevels().background) {
    notes.push_back(fmt::format("transparent images get the background {}, as white hides some",
                                levels.background));
  }
  return levels;
}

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

/// That of the crop, unless all the pictures have one size that is far smaller. Those are kept as
/// they are, and resized as a batch is gathered.
Shape kept_shape(const ImageForm& form, std::span<const PictureList> sets) {
  std::mutex mutex;
  std::optional<Shape> common;
  std::atomic<bool> is_common = true;
  for (const PictureList& list : sets) {
    parallel_tasks(std::ssize(list.files), [&](Index i) {
      try {
        if (is_common) {
          const Picture picture = read_picture(list.folder / list.files[i]);
          const Shape own{picture.height, picture.width, 3};
          const std::lock_guard lock(mutex);
          is_common =
              is_common && common.value_or(own) == own && 4 * own.size() <= form.shape().size();
          common = own;
        }
      } catch (const InputError&) {
        return;  // It is listed later.
      }
    });
  }
  return is_common ? common.value_or(form.shape()) : form.shape();
}

}  // namespace

std::vector<FoundOption> found_picture_options(const Shape& shape) {
  return {{"size", OptionTraits<Pair>::write({shape[0], shape[1]}),
           fmt::format("images are resized to {}×{}", shape[0], shape[1])},
          {"channels", Value::of_integer(shape[2]), shape[2] == 1 ? "grey" : "colour"}};
}

std::pair<PictureRows, PictureLevels> load_training_pictures(
    const PictureList& list, const Reading& wanted, const ImageOptions& options, bool labelled,
    std::vector<std::string>& notes, std::span<const PictureList> sets) {
  std::optional<ImageForm> form = ImageForm::in(wanted);
  if (form && options.size) {
    form = form->at_size(options.size->height, options.size->width);
  }
  const Index usual = form ? PictureLevels::own_colours : PictureLevels().background;
  // The levels depend on every picture, and few pictures depend on them.
  PictureRows rows(list, form ? kept_shape(*form, sets) : choose_picture_shape(list, options),
                   {options.background.value_or(usual), options.range, form}, labelled);
  const PictureLevels levels = choose_levels(rows, options, form, notes);
  rows.change_levels(levels);
  return {std::move(rows), levels};
}

Reading reading_of(const PictureLevels& levels) {
  Reading reading = levels.form ? levels.form->reading() : Reading();
  reading["background"] = {static_cast<float>(levels.background)};
  reading["range"] = levels.range;
  return reading;
}

RawRows picture_columns(PictureRows pictures, const PictureLevels& levels) {
  RawRows rows = std::move(pictures).take().as_columns(1.0F / 255);
  if (rows.count > 0) {
    rows.columns[0].reading = reading_of(levels);
  }
  return rows;
}

PictureLevels levels_of(Column like) {
  const std::vector<float>& background = like.reading["background"];
  const std::vector<float>& range = like.reading["range"];
  return {background.empty() ? PictureLevels().background : static_cast<Index>(background[0]),
          range.size() == 2 ? range : std::vector<float>(), ImageForm::in(like.reading)};
}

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

}  // namespace netkiln
