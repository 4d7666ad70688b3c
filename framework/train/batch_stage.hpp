#pragma once

#include <array>
#include <mutex>

#include "train/formula_model.hpp"
#include "train/network.hpp"

namespace netkiln {

/// An experiment's `batch`: a formula that sees a batch's inputs and targets before the model does.
/// What it returns under the name of one of those takes its place, and all else is a new field. Its
/// models are built when they are first needed, so prediction needs nothing that it calls.
class BatchStage {
 public:
  enum class Mode { training, evaluation };

  /// `plan` is the model's, with the inputs that `sources` take from the data. Throws InputError.
  BatchStage(const Experiment& experiment, Encoding encoding, std::vector<InputSource> sources,
             ModelPlan plan);

  /// Its model's inputs are those of the data, and then the targets of these heads.
  const std::vector<Index>& targets_read() const { return targets_read_; }
  /// Which of its outputs has this name, or is this head's target. Otherwise -1.
  Index result_named(const std::string& name) const;
  Index result_for(const Head& head, Index number) const;
  /// If not, it only augments, and evaluation does without it.
  bool makes_fields() const { return !field_names_.empty(); }
  /// What fills a field where the stage does not run.
  std::optional<float> default_of(const std::string& field) const;

  /// These throw InputError. Any thread may call them.
  const Model& model(Mode mode);
  std::vector<FieldEncoding> describe_fields();
  /// Those of the target or the tokens that a result is computed from, or none.
  std::vector<std::string> classes_behind(Index result);

  /// Is called once before anything is built, and may throw.
  std::function<void()> find_files;

 private:
  std::vector<Expression> compute(Mode mode, formula::Scope& scope) const;
  std::vector<std::string> classes_of_input(Index input) const;
  void check_results(const Model& model) const;
  void check_target(Index head, const Shape& given) const;
  InputError mistake(const std::string& message, const std::string& hint) const;

  BatchSection section_;
  std::shared_ptr<const Registry> registry_;
  Entries<HeadSection> heads_;
  Index seed_;
  Encoding encoding_;
  std::vector<InputSource> sources_;
  ModelPlan plan_;
  formula::Formula formula_;
  std::vector<std::string> results_;
  std::vector<std::string> field_names_;
  /// For each head, what the formula calls its target. Empty unless that is a column of the data.
  std::vector<std::string> target_names_;
  std::vector<Index> targets_read_;
  std::mutex mutex_;
  std::array<std::unique_ptr<FormulaModel>, 2> models_;
};

/// What a head learns: the field that it names, or else what the data gives it.
TargetEncoding target_of_head(const std::string& head, const HeadSection& section,
                              const TargetEncoding& given,
                              const std::vector<FieldEncoding>& fields);

/// Throws InputError if nothing reads a field, or if evaluation would be given its own targets or
/// be measured on mixed ones.
void check_batch_stage(const Experiment& experiment, const Network& network);

/// Throws InputError if one of these outputs depends on a field that has no default.
void require_field_defaults(const Network& network, const std::vector<Index>& outputs);

}  // namespace netkiln
