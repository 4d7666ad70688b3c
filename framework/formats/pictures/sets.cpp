#include "formats/pictures/sets.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "formats/file_lists.hpp"
#include "formats/spelling.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

/// What a folder's name says about the set that it holds.
struct SetName {
  /// "seg_train" or "bullet_train"; "training_set" or "TrainImages"; "train".
  enum Sureness : std::uint8_t { none, among_words, plain, exact };

  std::size_t set = 0;
  Sureness sureness = none;
};

/// "SegTrain_2" gives "seg" and "train".
std::vector<std::string> name_words(const std::string& name) {
  std::vector<std::string> words;
  unsigned char last = ' ';
  for (const unsigned char letter : name) {
    if (std::isalpha(letter) != 0) {
      if (std::isalpha(last) == 0 || (std::islower(last) != 0 && std::isupper(letter) != 0)) {
        words.emplace_back();
      }
      words.back() += static_cast<char>(std::tolower(letter));
    }
    last = letter;
  }
  return words;
}

SetName read_set_name(const std::string& name) {
  static const std::array<std::vector<std::string>, 3> set_words{
      {{"train", "training", "trn"},
       {"val", "valid", "validation", "validate"},
       {"test", "testing", "tst"}}};
  static const std::vector<std::string> fillers{"dataset", "set",  "data",
                                                "images",  "imgs", "split"};
  std::vector<std::size_t> sets;
  bool has_other_words = false;
  for (std::string word : name_words(name)) {
    for (const std::string& filler : fillers) {
      word.resize(word.size() - (word.ends_with(filler) ? filler.size() : 0));
    }
    const auto words = std::ranges::find_if(
        set_words, [&](const auto& names) { return std::ranges::count(names, word) > 0; });
    if (words != set_words.end()) {
      sets.push_back(words - set_words.begin());
    } else {
      has_other_words = has_other_words || !word.empty();
    }
  }
  if (sets.size() != 1) {
    return {};
  }
  const bool is_exact = std::ranges::count(set_words.at(sets[0]), folded(name)) > 0;
  return {sets[0],
          is_exact ? SetName::exact : (has_other_words ? SetName::among_words : SetName::plain)};
}

/// The folders with the surest names for a set. "train" may also be a class, beside "bus" and
/// "car", so only those count that hold folders.
std::vector<std::string> folders_for(std::size_t set, const PictureList& root,
                                     SetName::Sureness least) {
  std::vector<std::string> found;
  for (const std::string& folder : root.folders()) {
    const SetName name = read_set_name(folder);
    if (name.set == set && name.sureness >= least && !root.below(folder).folders().empty()) {
      found.resize(name.sureness > least ? 0 : found.size());
      found.push_back(folder);
      least = name.sureness;
    }
  }
  return found;
}

/// The name of the training set's folder, or nothing if the folders are classes.
std::string training_folder(const PictureList& root, const std::string& noun) {
  std::string train;
  bool has_held_out = false;
  std::size_t plain_names = 0;
  std::size_t set_names = 0;
  const std::vector<std::string> folders = root.folders();
  for (const std::string& folder : folders) {
    if (const SetName name = read_set_name(folder); name.sureness != SetName::none) {
      train = name.set == 0 ? folder : train;
      has_held_out = has_held_out || name.set > 0;
      plain_names += name.sureness >= SetName::plain ? 1 : 0;
      ++set_names;
    }
  }
  const auto found = folders_for(0, root, has_held_out ? SetName::among_words : SetName::plain);
  if (found.size() > 1) {
    throw file_error(root.folder, 0, "the training set could be any of " + some_of(found),
                     "give one of them as the path, and the test set as test_path");
  }
  if (!found.empty()) {
    return found[0];
  }
  if (!train.empty() && has_held_out && (set_names == folders.size() || plain_names > 1)) {
    throw file_error(root.folder / train, 0, "this training set has no folders of classes",
                     "put its " + noun + "s in a folder for each class");
  }
  if (const auto tests = folders_for(2, root, SetName::plain); !tests.empty()) {
    throw file_error(
        root.folder / tests[0], 0,
        "this looks like a test set, but no folder beside it is named train",
        "give the training set as the path and this as test_path, or rename it if it is a class");
  }
  return "";
}

