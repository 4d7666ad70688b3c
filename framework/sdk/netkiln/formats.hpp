#pragma once

#include <array>
#include <netkiln/dataset.hpp>
#include <netkiln/tokenizer.hpp>
#include <optional>
#include <string>
#include <vector>

// The file readers behind the built-in datasets. All of them throw InputError.

namespace netkiln {

struct ArrayRequest {
  DataRequest data = {};
  /// 64-bit inputs stay so, for a table whose columns are centred before they are rounded.
  bool keeps_digits = false;
};

/// The arrays of an NPZ file, without `_train`, `_val` and `_test`. By default x, and y if it is
/// there.
struct ArrayNames {
  std::vector<std::string> inputs;
  std::vector<std::string> targets;
};

/// One NPY or IDX file of inputs and one of targets, gzipped or not. `targets` may be empty.
RawRows read_arrays(const std::string& inputs, const std::string& targets);
/// The sets of an NPZ file. `test_path`, if not empty, is another such file with the test set.
RawData read_npz(const std::string& path, const std::string& test_path,
                 const ArrayNames& names = {}, const ArrayRequest& request = {});

/// The options that every dataset of arrays has.
struct ArrayOptions {
  float scale = 1;
  bool standardize = false;
  bool channels_first = false;

  template <class T>
  static void describe_arrays(Spec<T>& spec) {
    spec.option("scale", &T::scale, "Multiplies every input: 0.00392157 takes bytes to 0..1.")
        .above(0);
    spec.option("standardize", &T::standardize,
                "Treat rows of numbers as a table: standardize each column and a numeric target.");
    spec.option("channels_first", &T::channels_first,
                "The images are stored as channels × height × width, as PyTorch has them.");
  }

  RawData apply(RawData data) const;
  /// Applies the options to what `read` gives, also to new rows that come in pieces.
  RawData read_with(const DataRequest& request,
                    const std::function<RawData(const ArrayRequest&)>& read) const;
};

/// A dataset whose inputs and targets are in separate NPY or IDX files.
struct ArrayFiles : Dataset, ArrayOptions {
  Path inputs, targets, validation_inputs, validation_targets, test_inputs, test_targets;

  template <class T>
  static void describe_files(Spec<T>& spec) {
    spec.option("inputs", &T::inputs, "The inputs, with one row along the first axis.").required();
    spec.option("targets", &T::targets, "A label or numbers for each row.");
    spec.option("validation_inputs", &T::validation_inputs, "The inputs of a validation set.");
    spec.option("validation_targets", &T::validation_targets, "Its targets.");
    spec.option("test_inputs", &T::test_inputs, "The inputs of a test set.");
    spec.option("test_targets", &T::test_targets, "Its targets.");
    describe_arrays(spec);
  }

  void validate() const override;
  RawData read_files(const DataRequest& request) const;
  Data load(const DataRequest& request) const override { return read_files(request); }
};

/// Grey images published as MNIST's four IDX files, which are found or else downloaded.
struct PublishedImages : Dataset {
  /// The folder that holds the files, below each place that is searched.
  std::string name;
  /// SHA-256 of the decompressed train-images, train-labels, t10k-images and t10k-labels.
  std::array<std::string, 4> hashes;
  /// Where a system package puts them.
  std::string system_folder;
  std::vector<std::string> mirrors;

  template <class T>
  static void describe_mirrors(Spec<T>& spec) {
    spec.option("mirrors", &T::mirrors, "Addresses to download from, if the files are not found.");
  }

  void validate() const override;
  Data load(const DataRequest& request) const override;
};

struct ImageOptions {
  /// Each is taken from the training pictures if it is not set.
  std::optional<Pair> size;
  std::optional<Index> channels;
  /// The grey behind transparent pixels, and the deep samples that become black and white.
  std::optional<Index> background;
  std::vector<float> range;

  template <class T>
  static void describe_pictures(Spec<T>& spec) {
    spec.option("size", &T::size,
                "What images are resized to. By default their usual size, up to 64.")
        .at_least(1)
        .at_most(4096);
    spec.option("channels", &T::channels, "1 for grey or 3 for colour. By default as they are.")
        .at_least(1)
        .at_most(3);
    spec.option("background", &T::background,
                "The grey behind transparent pixels. By default white, unless that hides images.")
        .at_least(0)
        .at_most(255);
    spec.option("range", &T::range,
                "The black and the white of 16-bit and float images. By default what they use.");
  }

  void validate_pictures() const;
};

/// PNG, JPEG, TIFF, BMP and WebP files in a folder for each class. The last two paths may be empty.
RawData read_image_folders(const std::string& path, const std::string& validation_path,
                           const std::string& test_path, const ImageOptions& options,
                           const DataRequest& request = {});

/// Whether a file that starts with these bytes is in one of those formats.
bool starts_like_picture(std::string_view bytes);

inline constexpr std::string_view encoding_help =
    "Such as windows-1252 or utf-16. By default UTF-8.";
inline constexpr Index longest_context = 65'536;

/// The options of a dataset that has prose.
struct TokenOptions {
  Choice<Tokenizer> tokens{"words"};
  std::optional<Index> context = {};

