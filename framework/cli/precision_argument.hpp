#pragma once

#include "cli/command.hpp"
#include "train/precision_choice.hpp"

namespace netkiln {

/// `--precision`, of the commands that predict.
struct PrecisionArgument {
  std::string name = "f32";

  void declare(Arguments& arguments) {
    arguments.option("--precision", "NAME", name,
                     "f32, or int16 for faster matmuls with rounded factors (f32).");
  }
  Precision value() const { return inference_precision_named(name); }
};

}  // namespace netkiln
