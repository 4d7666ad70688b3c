#include "report/page/examples.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "archive/restore.hpp"
#include "config/tree.hpp"
#include "data/tokens/subwords.hpp"
#include "formats/pictures/png_bytes.hpp"
#include "report/chart.hpp"
#include "runner/figure_gatherer.hpp"
#include "support/hash.hpp"
#include "support/messages.hpp"
#include "support/text.hpp"
#include "train/generation.hpp"
#include "train/picture_tiles.hpp"
#include "train/row_sample.hpp"

namespace netkiln {
namespace {

std::string clock_text(double hours) {
  const long minutes = std::lround(hours * 60);
  return fmt::format("{:02}:{:02}", minutes / 60, minutes % 60);
}

std::string date_text(double days) {
  const std::chrono::year_month_day date{
      std::chrono::sys_days(std::chrono::days(std::lround(std::floor(days))))};
  const double part = days - std::floor(days);
  return fmt::format("{}-{:02}-{:02}{}", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()),
                     part > 0 ? ' ' + clock_text(24 * part) : "");
}

std::string number_text(const Cells& cells, Index row, Index position) {
  return cells.type == Cells::Type::f64
             ? fmt::format("{}", cells.at(row, position))
             : fmt::format("{}", static_cast<float>(cells.at(row, position)));
}

std::string prose_text(const Column& column, Index row) {
  constexpr std::size_t most_bytes = 600;
  std::string bytes(column.prose(row).substr(0, most_bytes));
  return one_line(take_characters(bytes, false)) +
         (column.prose(row).size() > most_bytes ? "…" : "");
}

/// Steps × channels have a picture's shape too.
bool is_picture(const Column& column) {
  return column.kind == Column::Kind::array && picture_shape(column.shape);
}

std::string cell_text(const Column& column, Index row) {
  constexpr Index most_values = 12;
  if (column.kind == Column::Kind::prose) {
    return prose_text(column, row);
  }
  if (column.has_steps()) {
    return counted(column.length(row), "step") + " of " + counted(column.cells.stride, "channel");
  }
  const double value = column.cells.at(row);
  if (std::isnan(value)) {
    return "missing";
  }
  if (column.kind == Column::Kind::text) {
    return column.texts.at(static_cast<Index>(value));
  }
  if (column.kind == Column::Kind::date || column.kind == Column::Kind::time) {
    return column.kind == Column::Kind::date ? date_text(value) : clock_text(value);
  }
  std::string text;
  for (Index i = 0; i < std::min(column.shape.size(), most_values); ++i) {
    text += (i > 0 ? ", " : "") + number_text(column.cells, row, i);
  }
  return text + (column.shape.size() > most_values ? ", …" : "") +
         (column.unit.empty() ? "" : ' ' + column.unit);
}

/// Large pictures keep every nth pixel, so that a page stays small.
std::string address_of(const PictureTile& tile) {
  constexpr Index longest_side = 192;
  const Index step = (std::max(tile.height, tile.width) + longest_side - 1) / longest_side;
  PictureTile small{(tile.height + step - 1) / step, (tile.width + step - 1) / step};
  for (Index y = 0; y < tile.height; y += step) {
    for (Index x = 0; x < tile.width; x += step) {
      small.pixels.push_back(tile.pixels[y * tile.width + x]);
    }
  }
  return "data:image/png;base64," +
         base64(png_bytes(small.height, small.width, small.pixels[0].data(), "example"));
}

}  // namespace

RunExamples::RunExamples(const Run& run, const ExampleRequest& request)
    : experiment_(run_experiment(run, request.loading)),
      network_(run_network(run, experiment_)),
      data_(run_data(run, experiment_, request.data_folder, true)) {}

Figures RunExamples::figures() const {
  FigureGatherers gatherers(network_, data_);
  Evaluator(network_).measure(split(),
                              [&gatherers](const Answers& answers) { gatherers.add(answers); });
  Figures figures{summarize_layers(network_)};
  gatherers.finish(figures);
  return figures;
}

Entries<std::string> RunExamples::inputs(const std::string& head, const RowFigure& row) const {
  constexpr Index most_columns = 40;
  const RawRows& rows = data_.last_rows;
  Entries<std::string> cells;
  Index left_out = 0;
  for (const Column& column : rows.columns) {
    const bool is_shown = (column.role == Column::Role::input || column.role == Column::Role::id) &&
                          !is_picture(column);
    if (is_shown && row.file_row >= 0 && row.file_row < rows.count &&
        std::ssize(cells) < most_columns) {
      cells.emplace_back(column.name.empty() ? column.field : column.name,
                         cell_text(column, row.file_row));
      if (const std::string tags = wrong_tags(head_named(head), column, row); !tags.empty()) {
        cells.emplace_back("wrong:", tags);
      }
    } else if (is_shown) {
      ++left_out;
    }
  }
  if (left_out > 0) {
    cells.emplace_back("and", counted(left_out, "more column"));
  }
  return cells;
}

