#include "data/inherited_encoding.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "data/encoders/kinds.hpp"
#include "data/labels.hpp"
#include "data/tokens/vocabulary.hpp"
#include "formats/column_names.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

/// For each earlier column, the input's that has its name and kind. The names of those that only
/// one of the two has are added to `unmatched`, and the result is then empty.
std::vector<const Encoder*> pair_columns(const InputEncoding& earlier, const InputEncoding& input,
                                         std::vector<std::string>& unmatched) {
  std::vector<std::string> names;
  for (const auto& encoder : input.columns) {
    names.push_back(encoder->column().name);
  }
  ColumnNames lookup(names);
  std::vector<const Encoder*> partners;
  for (const auto& encoder : earlier.columns) {
    const Index position = lookup.take(encoder->column().name);
    if (position < 0) {
      names.push_back(encoder->column().name);
    } else if (input.columns[position]->column().kind == encoder->column().kind) {
      names[position].clear();
      partners.push_back(input.columns[position].get());
    }
  }
  std::erase(names, "");
  unmatched.insert(unmatched.end(), names.begin(), names.end());
  const bool are_all = names.empty() && partners.size() == earlier.columns.size();
  return are_all ? partners : std::vector<const Encoder*>();
}

const std::vector<std::string>& entries_of(const Encoder& encoder) {
  return encoder.tokens() != nullptr ? encoder.tokens()->labels() : encoder.column().texts;
}

/// The position of each of the fitted encoder's entries among the earlier one's, or -1.
std::vector<Index> match_entries(const Encoder& earlier, const Encoder& fitted) {
  if (earlier.tokens() == nullptr) {
    return match_loosely(entries_of(fitted), entries_of(earlier));
  }
  const Tokens& old = earlier.column().tokens;
  const Tokens& now = fitted.column().tokens;
  std::vector<Index> positions;
  // Byte pairs spell every text as they are.
  if (!earlier.tokens()->has_model() && old.type() == now.type() && old.is_cut == now.is_cut) {
    for (const std::string& label : entries_of(fitted)) {
      positions.push_back(earlier.tokens()->tokenizer().table.find(label));
    }
  }
  return positions;
}

void inherit_targets(const Encoding& earlier, Encoding& encoding) {
  for (TargetEncoding& target : encoding.targets) {
    const TargetEncoding* before = earlier_target(earlier, target);
    if (!target.input.empty()) {
      const Index positions = target.shape.size() / target.targets.width;
      target.shape = encoding.inputs[encoding.find_input(target.input)].shape();
      target.targets.width = target.shape.size() / positions;
    } else if (before != nullptr && are_same_numbers(*before, target) && !target.scale.empty() &&
               !before->scale.empty()) {
      target.offset = before->offset;
      target.scale = before->scale;
    }
  }
}

}  // namespace

std::shared_ptr<const Encoder> extend_encoder(const std::shared_ptr<const Encoder>& earlier,
                                              const Encoder& fitted) {
  const std::vector<Index> positions = match_entries(*earlier, fitted);
  if (std::ranges::count(positions, -1) == 0) {
    return earlier;
  }
  nlohmann::json json = save_encoder(*earlier);
  const auto counts = save_encoder(fitted).value("counts", std::vector<Index>(positions.size(), 1));
  for (std::size_t i = 0; i < positions.size(); ++i) {
    if (positions[i] < 0) {
      json[earlier->tokens() != nullptr ? "tokens" : "categories"].push_back(entries_of(fitted)[i]);
      if (json.contains("counts")) {
        json["counts"].push_back(counts[i]);
      }
    }
  }
  std::shared_ptr<const Encoder> extended = load_encoder(json);
  if (const Vocabulary* tokens = extended->tokens(); tokens != nullptr && !tokens->is_open()) {
    return token_encoder(extended->column(), tokens->opened_by(fitted.column().tokens.tokenizer));
  }
  return extended;
}

std::vector<std::string> inherit_encoding(const Experiment& experiment, const Encoding& earlier,
                                          Encoding& encoding, std::vector<Diagnostic>& warnings) {
  encoding.vocabularies = earlier.vocabularies;
  std::vector<std::string> unmatched;
  std::vector<std::string> lines;
  for (InputEncoding& input : encoding.inputs) {
    const Index position = earlier.find_input(input.name);
    if (position < 0 || input.is_array() || earlier.inputs[position].is_array()) {
      continue;
    }
    // A pretrained layer reads its own tokens, whichever the earlier model had.
    if (const Vocabulary* tokens = input.columns[0]->tokens();
        tokens != nullptr && tokens->traits().is_pretrained) {
      continue;
    }
    auto columns = earlier.inputs[position].columns;
    const auto partners = pair_columns(earlier.inputs[position], input, unmatched);
    // The output that rebuilds an input has no place for more values.
    const bool may_grow =
        experiment.preprocess.new_values == "learned" &&
        std::ranges::count(encoding.targets, input.name, &TargetEncoding::input) == 0;
    for (std::size_t i = 0; i < partners.size() && may_grow; ++i) {
      const Index known = std::ssize(entries_of(*columns[i]));
      columns[i] = extend_encoder(columns[i], *partners[i]);
      const std::vector<std::string>& all = entries_of(*columns[i]);
      if (const std::vector added(all.begin() + known, all.end()); !added.empty()) {
        lines.push_back(fmt::format("column {} gains {} that the starting weights lack: {}",
                                    in_quotes(columns[i]->column().name),
                                    columns[i]->tokens() != nullptr
                                        ? counted(std::ssize(added), "token")
                                        : counted(std::ssize(added), "category", "categories"),
                                    some_of(added, 3)));
      }
    }
    if (!partners.empty()) {
      input.columns = std::move(columns);
    }
  }
  inherit_targets(earlier, encoding);
  if (!unmatched.empty()) {
    warnings.push_back(
        {.message = "the starting weights were trained on other columns, which differ in " +
                    some_of(unmatched),
         .hint = "the columns are encoded anew, so the first layer no longer fits them; give them "
                 "the names and kinds that they had, or rename that layer and list it in "
                 "model.new_layers",
         .place = experiment.place("model.weights"),
         .severity = "warning"});
  }
  return lines;
}

const TargetEncoding* earlier_target(const Encoding& earlier, const TargetEncoding& target) {
  const auto& all = earlier.targets;
  auto found = std::ranges::find_if(all, [&](const TargetEncoding& each) {
    return !each.is_penalty() && each.columns == target.columns && each.input == target.input;
  });
  found = found != all.end() ? found : std::ranges::find(all, target.head, &TargetEncoding::head);
  return found != all.end() ? &*found : (all.size() == 1 ? all.data() : nullptr);
}

bool are_same_numbers(const TargetEncoding& one, const TargetEncoding& other) {
  const auto are_alike = [](const std::string& a, const std::string& b) {
    return a.empty() || b.empty() || name_key(a) == name_key(b);
  };
  return one.targets.kind == TargetKind::numbers && other.targets.kind == TargetKind::numbers &&
         one.targets.width == other.targets.width && one.labels == other.labels &&
         std::ranges::equal(one.columns, other.columns, are_alike);
}

}  // namespace netkiln
