#pragma once

#include "data/sources/row_source.hpp"

namespace netkiln {

/// What preparing a text and a series share: rows that are divided in their order, and splits of
/// windows.
class TimelinePreparer {
 protected:
  /// `unit` is what messages call a row of the data.
  TimelinePreparer(const Experiment& experiment, const DataOptions& options, LoadedData loaded,
                   const char* unit);

  TimeDivision divide(const RawRows& rows, const std::vector<bool>& seen) const;
  /// Sets `division_`, and records it.
  void divide_data();
  /// What each head learns of one step. Throws `refusal`, at the loss, unless that is of this kind.
  std::vector<TargetEncoding> targets_of_kind(TargetKind kind, const Diagnostic& refusal) const;

  /// Whether each head has a target in some window.
  bool has_targets(const Split& split) const;
  /// "the test split has 5 rows", and where that was asked for.
  std::string size_of_split(std::size_t part) const;
  Place place_of_split(std::size_t part) const;
  /// Makes a split of each part that has rows, and completes the summary.
  PreparedData finish(const std::function<std::shared_ptr<const Split>(std::size_t part)>& make);

  const Experiment& experiment_;
  const DataOptions& options_;
  LoadedData loaded_;
  RawData& data_ = loaded_.data;
  PreparedData prepared_;
  Encoding& encoding_ = prepared_.encoding;
  TimeDivision division_;

 private:
  const char* unit_;
};

}  // namespace netkiln
