#pragma once

#include <netkiln/shape.hpp>
#include <optional>
#include <stdexcept>
#include <string>

#include "probe/guarded.hpp"

namespace netkiln::probe {

/// Something wrong with the component. It ends the case, since later checks would only repeat it.
struct Finding : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Values with what is needed to point at one of them in a message.
struct Labelled {
  /// Such as "the gradient of the input".
  std::string name;
  Shape shape;
  Values values;
  /// Whether `values` holds several rows of `shape`.
  bool has_rows = true;

  /// Such as "the output at row 2, [0, 3]".
  std::string at(Index position) const;
};

/// Throws a Finding if a value is junk.
void expect_set(const Labelled& tensor);
bool all_finite(const Values& values);

enum class Match { exact, close };

/// Throws a Finding that starts with `fault` and shows the first difference.
void expect_same(const Labelled& expected, const Values& found, Match match,
                 const std::string& fault);

double root_mean_square(const Values& values);

}  // namespace netkiln::probe
