#include "data/tokens/sentence_piece.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "data/statistics.hpp"
#include "formats/text/cutting.hpp"
#include "support/files.hpp"
#include "support/messages.hpp"
#include "support/process.hpp"

namespace netkiln {
namespace {

/// Rarer ones add nothing to the merges, and much to the time of finding them.
constexpr std::size_t most_pieces_learned_from = 500'000;

/// SentencePiece reads lines, and takes its own mark for a space. So these become bytes.
bool is_kept_as_bytes(const std::string& piece) {
  return static_cast<unsigned char>(piece[0]) < ' ' || piece == space_mark;
}

/// It runs in the folder, since a model records the paths that it was given.
std::string run_sentence_piece(const TemporaryFolder& folder, std::vector<std::string> arguments,
                               std::string_view input = {}) {
  const std::string program = arguments[0];
  arguments.insert(arguments.begin(), {"env", "--chdir", folder.path()});
  arguments.emplace_back("--minloglevel=2");
  ProcessResult result = run_process(arguments, input);
  if (result.status == not_found_status) {
    throw InputError("'bpe' tokens need SentencePiece's program " + program + ", which is not here",
                     "install it (Debian: sentencepiece)");
  }
  if (result.err.find("required_chars") != std::string::npos) {
    throw InputError("the text has more different characters than 'bpe' has tokens",
                     "raise the number in dataset.tokens");
  }
  if (result.status != 0) {
    throw std::runtime_error(program + " failed: " + shown(result.err));
  }
  return std::move(result.out);
}

}  // namespace

std::pair<std::string, std::vector<std::string>> learn_byte_pairs(const PieceCounts& counts,
                                                                  Index most) {
  std::vector<Index> order = all_rows(std::ssize(counts.pieces));
  std::erase_if(order, [&counts](Index i) { return is_kept_as_bytes(counts.pieces[i]); });
  std::ranges::stable_sort(order, std::greater(), [&counts](Index i) { return counts.counts[i]; });
  order.resize(std::min(order.size(), most_pieces_learned_from));
  // It needs a line, and without a token for the space would spell that as the bytes of its mark.
  Index characters = 0;
  std::string table;
  for (const Index i : order) {
    table += fmt::format("{}\t{}\n", counts.pieces[i], counts.counts[i]);
    characters += std::ssize(counts.pieces[i]) * counts.counts[i];
  }
  table += fmt::format(" \t{}\n", characters / 100 + 1);
  const TemporaryFolder folder;
  write_file(folder.path() / "pieces", table);
  run_sentence_piece(
      folder,
      {"spm_train", "--input=pieces", "--input_format=tsv", "--model_prefix=bpe",
       "--model_type=bpe", fmt::format("--vocab_size={}", most), "--hard_vocab_limit=false",
       "--byte_fallback=true", "--normalization_rule_name=identity", "--add_dummy_prefix=false",
       "--remove_extra_whitespaces=false", "--allow_whitespace_only_pieces=true", "--bos_id=-1",
       "--eos_id=-1", "--num_threads=1"});
  std::vector<std::string> labels;
  std::istringstream lines(read_file(folder.path() / "bpe.vocab"));
  for (std::string line; std::getline(lines, line);) {
    labels.push_back(line.substr(0, line.rfind('\t')));
  }
  return {read_file(folder.path() / "bpe.model"), std::move(labels)};
}

std::vector<std::vector<int>> apply_byte_pairs(const std::string& model, Index size,
                                               const std::vector<std::string>& pieces) {
  std::string input;
  for (const std::string& piece : pieces) {
    input += is_kept_as_bytes(piece) ? "" : piece + '\n';
  }
  const TemporaryFolder folder;
  write_file(folder.path() / "bpe.model", model);
  std::istringstream lines(
      run_sentence_piece(folder, {"spm_encode", "--model=bpe.model", "--output_format=id"}, input));
  std::vector<std::vector<int>> all;
  for (const std::string& piece : pieces) {
    std::vector<int>& tokens = all.emplace_back();
    if (is_kept_as_bytes(piece)) {
      std::ranges::transform(piece, std::back_inserter(tokens),
                             [](unsigned char byte) { return 1 + byte; });
      continue;
    }
    std::string line;
    std::getline(lines, line);
    std::istringstream words(line);
    for (int token = 0; words >> token && token >= 0 && token < size;) {
      tokens.push_back(token);
    }
    if (tokens.empty() || !words.eof()) {
      throw std::runtime_error("spm_encode gave no tokens of this model for " + in_quotes(piece));
    }
  }
  return all;
}

}  // namespace netkiln
