#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <netkiln/words.hpp>
#include <numeric>

#include "formats/spelling.hpp"
#include "formats/text/module/interface.hpp"
#include "support/files.hpp"

namespace netkiln {
namespace {

/// Rarer ones add nothing to the merges, and much to the time of finding them.
constexpr std::size_t most_pieces_learned_from = 500'000;

/// Before it come "unknown" and a token for each byte.
constexpr int first_learned_token = 257;

std::string hex_text(std::string_view bytes) {
  std::string text;
  for (const unsigned char byte : bytes) {
    fmt::format_to(std::back_inserter(text), "{:02x}", byte);
  }
  return text;
}

std::string bytes_of_hex(const std::string& text) {
  std::string bytes(text.size() / 2, '\0');
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    bytes[i] = static_cast<char>(std::stoi(text.substr(2 * i, 2), nullptr, 16));
  }
  return bytes;
}

/// SentencePiece reads lines, and takes its own mark for a space. So these become bytes.
bool is_kept_as_bytes(std::string_view piece) {
  return static_cast<unsigned char>(piece[0]) < ' ' || piece == space_mark;
}

const SentencePieceModule& sentence_piece() {
  static const SentencePieceModule* const module = [] {
    const std::filesystem::path path = library_path().parent_path() / "libnetkiln_sentencepiece.so";
    // The sanitizers refuse this flag in dlopen, though the module links their runtime first.
    void* library = dlmopen(LM_ID_BASE, path.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_DEEPBIND);
    void* entry = library != nullptr ? dlsym(library, "netkiln_sentencepiece") : nullptr;
    if (entry == nullptr) {
      throw InputError(std::string("'bpe' tokens need SentencePiece: ") + dlerror(),
                       "copy the whole installation, and install Debian's libsentencepiece0");
    }
    return reinterpret_cast<const SentencePieceModule* (*)()>(entry)();
  }();
  return *module;
}

}  // namespace

std::string BytePairs::learn(const PieceCounts& counts, Index most) {
  const std::vector<std::string>& pieces = counts.pieces.labels();
  LongArray<Index> order(pieces.size());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&pieces](Index i) { return is_kept_as_bytes(pieces[i]); });
  std::ranges::stable_sort(order, std::greater(), [&counts](Index i) { return counts.counts[i]; });
  order.resize(std::min(order.size(), most_pieces_learned_from));
  // It needs a line, and without a token for the space would spell that as the bytes of its mark.
  Index characters = 0;
  std::vector<std::string> lines;
  for (const Index i : order) {
    lines.push_back(fmt::format("{}\t{}", pieces[i], counts.counts[i]));
    characters += std::ssize(pieces[i]) * counts.counts[i];
  }
  lines.push_back(fmt::format(" \t{}", characters / 100 + 1));
  const SentencePieceModule::Options options{{"input_format", "tsv"},
                                             {"model_type", "bpe"},
                                             {"vocab_size", std::to_string(most)},
                                             {"hard_vocab_limit", "false"},
                                             {"byte_fallback", "true"},
                                             {"normalization_rule_name", "identity"},
                                             {"add_dummy_prefix", "false"},
                                             {"remove_extra_whitespaces", "false"},
                                             {"allow_whitespace_only_pieces", "true"},
                                             {"bos_id", "-1"},
                                             {"eos_id", "-1"},
                                             {"num_threads", "1"}};
  try {
    return hex_text(sentence_piece().train(options, lines));
  } catch (const std::runtime_error& error) {
    // Its statuses have one code for all causes.
    if (std::string_view(error.what()).find("required_chars") != std::string_view::npos) {
      throw InputError("the text has more different characters than 'bpe' has tokens",
                       "raise the number in dataset.tokens");
    }
    throw;
  }
}

BytePairs BytePairs::load(const std::string& model) {
  PieceModel loaded = sentence_piece().load(bytes_of_hex(model));
  if (std::ssize(loaded.labels) < first_learned_token) {
    throw std::invalid_argument("its tokens are missing or repeated");
  }
  return {std::move(loaded.labels), [encode = std::move(loaded.encode)](std::string_view piece) {
            if (!is_kept_as_bytes(piece)) {
              return encode(piece);
            }
            std::vector<int> tokens(piece.size());
            std::ranges::transform(piece, tokens.begin(),
                                   [](unsigned char byte) { return 1 + byte; });
            return tokens;
          }};
}

std::string BytePairs::spell(int token) const {
  if (token > 0 && token < first_learned_token) {
    return {static_cast<char>(token - 1)};
  }
  std::string text = labels.at(token);
  replace_every(text, space_mark, " ");
  return text;
}

}  // namespace netkiln
