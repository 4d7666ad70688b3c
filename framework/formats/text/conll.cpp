#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <netkiln/formats.hpp>
#include <netkiln/words.hpp>
#include <optional>

#include "formats/dictionary.hpp"
#include "formats/numbers.hpp"
#include "formats/spelling.hpp"
#include "formats/step_rows.hpp"
#include "formats/table/text_reader.hpp"
#include "formats/text/given_text.hpp"
#include "formats/text/prose.hpp"

namespace netkiln {
namespace {

constexpr std::array<std::string_view, 10> conllu_columns{
    "id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc"};
constexpr Index lines_surveyed = 1000;

/// What the first lines show of a file.
struct ConllLayout {
  bool has_tabs = false;
  Index width = 0;
  /// The first column counts each sentence's tokens, as in CoNLL-U.
  bool is_numbered = false;
  bool is_regular = true;
  /// In lower case. Empty if the columns have none.
  std::vector<std::string> names;

  std::vector<std::string_view> cells_of(std::string_view line) const {
    std::vector<std::string_view> cells;
    for (line = trimmed(line); !line.empty();) {
      const std::size_t end = std::min(line.find_first_of(has_tabs ? "\t" : " \t"), line.size());
      cells.push_back(trimmed(line.substr(0, end)));
      line.remove_prefix(std::min(end + 1, line.size()));
      line = has_tabs && is_numbered ? line : trimmed(line);
    }
    return cells;
  }
};

ConllLayout survey_conll(const std::string& path, const std::string& encoding,
                         const std::vector<std::string>& given_names) {
  ConllLayout layout;
  std::vector<std::string_view> names(given_names.begin(), given_names.end());
  std::string declared;
  Index counted_lines = 0;
  Index numbered_lines = 0;
  for_each_line(path, encoding, [&](Index /*line*/, std::string_view text) {
    text = trimmed(text);
    if (names.empty() && text.starts_with('#') &&
        trimmed(text.substr(1)).starts_with("global.columns")) {
      declared = text.substr(text.find('=') + 1);
      names = ConllLayout().cells_of(declared);
    }
    if (text.empty() || text.starts_with('#') || text.starts_with("-DOCSTART-")) {
      return true;
    }
    layout.has_tabs = counted_lines == 0 ? text.find('\t') != std::string::npos : layout.has_tabs;
    const std::vector<std::string_view> cells = layout.cells_of(text);
    layout.width = counted_lines++ == 0 ? std::ssize(cells) : layout.width;
    layout.is_regular = layout.is_regular && std::ssize(cells) == layout.width;
    numbered_lines += cells[0].find_first_not_of("0123456789-.") == std::string::npos ? 1 : 0;
    return counted_lines < lines_surveyed;
  });
  layout.is_numbered = layout.width >= 3 && 10 * numbered_lines > 9 * counted_lines;
  if (names.empty() && layout.is_numbered) {
    names.assign(conllu_columns.begin(), conllu_columns.end());
  }
  std::ranges::transform(names, std::back_inserter(layout.names), folded);
  return layout;
}

Index conll_column(const std::string& option, const std::string& given, const ConllLayout& layout,
                   const std::string& path) {
  const auto name = std::ranges::find(layout.names, folded(given));
  double number =
      given == "last" ? static_cast<double>(layout.width) : plain_number(given).value_or(0);
  if (name != layout.names.end()) {
    number = static_cast<double>(name - layout.names.begin() + 1);
  }
  if (number < 1 || number > static_cast<double>(layout.width) || number != std::floor(number)) {
    throw InputError::in_option(option, fmt::format("{} has no column {}", path, in_quotes(given)),
                                fmt::format("give a number from 1 to {}, or last", layout.width));
  }
  return static_cast<Index>(number) - 1;
}

/// Gathers sentences. One that is longer than the context goes on in the next row.
class Sentences {
 public:
  Sentences(const std::string& path, Index context, const Reading& reading)
      : path_(path), context_(context), is_verbatim_(is_verbatim(reading)) {}

  bool is_at_start() const { return length_ == 0; }

  /// An empty tag is a missing one.
  void add(std::string_view token, std::string_view tag) {
    if (length_ > 0 && length_ % context_ == 0) {
      divided_ += length_ == context_ ? 1 : 0;
      end_row();
    }
    const std::string word = prose_bytes(token, is_verbatim_) + '\n';
    words_.make_room(word.size(), path_);
    words_.values.insert(words_.values.end(), word.begin(), word.end());
    tags_.values.push_back(tag.empty() ? NAN
                                       : static_cast<float>(labels_.add(canonical_text(tag))));
    ++length_;
  }

  void end_sentence() {
    if (std::exchange(length_, 0) > 0) {
      end_row();
      ++count_;
    }
  }

