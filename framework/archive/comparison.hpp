#pragma once

#include <string>
#include <vector>

#include "archive/run.hpp"

namespace netkiln {

enum class Verdict { identical, close, different };

std::string verdict_name(Verdict verdict);

struct Reproduction {
  Verdict verdict = Verdict::identical;
  /// What differs, in the results and in the provenance.
  std::vector<std::string> findings;

  /// The findings, and last the verdict alone on a line.
  std::string text() const;
};

/// Whether it was trained with `arithmetic: portable`.
bool is_portable(const Run& run);

/// Judges whether `again`, a second training of the same experiment, bears out `original`.
Reproduction judge_reproduction(const Run& original, const Run& again);

}  // namespace netkiln
