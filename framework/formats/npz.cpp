#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <filesystem>

#include "formats/arrays.hpp"
#include "formats/messages.hpp"
#include "formats/spelling.hpp"

namespace netkiln {
namespace {

/// Walks through the arrays of an NPZ file, and reads the one that it is at.
class NpzStream : public ByteStream {
 public:
  NpzStream(const std::string& path, const std::string& array)
      : ByteStream(array.empty() ? path : path + '[' + shown(array) + ']') {
    if (!FileStream(path).read_up_to(2).starts_with("PK")) {
      throw file_error(path, 0, "this is not an NPZ file", "save the arrays with numpy.savez");
    }
    most_bytes_ = static_cast<double>(std::filesystem::file_size(path)) * deflate_ratio;
    archive_read_support_format_zip_seekable(zip_.get());
    require(archive_read_open_filename(zip_.get(), path.c_str(), 1U << 16U) == ARCHIVE_OK);
    for (bool found = array.empty(); !found;) {
      const auto name = next();
      require(name.has_value());
      found = name == array;
    }
  }

  /// The next array's name, or nothing at the end.
  std::optional<std::string> next() {
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(zip_.get(), &entry);
    if (status == ARCHIVE_EOF) {
      return std::nullopt;
    }
    require(status >= ARCHIVE_WARN);
    const char* file = archive_entry_pathname(entry);
    return file == nullptr ? "" : std::filesystem::path(file).stem().string();
  }

  Index read(char* bytes, Index count) override {
    const Index got = archive_read_data(zip_.get(), bytes, count);
    require(got >= 0);
    return got;
  }

  double most_bytes() const override { return most_bytes_; }

 private:
  void require(bool succeeded) const {
    if (!succeeded) {
      const char* cause = archive_error_string(zip_.get());
      throw file_error(name(), 0,
                       "the file is cut short or corrupt: " + shown(cause != nullptr ? cause : "?"),
                       "copy or save it again");
    }
  }

  std::unique_ptr<archive, int (*)(archive*)> zip_{archive_read_new(), archive_read_free};
  double most_bytes_ = 0;
};

class NpzFile {
 public:
  explicit NpzFile(std::string path) : path_(std::move(path)) {
    NpzStream stream(path_, "");
    while (const auto name = stream.next()) {
      names_.push_back(*name);
    }
  }

  const std::vector<std::string>& names() const { return names_; }

  /// The first of the sets whose `x<suffix>` exists, or no rows.
  Examples read_set(const std::vector<std::string>& suffixes, bool needs_targets) const {
    for (const std::string& suffix : suffixes) {
      const std::string inputs = spelled('x' + suffix);
      const std::string targets = spelled('y' + suffix);
      if (inputs.empty() != targets.empty() && needs_targets) {
        throw lacks((inputs.empty() ? 'x' : 'y') + suffix);
      }
      if (!inputs.empty()) {
        return read(inputs, targets);
      }
    }
    return {};
  }

  Examples read(const std::string& inputs, const std::string& targets) const {
    Examples examples;
    NpzStream input_stream(path_, inputs);
    read_array_inputs(input_stream, examples);
    if (!targets.empty()) {
      NpzStream target_stream(path_, targets);
      read_array_targets(target_stream, examples);
    }
    return examples;
  }

  InputError lacks(const std::string& name) const {
    return file_error(path_, 0, "there is no array '" + name + "' among " + some_of(names_, 8),
                      "name the arrays: numpy.savez(file, x_train=…, y_train=…)");
  }

 private:
  std::string spelled(const std::string& name) const {
    const auto found = std::ranges::find(names_, name_key(name), name_key);
    return found == names_.end() ? "" : *found;
  }

  std::string path_;
  std::vector<std::string> names_;
};

}  // namespace

Data read_npz(const std::string& path, const std::string& test_path) {
  const NpzFile file(path);
  Data data{.train = file.read_set({"_train", ""}, true)};
  if (data.train.rows() == 0) {
    throw file.lacks("x_train");
  }
  data.validation = file.read_set({"_val", "_valid", "_validation"}, true);
  data.test = test_path.empty() ? file.read_set({"_test"}, true) : read_npz_rows(test_path);
  if (data.test.rows() > 0 && data.test.targets.empty()) {
    throw NpzFile(test_path).lacks("y_test");
  }
  return data;
}

Examples read_npz_rows(const std::string& path) {
  const NpzFile file(path);
  Examples examples = file.names().size() == 1
                          ? file.read(file.names()[0], "")
                          : file.read_set({"", "_test", "_val", "_train"}, false);
  if (examples.rows() == 0) {
    throw file.lacks("x_test");
  }
  return examples;
}

}  // namespace netkiln
