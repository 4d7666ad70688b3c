#include <algorithm>
#include <filesystem>

#include "formats/arrays.hpp"
#include "formats/spelling.hpp"
#include "formats/zip_stream.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

const std::string& checked_as_zip(const std::string& path) {
  if (!FileStream(path).read_up_to(2).starts_with("PK")) {
    throw file_error(path, 0, "this is not an NPZ file", "save the arrays with numpy.savez");
  }
  return path;
}

/// Walks through the arrays of an NPZ file, and reads the one that it is at.
class NpzStream : public ZipStream {
 public:
  NpzStream(const std::string& path, const std::string& array)
      : ZipStream(checked_as_zip(path), array.empty() ? path : path + '[' + shown(array) + ']') {
    for (bool found = array.empty(); !found;) {
      const auto name = next_array();
      require(name.has_value());
      found = name == array;
    }
  }

  /// Its name, or nothing at the end.
  std::optional<std::string> next_array() {
    const std::optional<std::string> file = next();
    return file ? std::optional(std::filesystem::path(*file).stem().string()) : std::nullopt;
  }
};

class NpzFile {
 public:
  NpzFile(std::string path, const ArrayNames& wanted, const ArrayRequest& request)
      : path_(std::move(path)), wanted_(wanted), request_(request) {
    NpzStream stream(path_, "");
    while (const auto name = stream.next_array()) {
      names_.push_back(*name);
    }
  }

  /// The set with the first of these endings that its first input has, or no rows.
  RawRows read_set(const std::vector<std::string>& endings, bool with_targets) const {
    const std::vector<std::string> inputs =
        wanted_.inputs.empty() ? std::vector<std::string>{"x"} : wanted_.inputs;
    for (const std::string& ending : endings) {
      if (spelled(inputs[0] + ending).empty() &&
          spelled((wanted_.targets.empty() ? "y" : wanted_.targets[0]) + ending).empty()) {
        continue;
      }
      std::vector<ArrayReader> arrays;
      for (const std::string& name : inputs) {
        const Column column =
            wanted_.inputs.empty() ? Column() : Column{.name = name, .field = name};
        arrays.push_back(open(name + ending, {column, request_.keeps_digits}));
      }
      if (with_targets) {
        add_targets(ending, arrays);
      }
      return read_array_set(std::move(arrays), request_.data.new_rows);
    }
    return {};
  }

  /// The rows to predict or to measure.
  RawRows read_any_set(bool with_targets) const {
    if (names_.size() == 1 && wanted_.inputs.size() <= 1) {
      std::vector<ArrayReader> arrays;
      arrays.push_back(open(names_[0], {{}, request_.keeps_digits}));
      return read_array_set(std::move(arrays), request_.data.new_rows);
    }
    const std::vector<std::string> endings{"", "_test", "_val", "_train"};
    if (std::ranges::all_of(
            endings, [this](auto& ending) { return spelled(first_input() + ending).empty(); })) {
      throw lacks(first_input() + (request_.data.new_rows != nullptr ? "" : "_test"));
    }
    return read_set(endings, with_targets);
  }

  std::string first_input() const { return wanted_.inputs.empty() ? "x" : wanted_.inputs[0]; }

  InputError lacks(const std::string& name) const {
    if (request_.data.new_rows != nullptr) {
      return file_error(path_, 0,
                        "there is no array " + in_quotes(name) + " among " + some_of(names_, 8),
                        "save each input under its name, and to measure or for --loss each target");
    }
    std::string hint =
        "save each of 'inputs' and 'targets' with _train after its name, and likewise with _val "
        "and _test";
    if (wanted_.inputs.empty() && wanted_.targets.empty()) {
      hint =
          "name the arrays: numpy.savez(file, x_train=…, y_train=…), or add dataset.inputs=[…] and "
          "dataset.targets=[…] with their names";
    } else if (wanted_.inputs.empty() && (name == "x" || name == "x_train")) {
      hint = "add dataset.inputs=[…] with the names of the inputs, without _train";
    }
    return file_error(
        path_, 0, "there is no array " + in_quotes(name) + " among " + some_of(names_, 8), hint);
  }

 private:
  void add_targets(const std::string& ending, std::vector<ArrayReader>& arrays) const {
    for (const std::string& name : wanted_.targets) {
      arrays.push_back(
          open(name + ending,
               {{.name = name, .role = Column::Role::target}, true, wanted_.targets.size() > 1}));
    }
    // A model may learn its own input, and then needs no y. It has a name only if a head uses that.
    const auto& asked = request_.data.targets;
    const auto is_input = [this](const auto& target) {
      return std::ranges::count(wanted_.inputs, target.first) > 0;
    };
    if (wanted_.targets.empty() && !spelled('y' + ending).empty()) {
      const bool is_named =
          std::ranges::count(asked, "y", &Entries<TargetKind>::value_type::first) > 0;
      arrays.push_back(
          open('y' + ending, {{.name = is_named ? "y" : "", .role = Column::Role::target}, true}));
    } else if (wanted_.targets.empty() && request_.data.needs_targets &&
               (asked.empty() || !std::ranges::all_of(asked, is_input))) {
      throw lacks('y' + ending);
    }
  }

  ArrayReader open(const std::string& name, const ArrayReader::Reading& reading) const {
    if (spelled(name).empty()) {
      throw lacks(name);
    }
    return {std::make_unique<NpzStream>(path_, spelled(name)), reading};
  }

  std::string spelled(const std::string& name) const {
    auto found = std::ranges::find(names_, name);
    found = found != names_.end() ? found : std::ranges::find(names_, name_key(name), name_key);
    return found == names_.end() ? "" : *found;
  }

  std::string path_;
  const ArrayNames& wanted_;
  const ArrayRequest& request_;
  std::vector<std::string> names_;
};

/// New rows are the arrays that the model asks for, whatever dataset it was trained on.
ArrayNames names_for_model(const NewRows& wanted, ArrayNames names) {
  const Column& first = wanted.like.columns[0];
  if (std::ranges::count(wanted.given, "inputs") > 0 ||
      (names.inputs.empty() && (first.kind != Column::Kind::array || first.name.empty()))) {
    return names;
  }
  const bool has_targets = !names.targets.empty();
  names.inputs.clear();
  for (const Column& column : wanted.like.columns) {
    if (column.role == Column::Role::input && std::ranges::count(names.inputs, column.field) == 0) {
      names.inputs.push_back(column.field);
    } else if (column.role == Column::Role::target && !has_targets && !column.name.empty()) {
      names.targets.push_back(column.name);
    }
  }
  return names;
}

}  // namespace

RawData read_npz(const std::string& path, const std::string& test_path, const ArrayNames& names,
                 const ArrayRequest& request) {
  RawData data;
  if (const NewRows* wanted = request.data.new_rows) {
    data.train =
        NpzFile(path, names_for_model(*wanted, names), request).read_any_set(wanted->with_targets);
    return data;
  }
  const NpzFile file(path, names, request);
  data.train = file.read_set({"_train", ""}, true);
  if (data.train.count == 0) {
    throw file.lacks(file.first_input() + "_train");
  }
  data.validation = file.read_set({"_val", "_valid", "_validation"}, true);
  data.test = test_path.empty() ? file.read_set({"_test"}, true)
                                : NpzFile(test_path, names, request).read_any_set(true);
  return data;
}

}  // namespace netkiln
