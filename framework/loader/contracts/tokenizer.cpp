#include <algorithm>

#include "formats/spelling.hpp"
#include "formats/step_rows.hpp"
#include "loader/contracts/contracts.hpp"

namespace netkiln {
namespace {

std::vector<float> tokens_of_text(const Tokenizer& tokenizer, std::string_view text,
                                  ProbeReport& report) {
  std::vector<float> all;
  for (std::size_t left = text.size(); report.findings.empty(); left = text.size()) {
    const std::string_view piece = tokenizer.next_piece(text);
    if (piece.empty()) {
      break;
    }
    const std::vector<int> tokens = tokenizer.encode(piece);
    if (text.size() >= left) {
      report.findings.emplace_back("take_piece leaves its piece on the text");
    } else if (tokenizer.traits().keeps_pieces && tokens.size() != 1) {
      report.findings.emplace_back("it says keeps_pieces, but a piece is not one token");
    } else if (std::ranges::any_of(tokens, [&tokenizer](int token) {
                 return token < 0 || token >= tokenizer.table.size();
               })) {
      report.findings.emplace_back("encode gives a token that the table lacks");
    }
    all.insert(all.end(), tokens.begin(), tokens.end());
  }
  return all;
}

}  // namespace

ProbeReport try_contract(const Choice<Tokenizer>& choice) {
  const std::string_view known = "The cat sat on the mat. The café's cat ate 12 fish.\n";
  const std::string text = std::string(known) + "Unseen: Zürich, 東京, 3.5 and 😀";
  const std::unique_ptr<Tokenizer> fitted = choice.make();
  ProbeReport report;
  // Fitting would never end if no piece left the text.
  if (std::string_view rest = known; !fitted->next_piece(rest).empty() && rest == known) {
    report.findings.emplace_back("take_piece leaves its piece on the text");
    return report;
  }
  StepRows<std::uint8_t> bytes;
  bytes.add_row(known);
  bytes.add_row(known);
  Column prose{.kind = Column::Kind::prose};
  std::move(bytes).move_into(prose);
  fitted->fit(prose, std::vector<Index>{0, 1});
  const std::unique_ptr<Tokenizer> stored = choice.make();
  stored->table = fitted->table;
  stored->model = fitted->model;
  fitted->setup();
  stored->setup();
  if (!is_utf8(fitted->model) || !std::ranges::all_of(fitted->table.labels(), is_utf8)) {
    report.findings.emplace_back("its table or its model is not UTF-8, so no run can store it");
  }
  const std::vector<float> tokens = tokens_of_text(*fitted, text, report);
  const std::vector<float> again = tokens_of_text(*stored, text, report);
  if (report.findings.empty() && tokens != again) {
    report.findings.emplace_back("a new one with the same table and model gives other tokens");
  }
  report.checked.emplace_back("texts that it has and has not seen, also once it is stored");
  return report;
}

}  // namespace netkiln
