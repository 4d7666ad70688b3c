#include "data/tokens/sentence_piece.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <netkiln/error.hpp>

#include "data/statistics.hpp"
#include "formats/text/cutting.hpp"
#include "support/files.hpp"

namespace netkiln {
namespace {

/// Rarer ones add nothing to the merges, and much to the time of finding them.
constexpr std::size_t most_pieces_learned_from = 500'000;

/// SentencePiece reads lines, and takes its own mark for a space. So these become bytes.
bool is_kept_as_bytes(const std::string& piece) {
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

std::string learn_byte_pairs(const PieceCounts& counts, Index most) {
  LongArray<Index> order = all_rows(std::ssize(counts.pieces));
  std::erase_if(order, [&counts](Index i) { return is_kept_as_bytes(counts.pieces[i]); });
  std::ranges::stable_sort(order, std::greater(), [&counts](Index i) { return counts.counts[i]; });
  order.resize(std::min(order.size(), most_pieces_learned_from));
  // It needs a line, and without a token for the space would spell that as the bytes of its mark.
  Index characters = 0;
  std::vector<std::string> lines;
  for (const Index i : order) {
    lines.push_back(fmt::format("{}\t{}", counts.pieces[i], counts.counts[i]));
    characters += std::ssize(counts.pieces[i]) * counts.counts[i];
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
    return sentence_piece().train(options, lines);
  } catch (const std::runtime_error& error) {
    // Its statuses have one code for all causes.
    if (std::string_view(error.what()).find("required_chars") != std::string_view::npos) {
      throw InputError("the text has more different characters than 'bpe' has tokens",
                       "raise the number in dataset.tokens");
    }
    throw;
  }
}

PieceModel load_byte_pairs(const std::string& model) { return sentence_piece().load(model); }

std::vector<int> apply_byte_pairs(const PieceModel& model, const std::string& piece) {
  if (!is_kept_as_bytes(piece)) {
    return model.encode(piece);
  }
  std::vector<int> tokens(piece.size());
  std::ranges::transform(piece, tokens.begin(), [](unsigned char byte) { return 1 + byte; });
  return tokens;
}

}  // namespace netkiln
