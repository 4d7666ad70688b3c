#pragma once

#include <deque>

#include "library/netkiln.h"
#include "predict/open_model.hpp"

namespace netkiln {

/// A model's inputs and outputs as C sees them. They point into the model, which must outlive this.
class Fields {
 public:
  explicit Fields(const OpenModel& model);
  Fields(const Fields&) = delete;
  Fields& operator=(const Fields&) = delete;

  std::vector<netkiln_field> inputs;
  std::vector<netkiln_field> outputs;

 private:
  netkiln_field field(const std::string& name, netkiln_kind kind, std::span<const Index> shape,
                      std::span<const std::string> labels);

  std::deque<std::string> names_;
  std::deque<std::vector<const char*>> labels_;
};

}  // namespace netkiln
