#pragma once

#include <fmt/format.h>

#include <netkiln/error.hpp>
#include <netkiln/targets.hpp>

namespace netkiln {

inline void require_several_classes(const Targets& targets) {
  if (targets.class_count() >= 2) {
    return;
  }
  throw InputError(targets.classes.empty()
                       ? "the targets have no classes to tell apart"
                       : fmt::format("the targets have only one class, '{}'", targets.classes[0]),
                   "check that the dataset's target is the right one, and that it has rows of two "
                   "classes or more");
}

inline void require_two_classes(const Targets& targets) {
  require_several_classes(targets);
  if (targets.class_count() > 2) {
    throw InputError(
        fmt::format("it tells two classes apart, but the targets have {}", targets.class_count()),
        "use 'softmax_cross_entropy' or 'hinge' for more classes, or 'mse' to predict a number");
  }
}

/// -1 for the first of two classes, and 1 for the second.
inline float class_sign(float class_number) { return 2 * class_number - 1; }

}  // namespace netkiln
