#include <algorithm>

#include "formats/table/records.hpp"
#include "predict/answer_writer.hpp"

namespace netkiln {
namespace {

class RowWriter : public TableWriter {
 public:
  RowWriter(const Network& network, const AnswerTable& table)
      : network_(network), parts_(table.parts()) {
    for (const AnswerPart& part : parts_) {
      if (const TargetEncoding* target = listed_labels(part)) {
        headings_.push_back({headed_name(target->head, "prediction"), Column::Kind::text});
      }
      for (const std::string& name : part.label_headings) {
        headings_.push_back({name, Column::Kind::text, part.labels});
      }
      for (const auto* names : {&part.headings, &part.quantile_headings}) {
        for (const std::string& name : *names) {
          headings_.push_back({name});
        }
      }
    }
  }

  /// Every heading must be one that some model's answers have, or first the id's.
  bool wrote(std::string_view start) const override {
    std::vector<std::string> cells;
    const std::size_t end = start.find('\n');
    split_rows(
        {std::string(start.substr(0, end != std::string_view::npos ? end : start.rfind(','))) +
             '\n',
         1, true},
        ',', 0,
        [&cells](const TableRow& row) { cells.assign(row.cells.begin(), row.cells.end()); });
    if (cells.size() > 1 && (cells[0] == network_.encoding.id_name || cells[0] == "file" ||
                             cells[0] == "id" || cells[0] == "sentence")) {
      cells.erase(cells.begin());
    }
    const bool has_classes =
        std::ranges::any_of(cells, [](auto& cell) { return cell.ends_with("prediction"); });
    const auto is_answer = [&](const std::string& cell) {
      const std::string_view last =
          std::string_view(cell).substr(cell.starts_with("p_") ? 0 : cell.find('.') + 1);
      const bool is_numbered = last.starts_with("prediction_") &&
                               last.find_first_not_of("0123456789", 11) == std::string_view::npos;
      return std::ranges::count(headings_, cell, &Heading::name) > 0 || last == "prediction" ||
             is_numbered || last == "loss" ||
             (has_classes && last.starts_with("p_") && cells.size() > 2);
    };
    return !cells.empty() && !cells[0].ends_with("loss") && std::ranges::all_of(cells, is_answer);
  }

  void add_cells(const NewSplit& rows, Index first, Index count, CellSink& cells) const override {
    for (Index row = 0; row < count; ++row) {
      cells.add_id(rows.raw, rows.split->file_row(first + row));
      for (const AnswerPart& part : parts_) {
        add_part(part, row, cells);
      }
      cells.end_row();
    }
  }

 private:
  /// Null unless the part is that of a head whose target is a list of labels.
  const TargetEncoding* listed_labels(const AnswerPart& part) const {
    const bool is_head = part.output >= 0 && part.output < std::ssize(network_.heads);
    const TargetEncoding* target = is_head ? &network_.heads[part.output].target : nullptr;
    return target != nullptr && !target->labels.empty() ? target : nullptr;
  }

  void add_part(const AnswerPart& part, Index row, CellSink& cells) const {
    if (const TargetEncoding* target = listed_labels(part)) {
      std::vector<std::string> likely;
      for (std::size_t i = 0; i < target->labels.size(); ++i) {
        if (part.numbers[row * target->labels.size() + i] > 0.5) {
          likely.push_back(target->labels[i]);
        }
      }
      cells.add_text(target->spelling.join(likely));
    }
    const Index labels = std::ssize(part.label_headings);
    for (Index i = 0; i < labels; ++i) {
      const Index label = part.classes[row * labels + i];
      cells.add_text(label < 0 ? std::string_view() : (*part.labels)[label]);
    }
    const Index numbers = std::ssize(part.headings);
    for (Index i = 0; i < numbers; ++i) {
      cells.add_number(part.numbers[row * numbers + i], part.detail);
    }
    const Index quantiles = std::ssize(part.quantile_headings);
    for (Index i = 0; i < quantiles; ++i) {
      cells.add_number(part.quantiles[row * quantiles + i], part.detail);
    }
  }

  const Network& network_;
  const std::vector<AnswerPart>& parts_;
};

}  // namespace

std::unique_ptr<TableWriter> row_writer(const Network& network, const AnswerTable& table) {
  return std::make_unique<RowWriter>(network, table);
}

}  // namespace netkiln
