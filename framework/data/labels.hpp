#pragma once

#include <netkiln/dataset.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace netkiln {

/// Rewrites the targets as positions in `labels`, or as plain numbers. Throws InputError.
void read_targets_as(TargetKind kind, Examples& examples);

/// What the spellings of one label share: "1", "1.0" and "+1" are the same class. Codes such
/// as "2.1" and "2.10" are not.
std::string label_key(const std::string& label);

/// The labels of all the sets, each once, in numeric order if all are numbers.
std::vector<std::string> list_classes(const Data& data);

/// The class number of each of `labels`, or -1.
std::vector<Index> match_classes(const std::vector<std::string>& labels,
                                 const std::vector<std::string>& classes);

/// The labels that are not among `known` but differ from exactly one of those only in letter case
/// or in the punctuation after them, each with that one.
Entries<std::string> respelled_labels(const std::vector<std::string>& labels,
                                      const std::vector<std::string>& known);

/// Names the first two labels that differ only in letter case or in the punctuation after them, as
/// in "'a' and 'A' are different `plural`".
std::optional<std::string> describe_alike_labels(const std::vector<std::string>& labels,
                                                 std::string_view plural);

/// Explains that `examples` has labels that `known` lacks.
InputError unknown_labels(const Examples& examples, const std::vector<std::string>& known);

}  // namespace netkiln