std::string RunExamples::wrong_tags(Index number, const Column& words, const RowFigure& row) const {
  const Head& head = network_.heads[number];
  if (words.kind != Column::Kind::prose || !words.tokens.is_cut ||
      head.meaning != Head::Meaning::classes || head.positions() == 1 || row.row < 0 ||
      row.row >= split().rows()) {
    return {};
  }
  const std::vector<std::string>& tags = head.target.targets.classes;
  std::vector<std::string> mistakes;
  Evaluator(network_).measure(ChosenRows(split(), {row.row}), [&](const Answers& answers) {
    const Predictions& own = answers.heads[number];
    std::string_view rest = words.prose(row.file_row);
    for (const Index step : word_steps(*network_.encoding.inputs[0].columns[0]->tokens(), rest)) {
      const std::string_view word = take_line(rest);
      if (step < own.rows() && !std::isnan(own.targets[step]) &&
          own.true_class(step) != own.predicted_class(step)) {
        mistakes.push_back(fmt::format("{} ({} for {})", word, tags[own.predicted_class(step)],
                                       tags[own.true_class(step)]));
      }
    }
  });
  return joined(mistakes);
}

ForecastContext RunExamples::context(const ForecastFigure& figure) const {
  const auto& forecast = network_.encoding.forecast;
  return forecast ? context_of(figure, data_.last_rows, *forecast) : ForecastContext();
}

Index RunExamples::head_named(const std::string& name) const {
  const auto head = std::ranges::find(network_.heads, name, &Head::name);
  if (head == network_.heads.end()) {
    throw InputError(
        "the run's figures are of a head " + in_quotes(name) + ", which its model lacks",
        "copy the run again");
  }
  return head - network_.heads.begin();
}

std::optional<Shape> RunExamples::answer_shape(const Head& head) const {
  const Shape& shape = head.target.shape;
  if (head.meaning == Head::Meaning::classes) {
    return shape.rank() >= 2 ? picture_shape(shape) : std::nullopt;
  }
  const Shape input = network_.encoding.inputs[0].shape();
  return head.needed != shape.size()
             ? std::nullopt
             : picture_shape(shape.rank() == 1 && shape.size() == input.size() ? input : shape);
}

bool RunExamples::has_pictures(const std::string& head) const {
  return answer_shape(network_.heads[head_named(head)]) ||
         std::ranges::any_of(network_.encoding.inputs, [](const InputEncoding& input) {
           return is_picture(input.columns[0]->column());
         });
}

std::string RunExamples::picture_order(const std::string& name) const {
  const Head& head = network_.heads[head_named(name)];
  if (!answer_shape(head)) {
    return {};
  }
  return head.target.input.empty() ? ", each with its target and then the model's answer"
                                   : ", each beside its reconstruction";
}

std::vector<std::string> RunExamples::pictures(const std::string& name,
                                               const RowFigure& row) const {
  if (row.row < 0 || row.row >= split().rows()) {
    return {};
  }
  std::vector<PictureTile> tiles;
  for (Index input = 0; input < std::ssize(network_.encoding.inputs); ++input) {
    if (is_picture(network_.encoding.inputs[input].columns[0]->column())) {
      add_input_tiles(network_.encoding, split(), input, row.row, tiles);
    }
  }
  const Index number = head_named(name);
  const Head& head = network_.heads[number];
  if (const std::optional<Shape> shape = answer_shape(head)) {
    Evaluator(network_).measure(ChosenRows(split(), {row.row}), [&](const Answers& answers) {
      const Predictions& own = answers.heads[number];
      if (head.meaning == Head::Meaning::classes) {
        std::vector<Index> truth;
        std::vector<Index> predicted;
        for (Index pixel = 0; pixel < own.rows(); ++pixel) {
          truth.push_back(std::isnan(own.targets[pixel]) ? 0 : own.true_class(pixel));
          predicted.push_back(own.predicted_class(pixel));
        }
        tiles.insert(tiles.end(), {class_tile(*shape, truth), class_tile(*shape, predicted)});
        return;
      }
      // Both in the target's levels, so that a faint answer looks faint.
      std::vector<double> truth(own.targets.all().begin(), own.targets.all().end());
      std::ranges::for_each(truth, [](double& value) {
        value = std::isnan(value) ? 0 : std::round(value * 1e4) / 1e4;
      });
      if (head.target.input.empty()) {
        add_tiles(*shape, truth, levels_of(truth), tiles);
      }
      add_tiles(*shape, std::vector<double>(own.outputs.all().begin(), own.outputs.all().end()),
                levels_of(truth), tiles);
    });
  }
  std::vector<std::string> addresses(tiles.size());
  std::ranges::transform(tiles, addresses.begin(), address_of);
  return addresses;
}

}  // namespace netkiln