  RawRows rows(bool with_tags, bool with_numbers, std::vector<std::string>& notes) && {
    end_sentence();
    if (count_ == 0) {
      throw file_error(path_, 0, "there are no tokens", "write a token and its tag on each line");
    }
    if (divided_ > 0) {
      notes.push_back(fmt::format("{} of {} had more than {}, and went on in another row",
                                  counted(divided_, "sentence"), path_,
                                  counted(context_, "token")));
    }
    RawRows rows{words_.rows(),
                 {{.name = "token",
                   .kind = Column::Kind::prose,
                   .shape = {context_},
                   .tokens = {.is_cut = true}}},
                 path_};
    std::move(words_).move_into(rows.columns[0]);
    if (with_tags) {
      std::move(tags_).move_into(rows.columns.emplace_back(Column{.name = "tag",
                                                                  .kind = Column::Kind::text,
                                                                  .texts = labels_.texts(),
                                                                  .role = Column::Role::target,
                                                                  .shape = {context_}}));
    }
    if (with_numbers) {
      rows.columns.push_back(
          {.name = "sentence", .role = Column::Role::id, .cells = Cells::of(std::move(numbers_))});
    }
    return rows;
  }

 private:
  void end_row() {
    words_.end_row();
    tags_.end_row();
    numbers_.push_back(static_cast<double>(count_ + 1));
  }

  const std::string& path_;
  Index context_;
  bool is_verbatim_;
  StepRows<std::uint8_t> words_;
  StepRows<float> tags_;
  LongArray<double> numbers_;
  Dictionary labels_;
  Index length_ = 0;
  Index count_ = 0;
  Index divided_ = 0;
};

/// What the lines that do not start with # have in one column.
struct TagSurvey {
  Dictionary tags;
  /// Of the sentences that have any tag but `_`.
  Index tokens = 0;
  Index underscores = 0;

  TagSurvey(const std::string& path, const std::string& encoding, const ConllLayout& layout,
            Index column) {
    Index length = 0;
    Index blanks = 0;
    const auto end_sentence = [&] {
      tokens += blanks < length ? length : 0;
      underscores += blanks < length ? blanks : 0;
      length = blanks = 0;
    };
    for_each_line(path, encoding, [&](Index /*line*/, std::string_view text) {
      const std::vector<std::string_view> cells = layout.cells_of(text);
      if (cells.empty()) {
        end_sentence();
      } else if (std::ssize(cells) == layout.width && !cells[0].starts_with('#')) {
        tags.add(cells[column]);
        ++length;
        blanks += cells[column] == "_" ? 1 : 0;
      }
      return true;
    });
    end_sentence();
  }

