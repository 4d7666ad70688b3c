#pragma once

#include <netkiln/registry.hpp>

namespace netkiln {

struct Dataset : Component {
  static constexpr Kind kind = Kind::dataset;
};

}  // namespace netkiln
