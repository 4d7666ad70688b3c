#include "formats/pictures/rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "formats/dictionary.hpp"
#include "formats/parallel_tasks.hpp"
#include "formats/pictures/crop.hpp"
#include "formats/spelling.hpp"
#include "support/messages.hpp"

namespace netkiln {

PictureRows::PictureRows(PictureList list, const Shape& shape, const PictureLevels& levels,
                         bool labelled)
    : list_(std::move(list)),
      levels_(levels),
      labelled_(labelled),
      examples_{.shape = shape, .id_name = "file", .source = list_.folder},
      tones_(list_.files.size()),
      outcomes_(list_.files.size()) {
  for (const std::string& file : list_.files) {
    if (labelled && file.find('/') == std::string::npos) {
      throw file_error(list_.folder / file, 0, "this image is not in a class's folder",
                       "move it into the folder of its class, or out of the data");
    }
  }
  std::vector<Index> rows(list_.files.size());
  std::iota(rows.begin(), rows.end(), 0);
  require_memory(static_cast<double>(rows.size()) * static_cast<double>(shape.size()),
                 list_.folder);
  examples_.bytes.resize(rows.size() * shape.size());
  decode(rows);
}

void PictureRows::decode(const std::vector<Index>& rows) {
  if (rows.empty()) {
    return;
  }
  const Index size = examples_.shape.size();
  ProgressBar bar("decoding", std::ssize(rows), "images");
  parallel_tasks(std::ssize(rows), [&](Index i) {
    const Index row = rows[i];
    try {
      Picture picture = read_picture(list_.folder / list_.files[row]);
      const PictureTones& tones = tones_[row] = tones_of(picture);
      outcomes_[row].has_more = picture.has_more;
      const std::span bytes(&examples_.bytes[row * size], size);
      picture = flattened(std::move(picture), levels_);
      if (const std::optional<ImageForm>& form = levels_.form;
          form && form->shape() == examples_.shape) {
        crop_picture(std::move(picture), *form, bytes.data());
      } else {
        fit_picture(std::move(picture), examples_.shape, bytes.data());
      }
      if (size > 3 && (tones.is_deep || tones.is_transparent)) {
        const auto [darkest, lightest] = std::ranges::minmax(bytes);
        outcomes_[row].is_blank = lightest - darkest <= 2;
      }
    } catch (const InputError& error) {
      outcomes_[row].failure = error;
    }
    bar.advance();
  });
}

void PictureRows::change_levels(const PictureLevels& levels) {
  std::vector<Index> rows;
  for (Index row = 0; row < std::ssize(tones_); ++row) {
    if ((tones_[row].is_deep && levels.range != levels_.range) ||
        (tones_[row].is_transparent && levels.background != levels_.background)) {
      rows.push_back(row);
    }
  }
  levels_ = levels;
  decode(rows);
}

bool PictureRows::hides_transparent_pictures() const {
  for (std::size_t row = 0; row < tones_.size(); ++row) {
    if (tones_[row].is_transparent && outcomes_[row].is_blank) {
      return true;
    }
  }
  return false;
}

std::vector<Diagnostic> PictureRows::failures() const {
  std::vector<Diagnostic> failures;
  for (const Outcome& outcome : outcomes_) {
    if (outcome.failure) {
      failures.push_back(outcome.failure->diagnostics()[0]);
    }
  }
  return failures;
}

void PictureRows::add_notes(std::vector<std::string>& notes) const {
  const auto tell = [&](bool Outcome::*flag, std::string_view fact) {
    std::vector<std::string> files;
    for (std::size_t row = 0; row < outcomes_.size(); ++row) {
      if (outcomes_[row].*flag) {
        files.push_back(list_.files[row]);
      }
    }
    if (!files.empty()) {
      notes.push_back(fmt::format("{} in {}: {}", fact, counted(std::ssize(files), "image"),
                                  some_of(files, 3)));
    }
  };
  tell(&Outcome::has_more, "only the first of several pages or frames is read");
  tell(&Outcome::is_blank, "the dataset's range and background leave nothing to see");
}

Examples PictureRows::take() && {
  const Index size = examples_.shape.size();
  Dictionary labels;
  for (Index row = 0; row < std::ssize(outcomes_); ++row) {
    if (outcomes_[row].failure) {
      continue;
    }
    if (const Index kept = std::ssize(examples_.ids); kept < row) {
      std::copy_n(&examples_.bytes[row * size], size, &examples_.bytes[kept * size]);
    }
    const std::string& file = examples_.ids.emplace_back(std::move(list_.files[row]));
    if (labelled_) {
      examples_.targets.push_back(
          static_cast<double>(labels.add(canonical_text(file.substr(0, file.find('/'))))));
    }
  }
  examples_.bytes.resize(examples_.ids.size() * size);
  examples_.labels = labels.texts();
  return std::move(examples_);
}

}  // namespace netkiln
