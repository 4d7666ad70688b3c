#pragma once

#include <netkiln/expansion.hpp>

namespace netkiln {

/// The layer type `run`, as far as checking an experiment needs it. What computes it is in
/// train/stored_run.cpp, since a stored model cannot be built without its encoding and heads.
struct RunLayerOptions : FormulaLayer {
  std::string from;
  std::string output;
  std::string tune = "none";

  static void describe(Spec<RunLayerOptions>& spec) {
    spec.summary("The model of an earlier run, as a teacher or an encoder.");
    spec.option("from", &RunLayerOptions::from, "The run's folder.").required();
    spec.option("output", &RunLayerOptions::output,
                "One of that model's own layers. By default the one that its first head reads.");
    spec.option("tune", &RunLayerOptions::tune,
                "Whether its weights learn. With `none` it is in evaluation mode.")
        .one_of({"none", "all"});
  }

  Expression expand(Expansion& /*expansion*/) const override {
    throw InputError("a stored run cannot lie within a block or a module",
                     "list it in model.layers or batch.layers");
  }
};

}  // namespace netkiln
