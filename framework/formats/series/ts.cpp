#include <fmt/format.h>

#include <algorithm>
#include <netkiln/formats.hpp>

#include "formats/dictionary.hpp"
#include "formats/numbers.hpp"
#include "formats/spelling.hpp"
#include "formats/step_rows.hpp"
#include "formats/table/text_reader.hpp"

namespace netkiln {
namespace {

std::vector<std::string_view> parts_of(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> parts;
  for (std::size_t end = 0; end != std::string_view::npos; text.remove_prefix(end + 1)) {
    end = text.find_first_of(separators);
    parts.push_back(trimmed(text.substr(0, end)));
  }
  return parts;
}

/// A header of lines that start with @, and then a line for each case: its channels and last its
/// target, with colons between them.
class TsReader {
 public:
  explicit TsReader(const std::string& path) : path_(path) {
    // Only comments and labels can be other than ASCII, and the archives have them in both.
    for_each_line(path, is_utf8_file(path) ? "" : "latin1",
                  [this](Index line, std::string_view text) {
                    line_ = line;
                    text = trimmed(text);
                    if (!text.empty() && text[0] != '#' && text[0] != '%') {
                      has_begun_ ? read_case(text) : read_heading(text);
                    }
                    return true;
                  });
    if (steps_.rows() == 0) {
      throw file_error(path, 0, "there are no cases below a line '@data'", "save the whole file");
    }
  }

  Index longest() const { return longest_; }
  /// Whether the header allows other lengths, or a case has another.
  bool differs_from(Index length) const {
    return is_uneven_ || shortest_ != length || longest_ != length;
  }

  RawRows rows(Index length, bool is_uneven) && {
    Column series{
        .name = "series", .kind = Column::Kind::sequence, .shape = {length, steps_.width}};
    if (is_uneven) {
      series.reading["uneven"] = {1};
    }
    RawRows rows{steps_.rows(), {series}, path_};
    std::move(steps_).move_into(rows.columns[0]);
    if (has_classes_ || has_numbers_) {
      rows.columns.push_back({.kind = has_classes_ ? Column::Kind::text : Column::Kind::number,
                              .texts = labels_.texts(),
                              .role = Column::Role::target,
                              .cells = Cells::of(std::move(targets_))});
    }
    return rows;
  }

 private:
  InputError refuse(std::string message, std::string hint) const {
    return file_error(path_, line_, std::move(message), std::move(hint));
  }

  void read_heading(std::string_view text) {
    if (text[0] != '@') {
      throw refuse("this line is above '@data', and is neither a heading nor a comment",
                   "start a comment with #, and put a line '@data' above the cases");
    }
    std::vector<std::string_view> words = parts_of(text, " \t");
    std::erase(words, "");
    const std::string key = folded(words[0]);
    const std::string value = words.size() > 1 ? folded(words[1]) : "";
    if (key == "@timestamps" && value == "true") {
      throw refuse("values with time stamps are not read",
                   "save the values alone, at even steps, with ? where one is missing");
    }
    if (key == "@classlabel" && value == "true") {
      has_classes_ = true;
      std::transform(words.begin() + 2, words.end(), std::back_inserter(listed_), folded);
    }
    has_numbers_ = has_numbers_ || (key == "@targetlabel" && value == "true");
    is_uneven_ = is_uneven_ || (key == "@equallength" && value == "false");
    is_even_ = is_even_ || (key == "@equallength" && value == "true");
    has_begun_ = key == "@data";
  }

  double number(std::string_view cell) const {
    const std::optional<double> value = plain_number(cell);
    if (!value && cell != "?" && folded(cell) != "nan") {
      throw refuse(in_quotes(cell) + " is not a number",
                   "put commas between values and colons between channels, and write ? for a "
                   "missing value");
    }
    return value.value_or(NAN);
  }

