#pragma once

#include <netkiln/columns.hpp>
#include <netkiln/option_traits.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace netkiln {

/// A number as the label of a class.
std::string number_label(double number);

/// These labels, each once, in numeric order if all are numbers. "1", "1.0" and "+1" are the same
/// class, but codes such as "2.1" and "2.10" are not. `source` is for messages.
std::vector<std::string> list_classes(const std::vector<std::string>& labels,
                                      const std::string& source);

/// The class number of each of `labels`, or -1. True and false match however they are spelled.
std::vector<Index> match_classes(const std::vector<std::string>& labels,
                                 const std::vector<std::string>& classes);
/// The same, but a text with no match may also differ in letter case.
std::vector<Index> match_loosely(const std::vector<std::string>& texts,
                                 const std::vector<std::string>& known);

/// Which of two classes means true, if they are such a pair.
std::optional<Index> true_class(const std::vector<std::string>& classes);

/// The labels that are not among `known` but differ from exactly one of those only in letter case
/// or in the punctuation after them, each with that one.
Entries<std::string> respelled_labels(const std::vector<std::string>& labels,
                                      const std::vector<std::string>& known);

/// Names the first two labels that differ only in letter case or in the punctuation after them, as
/// in "'a' and 'A' are different `plural`".
std::optional<std::string> describe_alike_labels(const std::vector<std::string>& labels,
                                                 std::string_view plural);

/// Explains that the file `source` has labels that `known` lacks.
InputError unknown_labels(const std::vector<std::string>& labels,
                          const std::vector<std::string>& known, const std::string& source);

}  // namespace netkiln
