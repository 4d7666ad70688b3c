#include "formats/image_folders.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "formats/dictionary.hpp"
#include "formats/messages.hpp"
#include "formats/parallel_tasks.hpp"
#include "formats/picture.hpp"
#include "formats/spelling.hpp"
#include "support/files.hpp"

namespace netkiln {
namespace {

namespace fs = std::filesystem;

constexpr Index largest_default_side = 64;
constexpr Index sampled_pictures = 128;

std::vector<std::string> list_pictures(const fs::path& folder, std::vector<std::string>& notes) {
  std::vector<std::string> pictures;
  std::vector<std::string> others;
  for (const fs::path& file : visible_files(folder)) {
    const std::string ending = folded(file.extension().string());
    const bool is_picture =
        ending == ".png" || ending == ".jpg" || ending == ".jpeg" || ending == ".jfif";
    (is_picture ? pictures : others).push_back(file);
  }
  if (pictures.empty()) {
    throw file_error(folder, 0, "there is no PNG or JPEG file below this folder",
                     "put the pictures in a folder for each class, such as cats/1.png");
  }
  if (!others.empty()) {
    notes.push_back(fmt::format("skipped {} not PNG or JPEG: {}",
                                counted(std::ssize(others), "file that is", "files that are"),
                                some_of(others, 3)));
  }
  return pictures;
}

/// The median size of some of the pictures, shrunk to a size that trains quickly.
Shape choose_picture_shape(const fs::path& folder, const ImageOptions& options) {
  std::vector<std::string> unused_notes;
  const std::vector<std::string> files = list_pictures(folder, unused_notes);
  const Index count = std::min(std::ssize(files), sampled_pictures);
  std::vector<Index> heights(count);
  std::vector<Index> widths(count);
  std::vector<Index> channels(count);
  parallel_tasks(options.size && options.channels ? 0 : count, [&](Index i) {
    const Picture picture = read_picture(folder / files[i * files.size() / count]);
    heights[i] = picture.height;
    widths[i] = picture.width;
    channels[i] = picture.channels;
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

/// The folder below `root` that has one of these names and folders of its own, or nothing.
std::string set_folder(const fs::path& root, const std::vector<std::string>& names) {
  std::error_code unreadable;
  std::string found;
  for (const auto& entry : fs::directory_iterator(root, unreadable)) {
    if (std::ranges::count(names, folded(entry.path().filename().string())) == 0) {
      continue;
    }
    for (const auto& inner : fs::directory_iterator(entry.path(), unreadable)) {
      if (inner.is_directory(unreadable) && !inner.path().filename().string().starts_with('.')) {
        found = std::max(found, entry.path().string());
      }
    }
  }
  return found;
}

}  // namespace

Examples read_pictures(const std::string& path, const Shape& shape, bool labelled,
                       std::vector<std::string>& notes) {
  std::error_code unreadable;
  const bool is_single = fs::is_regular_file(path, unreadable);
  const fs::path folder = is_single ? fs::path(path).parent_path() : fs::path(path);
  Examples examples{.shape = shape, .id_name = "file", .source = path};
  examples.ids =
      is_single ? std::vector{fs::path(path).filename().string()} : list_pictures(folder, notes);
  Dictionary labels;
  for (std::size_t i = 0; labelled && i < examples.ids.size(); ++i) {
    const std::string& file = examples.ids[i];
    if (file.find('/') == std::string::npos) {
      throw file_error(folder / file, 0, "this picture is not in a class's folder",
                       "move it into the folder of its class, or out of the data");
    }
    examples.targets.push_back(
        static_cast<double>(labels.add(canonical_text(file.substr(0, file.find('/'))))));
  }
  examples.labels = labels.texts();

  const Index count = std::ssize(examples.ids);
  require_memory(static_cast<double>(count) * static_cast<double>(shape.size()), path);
  examples.bytes.resize(count * shape.size());
  ProgressBar bar("decoding", count, "pictures");
  parallel_tasks(count, [&](Index i) {
    fit_picture(read_picture(folder / examples.ids[i]), shape, &examples.bytes[i * shape.size()]);
    bar.advance();
  });
  return examples;
}

Data read_image_folders(const std::string& path, const std::string& validation_path,
                        const std::string& test_path, const ImageOptions& options) {
  // "train" may also be a class, beside "bus" and "car". As a set, it holds folders.
  const std::string inner = set_folder(path, {"train", "training"});
  const std::string train = inner.empty() ? path : inner;
  const Shape shape = choose_picture_shape(train, options);
  Data data{.scale = 1.0F / 255};
  const auto read_set = [&](const std::string& given, const std::vector<std::string>& names) {
    const std::string folder = given.empty() && !inner.empty() ? set_folder(path, names) : given;
    return folder.empty() ? Examples() : read_pictures(folder, shape, true, data.notes);
  };
  data.train = read_pictures(train, shape, true, data.notes);
  data.validation = read_set(validation_path, {"val", "valid", "validation"});
  data.test = read_set(test_path, {"test", "testing"});
  return data;
}

}  // namespace netkiln
