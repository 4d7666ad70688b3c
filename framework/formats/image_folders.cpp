#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <netkiln/formats.hpp>
#include <netkiln/host.hpp>

#include "formats/pictures/loading.hpp"
#include "formats/pictures/sets.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

Shape shape_for_model(const std::string& path, const RawRows& like) {
  const std::vector<const Column*> inputs = like.with(Column::Role::input);
  if (const auto form = inputs.size() == 1 ? ImageForm::in(inputs[0]->reading) : std::nullopt) {
    return form->shape();
  }
  Shape shape = inputs.size() == 1 ? inputs[0]->shape : Shape{std::ssize(inputs)};
  shape.dims.resize(shape.rank() == 2 ? 3 : shape.rank(), 1);
  if (shape.rank() != 3 || (shape[2] != 1 && shape[2] != 3)) {
    throw file_error(path, 0, "the model does not take images: its input is " + shape.text(),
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
  const PictureLevels levels = levels_of(wanted.like.columns[0]);
  const Shape shape = shape_for_model(path, wanted.like);
  const Index count = std::ssize(list.files);
  const Index piece = wanted.take ? picture_bytes_in_a_piece / shape.size() + 1 : count;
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
    throw InputError::in_option("channels", "an image cannot have 2 channels", "use 1 or 3");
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
  list_sets_as_read({train, validation, test}, {path, validation_path, test_path}, data);
  if (request.only_lists_files) {
    return data;
  }
  const bool labelled = request.needs_targets;
  auto [train_rows, levels] =
      load_training_pictures(train, request.reading_of(Column().field), options, labelled,
                             data.notes, std::array{train, validation, test});
  const Shape shape = train_rows.shape();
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
  data.found = found_picture_options(shape);
  return data;
}

}  // namespace netkiln