  template <class T>
  static void describe_tokens(Spec<T>& spec, std::string_view context_help) {
    spec.option("tokens", &T::tokens,
                "What a text is cut into. `{bpe: 4000}` is short for `{type: bpe, size: 4000}`, "
                "and so for `words` and `ngrams`. A pretrained model brings its own.");
    spec.option("context", &T::context, context_help).at_least(1).at_most(longest_context);
  }

  Tokens chosen_tokens() const { return {tokens}; }
  Index chosen_context() const { return context.value_or(256); }
};

/// How a table is spelled. What is not set is found from the file.
struct TableFormat {
  std::optional<bool> header;
  std::string separator;
  std::string decimal;
  std::string dates;
  std::string encoding;
  /// Of a workbook: a name, or a number from 1.
  std::string sheet;
  /// How many rows name the columns.
  std::optional<Index> header_rows;
  /// Lines such as `2`, `5-7` and `300-`, and after `not ` those that are data.
  std::vector<std::string> skip_rows;
};

/// How one column is spelled. What is not set is as in the whole table.
struct ColumnOptions {
  std::string kind;
  std::string unit;
  std::string decimal;
  std::string dates;
  std::vector<std::string> missing;

  static void describe(Spec<ColumnOptions>& spec);
};

/// A column is given by its name, its number from 1, or `last`.
struct TableOptions : TableFormat, TokenOptions, ImageOptions {
  std::vector<std::string> target;
  std::vector<std::string> features;
  std::vector<std::string> ignore;
  std::vector<std::string> categorical;
  std::vector<std::string> numeric;
  std::string id;
  /// The column of the rows' weights.
  std::string weight;
  std::optional<int> first_year;
  /// More spellings of a missing value, and after `not ` those that are none.
  std::vector<std::string> missing;
  /// Other spellings of labels, each with the label that it means.
  Entries<std::string> labels;
  /// Columns of prose, each an input of its name.
  std::vector<std::string> text;
  /// The same for categories that become indices, and for the names of picture files.
  std::vector<std::string> embed;
  std::vector<std::string> images;
  /// Where those names start from. By default it is looked for beside the table.
  Path image_folder;
  /// Set for a series, which needs no column beside its targets: the columns of its time, if given.
  std::optional<std::vector<std::string>> time;
  /// The columns that name a series.
  std::vector<std::string> series_ids;
  /// By their names.
  Entries<ColumnOptions> columns;

  /// The options that say how cells are spelled.
  template <class T>
  static void describe_spelling(Spec<T>& spec) {
    spec.option("header", &T::header, "Whether a row names the columns. By default as found.");
    spec.option("header_rows", &T::header_rows,
                "How many rows make the header, as groups above names do. By default as found.")
        .at_least(1)
        .at_most(100);
    spec.option("skip_rows", &T::skip_rows,
                "Lines to skip beside those that are found, as in `[2, 5-7, 300-]`. `not 12` keeps "
                "one that would be skipped.");
    spec.option("separator", &T::separator,
                "One character, tab, or tabs or spaces for runs of them. By default as found.");
    spec.option("decimal", &T::decimal, "The decimal mark. By default as found.")
        .one_of({"point", "comma"});
    spec.option("dates", &T::dates, "How to read 01/02/2024. By default as found.")
        .one_of({"day_first", "month_first"});
    spec.option("first_year", &T::first_year,
                "The earliest year that two digits can stand for. By default as found.")
        .at_least(1000)
        .at_most(9000);
    spec.option("encoding", &T::encoding, encoding_help);
    spec.option("sheet", &T::sheet,
                "Of a workbook: a name, or a number from 1. By default the first with the table.");
    spec.option("missing", &T::missing,
                "Missing values beside NA, ? and the like. `not NA` takes one of those away.");
    spec.option("columns", &T::columns, "How single columns are read, by their names.");
  }
};

/// A text table or JSON records, gzipped or not, or a workbook. `test_path` may be empty.
RawData read_tables(const std::string& path, const std::string& test_path,
                    const TableOptions& options, const DataRequest& request);

struct SeriesOptions : TableOptions {
  Index window = 32;
  Index horizon = 1;
  std::optional<Index> season;
  std::optional<Index> rows;
  /// Each of these three is found from the data if it is not set.
  std::optional<std::vector<std::string>> known;
  std::string form;
  std::string scale;
  std::string steps = "time";
  std::optional<Index> origins;
  bool allow_negative = false;
};

/// A table of one series or many, sorted by time. Its targets are also its first inputs.
RawData read_series(const std::string& path, const SeriesOptions& options,
                    const DataRequest& request);

/// A text file, gzipped or not, or those in a folder, as one row of prose.
RawData read_text(const std::string& path, const std::string& encoding,
                  const TokenOptions& options);

/// Files of the UCR and UEA archives. `test_path` may be empty.
RawData read_ts(const std::string& path, const std::string& test_path,
                std::optional<Index> context);

/// A column is given by its number from 1, `last`, or its name in CoNLL-U.
struct ConllOptions {
  std::string token;
  std::string tag;
  Index context = 128;
  std::string encoding;
  std::vector<std::string> columns = {};
  /// Each is found from the file if it is empty.
  std::string underscore = {};
  std::string hash_lines = {};
};

/// Sentences with a token and its tag on each line. The last two paths may be empty.
RawData read_conll(const std::string& path, const std::string& validation_path,
                   const std::string& test_path, const ConllOptions& options,
                   const DataRequest& request);

}  // namespace netkiln
