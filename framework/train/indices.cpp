#include "train/indices.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace netkiln {
namespace {

/// Calls `use(row, values)` with that part of each row, without its padding.
template <class Use>
void for_each_part(const Encoding& encoding, const Split& split, const InputSource& source,
                   Index size, const Use& use) {
  const InputEncoding& input = encoding.inputs[source.input];
  const Shape shape = input.shape();
  std::vector<float> values(shape.size());
  for (Index row = 0; row < split.rows(); ++row) {
    split.gather_input(source.input, {&row, 1}, {values.data(), 1, shape.size()});
    Index steps = shape[0];
    if (input.is_uneven()) {
      split.gather_lengths(source.input, {&row, 1}, {&steps, 1});
    }
    use(row, std::span(values).subspan(source.first, size * steps / shape[0]));
  }
}

}  // namespace

Index count_indices(const Encoding& encoding, const Split& split, const InputSource& source,
                    Index size) {
  float largest = 0;
  for_each_part(encoding, split, source, size, [&largest](Index /*row*/, std::span<float> values) {
    largest = std::max(largest, std::ranges::max(values));
  });
  return static_cast<Index>(std::min(largest, 1e18F)) + 1;
}

void require_indices(const Network& network, const Split& split, const std::string& rows,
                     Index first_row) {
  for (std::size_t number = 0; number < network.sources.size(); ++number) {
    const Node& input = network.model.nodes()[number];
    const InputSource& source = network.sources[number];
    if (input.vocabulary == 0 || network.encoding.inputs[source.input].vocabulary() > 0) {
      continue;
    }
    const auto is_whole = [](float value) { return value >= 0 && value == std::floor(value); };
    const auto check = [&](Index row, std::span<float> values) {
      const auto bad = std::ranges::find_if(values, [&](float value) {
        return !is_whole(value) || value >= static_cast<float>(input.vocabulary);
      });
      if (bad == values.end()) {
        return;
      }
      throw InputError(
          fmt::format("{}: row {} has {} at position {} of '{}', but an index is a whole number "
                      "from 0 to {}",
                      rows, first_row + split.file_row(row) + 1, *bad,
                      source.first + (bad - values.begin()) + 1, input.name, input.vocabulary - 1),
          is_whole(*bad)
              ? fmt::format("correct it, or train with 'count: {}' in the embedding",
                            count_indices(network.encoding, split, source, input.shape.size()))
              : "an embedding reads unscaled integers; of a table, the columns under 'embed'");
    };
    for_each_part(network.encoding, split, source, input.shape.size(), check);
  }
}

}  // namespace netkiln
