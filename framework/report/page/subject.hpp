#pragma once

#include "archive/figures.hpp"
#include "archive/importance.hpp"
#include "report/curves.hpp"

namespace netkiln {

/// All that the sections of a page are made from.
struct PageSubject {
  /// A file that cannot be read costs only its own part of the page, and is named in `faults`.
  explicit PageSubject(const Study& shown);

  const Study& study;
  StudyHistory history{study.groups};
  /// The run whose model is shown: the best or its refit, or else the first that has completed or
  /// started. The member is null if none has.
  const Group* group = nullptr;
  const Member* member = nullptr;
  /// That run's. Of one that saved none, they have what its other files tell.
  Figures figures;
  bool has_saved_figures = false;
  /// Once `explain` has measured it: that run's, or for a refit the best run's; and whose it is.
  std::optional<Importance> importance;
  std::string explained_run;
  /// The heads whose loss is not in their targets' units, each with "standardized" or "scaled".
  Entries<std::string> scaled_heads;
  /// A lone head's figure such as "copy.loss", if it only repeats the loss. Otherwise it is empty.
  std::string repeated_loss;
  /// Sentences.
  std::vector<std::string> faults = history.faults;

  bool is_one_run() const {
    return study.groups.size() == 1 && study.groups[0].members.size() == 1 && !study.refit;
  }
  /// "learning_rate=0.1, seed 2", without what all runs share.
  std::string title_of(const Group& own, const Member& run) const;
  /// Every run with its title, the refit last.
  std::vector<std::pair<std::string, const Member*>> titled_runs() const;
  /// "the best run (…)", "the best run of the best setting (…)", or "the run" if it is the only
  /// one.
  std::string shown_run() const;
  /// With seeds, another setting may have a run that is better still.
  std::string best_run_name() const;
  /// A class as people know it: Fashion-MNIST's are numbers in its files.
  std::string class_name(const std::string& label) const;

 private:
  void choose_run();
  void read_run(const Run& run);
  void find_repeated_loss();
  void find_importance();

  std::string dataset_type_;
};

/// A completed run's value of a metric such as "validation.loss".
std::optional<double> result_of(const Member& member, const std::string& metric);
/// The split whose figures count most among a run's: held out, and without rows that training saw.
std::string headline_split(const std::vector<std::string>& splits);

}  // namespace netkiln
