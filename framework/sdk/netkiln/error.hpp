#pragma once

#include <exception>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace netkiln {

/// Text that a user wrote: a file, or one override on the command line.
struct Source {
  std::string name;
  std::string text;
  /// What relative paths in the text start from.
  std::string folder;
};

/// A stretch of one line. Lines and byte columns count from 1; 0 means the whole source or line.
struct Place {
  std::shared_ptr<const Source> source;
  int line = 0;
  int column = 0;
  int length = 0;
};

struct Diagnostic {
  std::string message;
  /// The remedy.
  std::string hint = {};
  Place place = {};
  /// The component's option that is at fault. netkiln turns it into a place.
  std::string option = {};
  std::string severity = "error";

  /// "file:line:column: error: message", then the line with a mark and the hint.
  std::string text() const;
};

/// A mistake in what the user gave (exit status 2). Any other exception is a failure (status 1).
class InputError : public std::exception {
 public:
  explicit InputError(std::string message, std::string hint = {}, Place place = {});
  explicit InputError(std::vector<Diagnostic> diagnostics);

  /// A mistake in one option of the component that throws it.
  static InputError in_option(std::string option, std::string message, std::string hint = {});

  const std::vector<Diagnostic>& diagnostics() const { return *diagnostics_; }
  const char* what() const noexcept override { return text_->c_str(); }

 private:
  std::shared_ptr<const std::vector<Diagnostic>> diagnostics_;
  std::shared_ptr<const std::string> text_;
};

/// The candidate that `name` is probably a slip for. Empty if none is near.
std::string nearest_name(std::string_view name, const std::vector<std::string>& candidates);

/// "did you mean 'units'?" when a candidate is near `name`, and otherwise a list of the candidates.
std::string suggest(std::string_view name, const std::vector<std::string>& candidates);

}  // namespace netkiln
