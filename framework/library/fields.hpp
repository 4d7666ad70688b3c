#pragma once

#include <deque>

#include "library/netkiln.h"
#include "predict/open_model.hpp"

namespace netkiln {

/// Inputs, outputs or columns as C sees them. They point into what they were made of, which must
/// outlive this.
class Fields {
 public:
  static Fields of_inputs(const OpenModel& model);
  static Fields of_outputs(const OpenModel& model);
  static Fields of_columns(const std::vector<AnswerColumn>& columns);

  Fields() = default;
  Fields(Fields&&) = default;
  Fields& operator=(Fields&&) = default;

  std::span<const netkiln_field> all() const { return fields_; }

 private:
  void add(const std::string& name, netkiln_kind kind, std::span<const Index> shape,
           std::span<const std::string> labels);

  std::vector<netkiln_field> fields_;
  std::deque<std::string> names_;
  std::deque<std::vector<const char*>> labels_;
};

}  // namespace netkiln
