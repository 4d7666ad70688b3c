#include <fmt/format.h>

#include <algorithm>

#include "formats/spelling.hpp"
#include "formats/table/records.hpp"
#include "predict/answer_writer.hpp"

namespace netkiln {
namespace {

class CsvWriter : public AnswerWriter {
 public:
  CsvWriter(const Network& network, const AnswerTable& table)
      : network_(network), parts_(table.parts()) {}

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
    const std::vector<std::string> own = headings();
    const bool has_classes =
        std::ranges::any_of(cells, [](auto& cell) { return cell.ends_with("prediction"); });
    const auto is_answer = [&](const std::string& cell) {
      const std::string_view last =
          std::string_view(cell).substr(cell.starts_with("p_") ? 0 : cell.find('.') + 1);
      const bool is_numbered = last.starts_with("prediction_") &&
                               last.find_first_not_of("0123456789", 11) == std::string_view::npos;
      return std::ranges::count(own, cell) > 0 || last == "prediction" || is_numbered ||
             last == "loss" || (has_classes && last.starts_with("p_") && cells.size() > 2);
    };
    return !cells.empty() && !cells[0].ends_with("loss") && std::ranges::all_of(cells, is_answer);
  }

  void add(const NewSplit& rows, Index first, Index count, const Sink& write) override {
    const Column* id = rows.raw.find(Column::Role::id);
    std::string text;
    if (rows.first_row + first == 0) {
      text = id != nullptr ? csv_cell(id->name) + ',' : "";
      for (const std::string& heading : headings()) {
        text += csv_cell(heading) + ',';
      }
      text.back() = '\n';
    }
    for (Index row = 0; row < count; ++row) {
      text += id != nullptr ? id_cell(rows.raw, rows.split->file_row(first + row)) : "";
      for (const AnswerPart& part : parts_) {
        append_part(part, row, text);
      }
      text.back() = '\n';
    }
    write(text);
  }

 private:
  std::vector<std::string> headings() const {
    std::vector<std::string> all;
    for (const AnswerPart& part : parts_) {
      all.insert(all.end(), part.label_headings.begin(), part.label_headings.end());
      all.insert(all.end(), part.headings.begin(), part.headings.end());
    }
    return all;
  }

  static void append_part(const AnswerPart& part, Index row, std::string& text) {
    const Index labels = std::ssize(part.label_headings);
    for (Index i = 0; i < labels; ++i) {
      const Index label = part.classes[row * labels + i];
      text += (label < 0 ? "" : csv_cell((*part.labels)[label])) + ',';
    }
    const Index numbers = std::ssize(part.headings);
    for (Index i = 0; i < numbers; ++i) {
      append_number(part.numbers[row * numbers + i], part.detail, text);
    }
  }

  const Network& network_;
  const std::vector<AnswerPart>& parts_;
};

}  // namespace

void append_number(double number, double detail, std::string& text) {
  if (detail > 0 && !std::isnan(number)) {
    const int digits = 7 + static_cast<int>(std::log10(std::max(std::abs(number) / detail, 1.0)));
    fmt::format_to(std::back_inserter(text), "{:.{}g}", number, std::min(digits + 1, 17));
  } else if (!std::isnan(number)) {
    fmt::format_to(std::back_inserter(text), "{}", static_cast<float>(number));
  }
  text += ',';
}

std::string id_cell(const RawRows& rows, Index row) {
  const Column* id = rows.find(Column::Role::id);
  if (id == nullptr || std::isnan(id->cells.at(row))) {
    return id == nullptr ? "" : ",";
  }
  const auto value = static_cast<Index>(id->cells.at(row));
  return (id->kind == Column::Kind::text ? csv_cell(id->texts[value]) : std::to_string(value)) +
         ',';
}

std::unique_ptr<AnswerWriter> csv_writer(const Network& network, const AnswerTable& table) {
  return std::make_unique<CsvWriter>(network, table);
}

}  // namespace netkiln
