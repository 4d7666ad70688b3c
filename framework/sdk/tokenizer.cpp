#include <algorithm>
#include <bit>
#include <netkiln/tokenizer.hpp>
#include <utility>

namespace netkiln {
namespace {

constexpr std::size_t byte_slots = 256;

}  // namespace

TokenTable::TokenTable(std::vector<std::string> labels) : labels_(std::move(labels)) {
  index_labels();
}

void TokenTable::index_labels() {
  slots_.assign(byte_slots + std::bit_ceil(3 * labels_.size() + 16), -1);
  for (int token = 0; token < size(); ++token) {
    slots_[slot_of(labels_[token])] = token;
  }
}

std::size_t TokenTable::slot_of(std::string_view label) const {
  if (label.size() == 1) {
    return static_cast<unsigned char>(label[0]);
  }
  const std::size_t mask = slots_.size() - byte_slots - 1;
  for (std::size_t hash = std::hash<std::string_view>()(label);; ++hash) {
    const std::size_t slot = byte_slots + (hash & mask);
    if (slots_[slot] < 0 || labels_[slots_[slot]] == label) {
      return slot;
    }
  }
}

int TokenTable::find(std::string_view label) const { return slots_[slot_of(label)]; }

int TokenTable::add(std::string_view label) {
  int& slot = slots_[slot_of(label)];
  if (slot >= 0) {
    return slot;
  }
  const int token = slot = static_cast<int>(size());
  labels_.emplace_back(label);
  if (2 * labels_.size() > slots_.size() - byte_slots) {
    index_labels();
  }
  return token;
}

void PieceCounts::add(std::string_view piece) {
  const int number = pieces.add(piece);
  counts.resize(pieces.size());
  ++counts[number];
}

std::string_view Tokenizer::take_piece(std::string_view& text) const {
  return std::exchange(text, {});
}

std::vector<int> Tokenizer::encode(std::string_view piece) const {
  return {std::max(table.find(piece), 0)};
}

std::string Tokenizer::spell(int token, int /*previous*/) const { return table.labels().at(token); }

std::string_view Tokenizer::next_piece(std::string_view& text) const {
  if (text.empty()) {
    return {};
  }
  return use.is_cut ? take_line(text) : take_piece(text);
}

PieceCounts Tokenizer::count_pieces(const Column& prose, std::span<const Index> rows) const {
  PieceCounts counts;
  for (const Index row : rows) {
    std::string_view text = prose.prose(row);
    for (std::string_view piece; !(piece = next_piece(text)).empty();) {
      counts.add(piece);
    }
  }
  return counts;
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(text.size(), line.size() + 1));
  return line;
}

}  // namespace netkiln