  /// Also a tag that no other token has, if it is spelled as `#`, `SYM` or `B-product` are.
  bool knows(std::string_view cell) const {
    const auto is_sign_or_capital = [](unsigned char c) {
      return c != '=' && (std::ispunct(c) != 0 || std::isupper(c) != 0);
    };
    return tags.find(cell) >= 0 || cell.starts_with('#') || cell.starts_with("B-") ||
           cell.starts_with("S-") || std::ranges::all_of(cell, is_sign_or_capital);
  }
};

/// CoNLL-U leaves a column that every word has open with `_`, and writes it for no features too.
/// Elsewhere, tags are missing here and there, and not for many of a sentence's tokens.
bool is_underscore_a_tag(const std::string& path, const std::string& encoding,
                         const ConllLayout& layout, Index tag) {
  const std::string name = std::ssize(layout.names) == layout.width ? layout.names[tag] : "";
  if (name == "feats" || name == "misc") {
    return true;
  }
  if (std::ranges::count(conllu_columns, name) > 0) {
    return false;
  }
  const TagSurvey survey(path, encoding, layout, tag);
  return 4 * survey.underscores > survey.tokens;
}

/// `tag` is -1 if the tags are not wanted.
void read_conll_lines(const std::string& path, const ConllOptions& options,
                      const ConllLayout& layout, Index token, Index tag, Sentences& sentences) {
  const Index telling = tag >= 0 ? tag : layout.width - 1;
  std::optional<TagSurvey> survey;
  // Where lines are not numbered, # may well be a token.
  const auto is_token = [&](std::string_view text, const std::vector<std::string_view>& cells) {
    if (std::ssize(cells) != layout.width || text.find(" = ") != text.npos) {
      return false;
    }
    if (!options.hash_lines.empty()) {
      return options.hash_lines == "tokens";
    }
    if (!survey) {
      survey.emplace(path, options.encoding, layout, telling);
    }
    return !cells[0].starts_with("# ") && survey->knows(cells[telling]);
  };
  for_each_line(path, options.encoding, [&](Index line, std::string_view text) {
    const std::vector<std::string_view> cells = layout.cells_of(text);
    if (cells.empty() || cells[0] == "-DOCSTART-") {
      sentences.end_sentence();
      return true;
    }
    if (cells[0].starts_with('#') &&
        (layout.is_numbered || (sentences.is_at_start() && !is_token(text, cells)))) {
      return true;
    }
    if (std::ssize(cells) != layout.width || cells[token].empty()) {
      throw file_error(path, line,
                       std::ssize(cells) == layout.width
                           ? "this line's token is empty"
                           : fmt::format("this line has {}, but the first token's has {}",
                                         counted(std::ssize(cells), "column"), layout.width),
                       "give each token a line with the same columns, and end each sentence with "
                       "an empty line");
    }
    // A range such as 3-4 repeats the words below it, and a node such as 8.1 is not in the text.
    if (layout.is_numbered && cells[0].find_first_of("-.") != std::string_view::npos) {
      return true;
    }
    if (layout.is_numbered && cells[0] == "1") {
      sentences.end_sentence();
    }
    const bool is_missing = tag < 0 || (cells[tag] == "_" && options.underscore != "tag");
    sentences.add(cells[token], is_missing ? "" : cells[tag]);
    return true;
  });
}

void add_running_sentence(std::string_view text, Sentences& sentences) {
  for (std::string_view word; !(word = take_word(text)).empty();) {
    sentences.add(word, "");
  }
  sentences.end_sentence();
}

void read_running_text(const std::string& path, const std::string& encoding, Sentences& sentences) {
  for_each_line(path, encoding, [&](Index /*line*/, std::string_view text) {
    add_running_sentence(text, sentences);
    return true;
  });
}

/// `like` is the training file's. Its choice of columns holds only for a file with as many.
RawRows read_conll_file(const std::string& path, ConllOptions options, const NewRows* like,
                        const DataRequest& request, RawData& data) {
  const bool is_new = like != nullptr && like == request.new_rows;
  const auto is_given = [like](const char* option) {
    return like == nullptr || std::ranges::count(like->given, option) > 0;
  };
  options.encoding = is_new && !is_given("encoding") ? "" : options.encoding;
  const ConllLayout layout = survey_conll(path, options.encoding, options.columns);
  const auto named_or = [&](const char* name, const char* otherwise) {
    return std::ssize(layout.names) == layout.width && std::ranges::count(layout.names, name) > 0 &&
                   (layout.is_numbered || options.columns.size() != conllu_columns.size())
               ? name
               : otherwise;
  };
  const bool is_alike = like == nullptr || std::ssize(like->like.file_columns) == layout.width;
  const bool with_tags = like == nullptr || like->with_targets;
  const auto column = [&](const char* option, const std::string& given, const char* usual) {
    return conll_column(option, !given.empty() && (is_alike || is_given(option)) ? given : usual,
                        layout, path);
  };
  Sentences sentences(path, options.context, request.reading_of(Column().field));
  if (!with_tags && !layout.has_tabs && !is_given("token") &&
      !(layout.is_regular && (is_alike || layout.width == 1))) {
    data.notes.push_back("read " + path + " as running text, with a sentence on each line");
    read_running_text(path, options.encoding, sentences);
  } else if (layout.width > 0) {
    const Index token =
        column("token", options.token, named_or("form", layout.is_numbered ? "2" : "1"));
    const Index tag = with_tags ? column("tag", options.tag, named_or("upos", "last")) : -1;
    if (tag == token) {
      throw file_error(
          path, 0, fmt::format("column {} would be both token and tag", tag + 1),
          "put a tab or a space before each tag, or set dataset.token and dataset.tag");
    }
    if (with_tags && options.underscore.empty()) {
      const Column* trained = like != nullptr ? like->like.find(Column::Role::target) : nullptr;
      const bool is_tag = trained != nullptr
                              ? std::ranges::count(trained->texts, "_") > 0
                              : is_underscore_a_tag(path, options.encoding, layout, tag);
      options.underscore = is_tag ? "tag" : "missing";
    }
    read_conll_lines(path, options, layout, token, tag, sentences);
    if (like == nullptr) {
      data.found = {{"token", Value::of_integer(token + 1)},
                    {"tag", Value::of_integer(tag + 1),
                     fmt::format("column {} is the one to learn", tag + 1)}};
    }
  }
  RawRows rows = std::move(sentences).rows(with_tags, is_new, data.notes);
  for (Index i = 1; i <= layout.width; ++i) {
    rows.file_columns.push_back(fmt::format("column_{}", i));
  }
  return rows;
}

}  // namespace

RawRows sentences_of_lines(std::span<const std::string_view> lines, const Column& like,
                           const std::string& source) {
  Sentences sentences(source, like.shape[0], like.reading);
  for (const std::string_view line : lines) {
    add_running_sentence(line, sentences);
  }
  std::vector<std::string> notes;
  return std::move(sentences).rows(false, true, notes);
}

RawData read_conll(const std::string& path, const std::string& validation_path,
                   const std::string& test_path, const ConllOptions& options,
                   const DataRequest& request) {
  RawData data;
  data.train = read_conll_file(path, options, request.new_rows, request, data);
  const NewRows like{data.train, true};
  if (!validation_path.empty()) {
    data.validation = read_conll_file(validation_path, options, &like, request, data);
  }
  if (!test_path.empty()) {
    data.test = read_conll_file(test_path, options, &like, request, data);
  }
  return data;
}

}  // namespace netkiln
