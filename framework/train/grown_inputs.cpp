#include "train/grown_inputs.hpp"

#include <algorithm>

#include "data/tokens/vocabulary.hpp"

namespace netkiln {
namespace {

/// Which values along a node's last axis belong to new categories. Empty if none does.
using NewChannels = std::vector<bool>;

bool goes_on_from(const std::vector<std::string>& old, const std::vector<std::string>& now) {
  return old.size() <= now.size() && std::equal(old.begin(), old.end(), now.begin());
}

NewChannels new_channels_of(const InputEncoding& earlier, const InputEncoding& input) {
  NewChannels marks;
  for (std::size_t i = 0; i < input.columns.size(); ++i) {
    const Encoder& now = *input.columns[i];
    const Encoder& old = *earlier.columns[i];
    if (!goes_on_from(old.column().texts, now.column().texts)) {
      return {};
    }
    const std::size_t added = now.column().texts.size() - old.column().texts.size();
    marks.resize(marks.size() + now.shape().size() - added, false);
    marks.resize(marks.size() + added, true);
  }
  return std::ranges::count(marks, true) > 0 ? marks : NewChannels();
}

/// The entries of a table that is read by index. `is_fresh` is for a language model, whose unknown
/// token has learned nothing, and whose new ones would be slow to part from each other.
std::vector<AxisChange> new_entries_of(const Encoder& old, const Encoder& now, bool is_fresh) {
  const Vocabulary* tokens = now.tokens();
  const bool has_grown = tokens != nullptr && old.tokens() != nullptr
                             ? goes_on_from(old.tokens()->labels(), tokens->labels())
                             : goes_on_from(old.column().texts, now.column().texts);
  if (!has_grown || old.vocabulary() == 0 || old.vocabulary() >= now.vocabulary()) {
    return {};
  }
  AxisChange change{old.vocabulary()};
  for (Index entry = 0; entry < now.vocabulary(); ++entry) {
    if (entry < change.stored) {
      change.sources.push_back(entry);
    } else if (tokens == nullptr || old.tokens() == nullptr) {
      change.sources.push_back(Vocabulary::unknown);
    } else if (is_fresh) {
      change.sources.push_back(AxisChange::fresh);
    } else if (!tokens->traits().keeps_pieces) {
      change.sources.push_back(AxisChange::zero);
    } else {
      change.sources.push_back(old.tokens()->tokenizer().encode(tokens->labels()[entry]).at(0));
    }
  }
  return {change};
}

NewChannels in_a_flat_row(const NewChannels& marks, const Shape& shape) {
  NewChannels flat;
  while (std::ssize(flat) < shape.size()) {
    flat.insert(flat.end(), marks.begin(), marks.end());
  }
  return flat;
}

/// Empty if the layer mixes the new values into as many outputs as it had.
NewChannels channels_after(const Node& node, const std::vector<Node>& nodes,
                           const std::vector<NewChannels>& all) {
  NewChannels marks;
  for (const int input : node.inputs) {
    const std::size_t before = marks.size();
    marks.insert(marks.end(), all[input].begin(), all[input].end());
    marks.resize(before + nodes[input].shape.last());
  }
  const Shape& given = nodes[node.inputs[0]].shape;
  const Index width = node.shape.last();
  if (std::ranges::count(marks, true) == 0) {
    return {};
  }
  if (node.setup.is_view && node.shape.rank() == 1) {
    return in_a_flat_row(marks, given);
  }
  if (node.choice.type() == "number_embedding" && node.setup.numbers) {
    for (auto each = node.setup.numbers->rbegin(); each != node.setup.numbers->rend(); ++each) {
      marks.erase(marks.begin() + each->first, marks.begin() + each->first + 1 + each->bins);
    }
    marks.insert(marks.begin(), width - marks.size(), false);
    return marks;
  }
  const bool mixes = node.shape.rank() == given.rank() &&
                     std::ranges::any_of(node.setup.parameters, [](const ParameterSpec& each) {
                       return each.shape.rank() > 1;
                     });
  return width == std::ssize(marks) && !mixes ? marks : NewChannels();
}

AxisChange change_of_channels(const NewChannels& marks, Index source_of_new) {
  AxisChange change;
  for (const bool is_new : marks) {
    change.sources.push_back(is_new ? source_of_new : change.stored++);
  }
  return change;
}

}  // namespace

std::vector<std::vector<AxisChange>> follow_grown_inputs(const Network& network,
                                                         const Encoding& earlier) {
  const std::vector<Node>& nodes = network.model.nodes();
  std::vector<NewChannels> channels(nodes.size());
  std::vector<std::vector<AxisChange>> changes(nodes.size());
  for (std::size_t i = 0; i < network.sources.size(); ++i) {
    const InputEncoding& input = network.encoding.inputs[network.sources[i].input];
    const Index position = earlier.find_input(input.name);
    if (position < 0 || nodes[i].shape != input.shape() ||
        earlier.inputs[position].columns.size() != input.columns.size()) {
      continue;
    }
    if (input.vocabulary() == 0) {
      channels[i] = new_channels_of(earlier.inputs[position], input);
    }
    for (std::size_t reader = i + 1; reader < nodes.size() && input.vocabulary() > 0; ++reader) {
      if (std::ranges::count(nodes[reader].inputs, static_cast<int>(i)) > 0) {
        changes[reader] = new_entries_of(*earlier.inputs[position].columns[0], *input.columns[0],
                                         network.encoding.is_language() && !nodes[reader].frozen);
      }
    }
  }
  for (std::size_t i = network.model.input_count(); i < nodes.size(); ++i) {
    channels[i] = channels_after(nodes[i], nodes, channels);
    if (const int input = nodes[i].inputs[0]; !channels[input].empty()) {
      // A zero both where the values pass and where they are mixed would never get a gradient.
      const Index source = channels[i].empty() ? AxisChange::zero : AxisChange::fresh;
      changes[i] = {change_of_channels(channels[input], source),
                    change_of_channels(in_a_flat_row(channels[input], nodes[input].shape), source)};
    }
  }
  return changes;
}

}  // namespace netkiln