/// A set that has a path of its own may lie within the training set's, and is no part of that.
void leave_out_folder(const std::string& path, PictureList& root) {
  std::error_code unreadable;
  const std::string start = std::filesystem::relative(path, root.folder, unreadable).string() + '/';
  const auto is_inside = [&](const std::string& file) { return file.starts_with(start); };
  if (!std::ranges::all_of(root.files, is_inside)) {
    std::erase_if(root.files, is_inside);
  }
}

}  // namespace

std::array<PictureList, 3> find_picture_sets(const std::array<std::string, 3>& paths,
                                             std::vector<std::string>& notes) {
  const auto list = [&notes](const auto& folder) { return list_pictures(folder, notes); };
  return find_class_sets(paths, list, "image", notes);
}

std::array<PictureList, 3> find_class_sets(
    const std::array<std::string, 3>& paths,
    const std::function<PictureList(const std::filesystem::path&)>& list, const std::string& noun,
    std::vector<std::string>& notes) {
  PictureList root = list(paths[0]);
  for (const std::string& path : {paths[1], paths[2]}) {
    if (!path.empty()) {
      leave_out_folder(path, root);
    }
  }
  root = root.unwrapped();
  std::array<std::string, 3> used{training_folder(root, noun)};
  const bool has_sets = !used[0].empty();
  std::array<PictureList, 3> sets{has_sets ? root.below(used[0]).unwrapped() : root};
  std::vector<std::string> classes = sets[0].folders();
  std::ranges::transform(classes, classes.begin(), canonical_text);
  for (std::size_t set = 1; set < sets.size(); ++set) {
    if (!paths.at(set).empty()) {
      sets.at(set) = list(paths.at(set)).unwrapped(classes);
    } else if (const auto found = folders_for(set, root, SetName::among_words);
               has_sets && found.size() == 1) {
      const PictureList pictures = root.below(found[0]).unwrapped(classes);
      // Pictures without labels often lie in one folder, as in test/test or val/images.
      const std::vector<std::string> folders = pictures.folders();
      if (folders.size() > 1 || std::ranges::count(classes, canonical_text(folders[0])) > 0) {
        sets.at(set) = pictures;
        used.at(set) = found[0];
      }
    }
  }
  if (!has_sets) {
    return sets;
  }
  for (const std::string& folder : root.folders()) {
    if (std::ranges::count(used, folder) == 0) {
      notes.push_back(fmt::format(
          "the folder {} is not used, with its {}; validation_path or test_path can name a set "
          "that has a folder for each class",
          in_quotes(folder), counted(std::ssize(root.below(folder).files), noun)));
    }
  }
  std::erase_if(root.files, [](const auto& file) { return file.find('/') != std::string::npos; });
  if (!root.files.empty()) {
    notes.push_back(fmt::format("skipped {} in no set's folder: {}",
                                counted(std::ssize(root.files), noun), some_of(root.files, 3)));
  }
  return sets;
}

void list_sets_as_read(const std::array<PictureList, 3>& sets,
                       const std::array<std::string, 3>& paths, RawData& data) {
  for (std::size_t set = 0; set < sets.size(); ++set) {
    FileList list{paths.at(set).empty() ? paths[0] : paths.at(set)};
    const std::filesystem::path below = sets.at(set).folder.lexically_relative(list.folder);
    for (const std::string& file : sets.at(set).files) {
      list.names.push_back((below / file).lexically_normal());
    }
    list_as_read(data, std::move(list));
  }
}

}  // namespace netkiln
