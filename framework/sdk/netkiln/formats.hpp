#pragma once

#include <array>
#include <netkiln/dataset.hpp>
#include <optional>
#include <string>
#include <vector>

// The file readers behind the built-in datasets. All of them throw InputError.

namespace netkiln {

/// One NPY or IDX file of inputs and one of targets, gzipped or not. `targets` may be empty.
Examples read_arrays(const std::string& inputs, const std::string& targets);
/// The arrays x_train and y_train of an NPZ file, and its x_val, y_val, x_test and y_test.
/// `test_path`, if not empty, is another such file with the test set.
Data read_npz(const std::string& path, const std::string& test_path);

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

  Data apply(Data data) const;
};

/// A dataset whose inputs and targets are in separate NPY or IDX files.
struct ArrayFiles : Dataset, ArrayOptions {
  Path inputs, targets, validation_inputs, validation_targets, test_inputs, test_targets;

  template <class T>
  static void describe_files(Spec<T>& spec) {
    spec.option("inputs", &T::inputs, "The inputs, with one row along the first axis.").required();
    spec.option("targets", &T::targets, "A label or numbers for each row.").required();
    spec.option("validation_inputs", &T::validation_inputs, "The inputs of a validation set.");
    spec.option("validation_targets", &T::validation_targets, "Its targets.");
    spec.option("test_inputs", &T::test_inputs, "The inputs of a test set.");
    spec.option("test_targets", &T::test_targets, "Its targets.");
    describe_arrays(spec);
  }

  void validate() const override;
  Data load(const DataRequest& request) const override;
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
  /// As in PictureLevels.
  std::optional<Index> background;
  std::vector<float> range;
};

/// PNG, JPEG, TIFF, BMP and WebP files in a folder for each class. The last two paths may be empty.
Data read_image_folders(const std::string& path, const std::string& validation_path,
                        const std::string& test_path, const ImageOptions& options);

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
  std::string id;
  /// More spellings of a missing value.
  std::vector<std::string> missing;
  /// Other spellings of labels, each with the label that it means.
  Entries<std::string> labels;
};

/// A text table, gzipped or not. `test_path` may be empty.
Data read_tables(const std::string& path, const std::string& test_path, const TableOptions& options,
                 const DataRequest& request);

}  // namespace netkiln
