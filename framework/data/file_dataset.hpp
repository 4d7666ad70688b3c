#pragma once

#include <netkiln/dataset.hpp>

namespace netkiln {

/// A dataset's type and options as they are put together for one file.
class FileDataset {
 public:
  /// Of the `wanted` type, or else of the one that is surest of the file, or among equals that of
  /// `usual`. If it is of that type, it has the options of `usual` that name no file. Throws
  /// InputError.
  FileDataset(const std::string& path, const Registry& registry, const Choice<Dataset>& usual = {},
              const std::string& wanted = {});

  const std::string& type() const { return registration_->name; }
  bool has(const std::string& option) const;
  /// Applies `dataset.OPTION=VALUE` settings. A list or a map is added to. Returns the options'
  /// names.
  std::vector<std::string> apply(const std::vector<std::string>& settings);
  /// Throws InputError.
  Choice<Dataset> checked() const;

  Value options = Value::map();

 private:
  const Registry* registry_;
  const Registration* registration_ = nullptr;
};

}  // namespace netkiln
