#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <netkiln/labelled_texts.hpp>

#include "formats/dictionary.hpp"
#include "formats/file_kind.hpp"
#include "formats/pictures/sets.hpp"
#include "formats/spelling.hpp"
#include "formats/step_rows.hpp"
#include "formats/table/text_reader.hpp"
#include "formats/text/label_lists.hpp"
#include "formats/text/prose.hpp"
#include "support/files.hpp"

namespace netkiln {
namespace {

class LabelledTexts {
 public:
  LabelledTexts(std::string source, const DataRequest& request)
      : source_(std::move(source)), is_verbatim_(is_verbatim(request.reading_of("text"))) {}

  /// An empty label is a missing one.
  void add(std::string_view text, const std::string& label) {
    const std::string plain = prose_bytes(trimmed(text), is_verbatim_);
    texts_.make_room(plain.size(), source_);
    texts_.add_row(plain);
    targets_.push_back(label.empty() ? NAN
                                     : static_cast<float>(labels_.add(canonical_text(label))));
  }

  RawRows rows(const TokenOptions& options, const DataRequest& request) && {
    if (targets_.empty()) {
      throw file_error(source_, 0, "there is no text", "give a file that has some");
    }
    RawRows rows{texts_.rows(),
                 {{.name = "text",
                   .kind = Column::Kind::prose,
                   .field = "text",
                   .shape = {options.chosen_context()},
                   .tokens = options.chosen_tokens()}},
                 source_,
                 {"text", "label"}};
    std::move(texts_).move_into(rows.columns[0]);
    if (request.needs_targets) {
      rows.columns.push_back({.name = "label",
                              .kind = Column::Kind::text,
                              .texts = labels_.texts(),
                              .role = Column::Role::target,
                              .cells = Cells::of(std::move(targets_))});
    }
    return rows;
  }

