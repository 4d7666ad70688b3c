#pragma once

#include "library/fields.hpp"

/// What `netkiln_open` gives.
struct netkiln_model {
  netkiln_model(const char* path, const netkiln_options& given);

  /// For the calls that have none of their own.
  netkiln_options options;
  netkiln::OpenModel model;
  netkiln::Fields inputs;
  netkiln::Fields outputs;
  netkiln_about about;
};
