#pragma once

#include <netkiln/error.hpp>
#include <vector>

namespace netkiln {

/// Gathers independent mistakes, to report them together.
class Problems {
 public:
  void add(std::string message, std::string hint, Place place);
  void add(const InputError& error);
  /// A mistake that also shows where the same thing was first written.
  void add_repeat(std::string message, std::string hint, Place place, Place first);

  /// Runs `step`, and returns whether it finished without an InputError.
  template <class Step>
  bool attempt(Step step) {
    try {
      step();
      return true;
    } catch (const InputError& error) {
      add(error);
      return false;
    }
  }

  std::size_t count() const { return count_; }
  /// There are more than anyone would read, so the search can stop.
  bool is_full() const;
  /// Throws them all, in the order of their files and lines.
  void throw_any() const;

 private:
  /// Each is an error, followed by its notes.
  std::vector<std::vector<Diagnostic>> groups_;
  std::size_t count_ = 0;
};

}  // namespace netkiln
