#pragma once

#include <array>
#include <netkiln/dataset.hpp>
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
};

/// PNG, JPEG, TIFF, BMP and WebP files in a folder for each class. The last two paths may be empty.
RawData read_image_folders(const std::string& path, const std::string& validation_path,
                           const std::string& test_path, const ImageOptions& options,
                           const DataRequest& request = {});

/// Whether a file that starts with these bytes is in one of those formats.
bool starts_like_picture(std::string_view bytes);

/// How a table is spelled. What is not set is found from the file.
struct TableFormat {
  std::optional<bool> header;
  std::string separator;
  std::string decimal;
  std::string dates;
  std::string encoding;
};

/// A column is given by its name, its number from 1, or `last`.
struct TableOptions : TableFormat {
  std::vector<std::string> target;
  std::vector<std::string> features;
  std::vector<std::string> ignore;
  std::vector<std::string> categorical;
  std::vector<std::string> numeric;
  std::string id;
  std::optional<int> first_year;
  /// More spellings of a missing value, and after `not ` those that are none.
  std::vector<std::string> missing;
  /// Other spellings of labels, each with the label that it means.
  Entries<std::string> labels;
};

/// A text table, gzipped or not. `test_path` may be empty.
RawData read_tables(const std::string& path, const std::string& test_path,
                    const TableOptions& options, const DataRequest& request);

}  // namespace netkiln