  double target(std::string_view cell) {
    if (!has_classes_ || cell == "?") {
      return number(cell);
    }
    const std::string label = folded(cell);
    std::vector<std::string_view> words = parts_of(label, " \t");
    std::erase(words, "");
    if (words.empty() ||
        (!listed_.empty() && std::search(listed_.begin(), listed_.end(), words.begin(),
                                         words.end()) == listed_.end())) {
      throw refuse(in_quotes(cell) + " is not among the labels of '@classLabel'",
                   "end the line with a colon and one of " + some_of(listed_));
    }
    return static_cast<double>(labels_.add(canonical_text(cell)));
  }

  void read_case(std::string_view text) {
    std::vector<std::string_view> channels = parts_of(text, ":");
    if ((has_classes_ || has_numbers_) && channels.size() < 2) {
      throw refuse("this case has no target after a colon", "add it; the file may be cut short");
    }
    if (has_classes_ || has_numbers_) {
      targets_.push_back(target(channels.back()));
      channels.pop_back();
    } else if (channels.size() > 1 && channels.back().empty()) {
      // aeon writes the colon even if no target follows it.
      channels.pop_back();
    }
    const Index width = std::ssize(channels);
    if (steps_.rows() > 0 && width != steps_.width) {
      throw refuse(fmt::format("this case has {}, but the first has {}", counted(width, "channel"),
                               steps_.width),
                   "give every case the same channels; the file may be cut short");
    }
    steps_.width = width;
    const Index length = std::ranges::count(channels[0], ',') + 1;
    if (std::ranges::any_of(channels, [length](std::string_view channel) {
          return std::ranges::count(channel, ',') + 1 != length;
        })) {
      throw refuse("the channels of this case differ in length", "write ? for a missing value");
    }
    std::vector<float> values(length * width);
    for (Index channel = 0; channel < width; ++channel) {
      const std::vector<std::string_view> cells = parts_of(channels[channel], ",");
      for (Index step = 0; step < std::ssize(cells); ++step) {
        values[step * width + channel] = static_cast<float>(number(cells[step]));
      }
    }
    add_case(values);
  }

  void add_case(std::vector<float>& values) {
    const Index width = steps_.width;
    const Index written = std::ssize(values) / width;
    first_length_ = steps_.rows() == 0 ? written : first_length_;
    if (is_even_ && written != first_length_) {
      throw refuse(fmt::format("this case has {}, but the first has {}", counted(written, "step"),
                               first_length_),
                   "complete it, or write '@equalLength false'");
    }
    // The archives fill shorter cases up with missing values.
    while (std::ssize(values) > width &&
           std::all_of(values.end() - width, values.end(), [](float x) { return std::isnan(x); })) {
      values.resize(values.size() - width);
    }
    const Index length = std::ssize(values) / width;
    shortest_ = std::min(shortest_, length);
    longest_ = std::max(longest_, length);
    steps_.make_room(values.size(), path_);
    steps_.add_row(values);
  }

  std::string path_;
  Index line_ = 0;
  bool has_begun_ = false;
  bool has_classes_ = false;
  bool has_numbers_ = false;
  bool is_even_ = false;
  bool is_uneven_ = false;
  /// The words of the labels, which may have spaces in them as well as between them.
  std::vector<std::string> listed_;
  Dictionary labels_;
  StepRows<float> steps_;
  LongArray<double> targets_;
  Index first_length_ = 0;
  Index shortest_ = std::numeric_limits<Index>::max();
  Index longest_ = 0;
};

}  // namespace

RawData read_ts(const std::string& path, const std::string& test_path,
                std::optional<Index> context) {
  TsReader train(path);
  std::optional<TsReader> test;
  if (!test_path.empty()) {
    test.emplace(test_path);
  }
  const Index longest = std::max(train.longest(), test ? test->longest() : 0);
  const Index length = context.value_or(std::min(longest, longest_context));
  const bool is_uneven =
      length > longest || train.differs_from(longest) || (test && test->differs_from(longest));
  RawData data;
  data.train = std::move(train).rows(length, is_uneven);
  if (test) {
    data.test = std::move(*test).rows(length, is_uneven);
  }
  return data;
}

}  // namespace netkiln