 private:
  std::string source_;
  bool is_verbatim_;
  StepRows<std::uint8_t> texts_;
  Dictionary labels_;
  LongArray<float> targets_;
};

/// New rows are UTF-8 if they can be, whatever the training rows were.
std::string encoding_for(const std::string& file, const LabelledTextOptions& options,
                         const DataRequest& request) {
  const bool is_told =
      request.new_rows == nullptr || std::ranges::count(request.new_rows->given, "encoding") > 0;
  return is_told || options.encoding.empty() || !is_utf8_file(file) ? options.encoding : "";
}

bool starts_like_text(const std::string& start, const std::string& encoding) {
  const FileFormat* format = format_of(start);
  return start.find('\0') != std::string::npos
             ? folded(encoding).starts_with("utf")
             : format == nullptr || format->name == "HTML" || format->name == "XML";
}

PictureList list_texts(const std::filesystem::path& folder, const std::string& encoding,
                       std::vector<std::string>& notes) {
  PictureList texts{folder};
  std::vector<std::string> others;
  for (const std::filesystem::path& file : visible_files(folder)) {
    const bool is_text =
        file.extension() == ".txt" || starts_like_text(file_start(folder / file), encoding);
    (is_text ? texts.files : others).push_back(file);
  }
  if (texts.files.empty()) {
    throw file_error(folder, 0, "there is no text file below this folder",
                     "put the texts in a folder for each class, such as praise/1.txt");
  }
  if (!others.empty()) {
    notes.push_back("skipped files that are not text: " + some_of(others, 3));
  }
  return texts;
}

/// Each text has its file as its id.
RawRows read_text_files(const PictureList& list, const LabelledTextOptions& options,
                        const DataRequest& request, std::vector<std::string>& notes) {
  LabelledTexts texts(list.folder, request);
  Column id{.name = "file", .kind = Column::Kind::text, .role = Column::Role::id};
  LongArray<double> positions;
  std::vector<std::string> loose;
  for (const std::string& name : list.files) {
    const std::size_t slash = name.find('/');
    if (slash == std::string::npos && request.needs_targets) {
      loose.push_back(name);
      continue;
    }
    const std::string file = list.folder / name;
    std::string text;
    for_each_line(file, encoding_for(file, options, request),
                  [&text](Index, std::string_view line) {
                    text.append(line).push_back('\n');
                    return true;
                  });
    texts.add(text, name.substr(0, slash));
    positions.push_back(static_cast<double>(id.texts.size()));
    id.texts.push_back(name);
  }
  if (id.texts.empty()) {
    throw file_error(list.folder, 0, "no text is in a class's folder",
                     "put the texts in a folder for each class, such as praise/1.txt");
  }
  if (!loose.empty()) {
    notes.push_back("skipped files in no class's folder: " + some_of(loose, 3));
  }
  RawRows rows = std::move(texts).rows(options, request);
  id.cells = Cells::of(std::move(positions));
  rows.columns.push_back(std::move(id));
  return rows;
}

RawRows read_fasttext_file(const std::string& path, const LabelledTextOptions& options,
                           const DataRequest& request) {
  LabelledTexts texts(path, request);
  for_each_line(path, encoding_for(path, options, request), [&](Index, std::string_view line) {
    std::string text;
    std::vector<std::string> labels;
    for (std::string_view rest = line; !(rest = trimmed(rest)).empty();) {
      const std::string_view word = rest.substr(0, rest.find_first_of(" \t"));
      if (word.starts_with(fasttext_prefix)) {
        labels.emplace_back(word.substr(fasttext_prefix.size()));
      } else {
        text.append(word).push_back(' ');
      }
      rest.remove_prefix(word.size());
    }
    if (!trimmed(line).empty() || !request.needs_targets) {
      texts.add(text, ListSpelling{"|"}.join(labels));
    }
    return true;
  });
  return std::move(texts).rows(options, request);
}

}  // namespace

bool holds_folders_of_texts(const std::string& path) {
  constexpr Index most_looked_at = 200;
  const std::vector<std::filesystem::path> files = visible_files(path);
  Index texts = 0;
  Index others = 0;
  for (std::size_t i = 0; i < files.size(); i += files.size() / most_looked_at + 1) {
    if (files[i].has_parent_path()) {
      ++(starts_like_text(file_start(path / files[i]), "") ? texts : others);
    }
  }
  return texts > 4 * others && std::ranges::none_of(files, is_named_as_picture);
}

RawData read_text_folders(const LabelledTextOptions& options, const DataRequest& request) {
  RawData data;
  const auto list = [&](const std::filesystem::path& folder) {
    return list_texts(folder, options.encoding, data.notes);
  };
  if (request.new_rows != nullptr) {
    const std::filesystem::path place = options.path.text;
    std::error_code unreadable;
    PictureList files = std::filesystem::is_directory(place, unreadable)
                            ? list(place)
                            : PictureList{place.parent_path(), {place.filename()}};
    if (request.needs_targets) {
      files = files.unwrapped(request.new_rows->like.find(Column::Role::target)->texts);
    }
    data.train = read_text_files(files, options, request, data.notes);
    return data;
  }
  const std::array paths{options.path.text, options.validation_path.text, options.test_path.text};
  auto lists = find_class_sets(paths, list, "text", data.notes);
  const std::array sets{&data.train, &data.validation, &data.test};
  for (std::size_t i = 0; i < sets.size(); ++i) {
    if (!lists[i].files.empty() && !request.only_lists_files) {
      *sets[i] = read_text_files(lists[i], options, request, data.notes);
    }
    if (request.needs_targets) {
      std::erase_if(lists[i].files,
                    [](const std::string& name) { return name.find('/') == std::string::npos; });
    }
  }
  list_sets_as_read(lists, paths, data);
  return data;
}

RawData read_fasttext(const LabelledTextOptions& options, const DataRequest& request) {
  RawData data;
  for (const auto& [rows, path] : {std::pair{&data.train, &options.path},
                                   {&data.validation, &options.validation_path},
                                   {&data.test, &options.test_path}}) {
    if (!path->empty()) {
      *rows = read_fasttext_file(path->text, options, request);
    }
  }
  return data;
}

}  // namespace netkiln
