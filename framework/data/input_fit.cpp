#include "data/input_fit.hpp"

#include <fmt/format.h>

#include "data/encoders/kinds.hpp"
#include "data/statistics.hpp"
#include "formats/parallel_tasks.hpp"
#include "support/messages.hpp"
#include "support/text.hpp"

namespace netkiln {
namespace {

constexpr double most_unknown_share = 0.2;

/// Of a pretrained model's tokens in the first rows, or else 0.
double unknown_share(const Encoder& encoder, const Column& tokens, Index rows) {
  const Vocabulary* vocabulary = encoder.tokens();
  if (vocabulary == nullptr || !vocabulary->traits().is_pretrained) {
    return 0;
  }
  double all = 0;
  double unknown = 0;
  for (Index row = 0; row < std::min<Index>(rows, 1000); ++row) {
    for (Index step = 0; step < tokens.length(row); ++step, ++all) {
      unknown += tokens.at(row, step) == vocabulary->traits().unknown ? 1 : 0;
    }
  }
  return unknown / std::max(all, 1.0);
}

}  // namespace

const Vocabulary* stored_byte_pairs(const Encoding* stored, const Column& column) {
  if (stored == nullptr || column.kind != Column::Kind::prose) {
    return nullptr;
  }
  for (const InputEncoding& input : stored->inputs) {
    const Vocabulary* tokens = input.columns[0]->tokens();
    if (input.columns[0]->column().name == column.name && tokens != nullptr &&
        tokens->has_model() && !tokens->traits().is_pretrained && tokens->is_open()) {
      return tokens;
    }
  }
  return nullptr;
}

Encoding fit_inputs(const RawData& data, std::span<const Index> rows, bool contains_far_values,
                    std::vector<Diagnostic>& warnings, const Encoding* tokenizers) {
  const std::vector<const Column*> columns = data.train.with(Column::Role::input);
  std::vector<std::shared_ptr<const Encoder>> encoders(columns.size());
  std::vector<std::vector<Diagnostic>> said(columns.size());
  const std::vector<RunningMoments> moments = moments_of(columns, rows);
  parallel_tasks(std::ssize(columns), [&](Index i) {
    if (const Vocabulary* stored = stored_byte_pairs(tokenizers, *columns[i])) {
      encoders[i] = token_encoder(*columns[i], *stored);
      return;
    }
    encoders[i] =
        fit_encoder({*columns[i], rows, moments[i], data.max_categories, data.bins,
                     contains_far_values, said[i], data.train.timeline.window > 0, data.calendar});
  });
  const Column* id = data.train.find(Column::Role::id);
  Encoding encoding{.id_name = id != nullptr ? id->name : "",
                    .file_columns = data.train.file_columns};
  if (const Column* weights = data.train.find(Column::Role::weight)) {
    encoding.weight_name = weights->name;
  }
  for (std::size_t i = 0; i < columns.size(); ++i) {
    encoding.add(encoders[i]);
    warnings.insert(warnings.end(), said[i].begin(), said[i].end());
  }
  return encoding;
}

std::vector<std::string> describe_inputs(const Encoding& encoding, const RawRows& rows) {
  constexpr Index most_shown = 200;
  std::vector<const Encoder*> encoders;
  for (const InputEncoding& input : encoding.inputs) {
    for (const auto& encoder : input.columns) {
      encoders.push_back(encoder.get());
    }
  }
  if (encoders.size() == 1 && encoding.inputs[0].is_array()) {
    return {};
  }
  std::vector<std::vector<std::string>> table(std::min(std::ssize(encoders), most_shown));
  std::vector<const Column*> columns = rows.with(Column::Role::input);
  columns.resize(table.size());
  const std::vector<RunningMoments> moments = moments_of(columns, all_rows(rows.count));
  parallel_for(std::ssize(table), [&](Index i) {
    const Column& column = *columns[i];
    std::string made = encoders[i]->describe();
    if (const Index missing = column.has_steps() ? 0 : rows.count - moments[i].count();
        missing > 0) {
      made += fmt::format("; {} missing{}", with_commas(missing),
                          column.kind == Column::Kind::text ? "" : ", imputed");
    }
    const std::string unit = column.kind == Column::Kind::date
                                 ? "days"
                                 : (column.kind == Column::Kind::time ? "hours" : column.unit);
    table[i] = {"  " + shown(column.name),
                kind_word(column.kind) + (unit.empty() ? "" : ", in " + shown(unit)), made};
  });
  std::vector<std::string> lines{format_table(table, "lll")};
  lines[0].erase(lines[0].find_last_not_of('\n') + 1);
  if (std::ssize(encoders) > most_shown) {
    lines.push_back("  and " + counted(std::ssize(encoders) - most_shown, "more column"));
  }
  return lines;
}

std::vector<std::string> describe_cuts(const Encoding& encoding, const RawRows& rows) {
  std::vector<std::string> lines;
  std::size_t first = 0;
  for (const InputEncoding& input : encoding.inputs) {
    if (Surprises cuts; rows.count > 0 && rows.columns[first].has_steps()) {
      input.columns[0]->review(rows.columns[first], rows.count, 0, cuts);
      if (cuts.count > 0) {
        lines.push_back("in " + rows.source + ", " + input.columns[0]->explain(cuts));
      }
      if (const double share = unknown_share(*input.columns[0], rows.columns[first], rows.count);
          share > most_unknown_share) {
        lines.push_back(fmt::format(
            "in {}, {:.0f}% of the tokens of {} are unknown to the pretrained model; for another "
            "language, choose a multilingual one",
            rows.source, 100 * share, in_quotes(input.name)));
      }
    }
    first += input.columns.size();
  }
  return lines;
}

}  // namespace netkiln
