#include "data/pretrained_inputs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <netkiln/formats.hpp>

#include "data/encoders/kinds.hpp"
#include "data/statistics.hpp"
#include "data/tokens/subwords.hpp"
#include "formats/pictures/loading.hpp"
#include "formats/text/prose.hpp"
#include "support/messages.hpp"
#include "weights/text_form.hpp"

namespace netkiln {
namespace {

ModelFiles files_of(const AnyChoice& choice) {
  const Value* revision = choice.value().find("revision");
  return ModelFiles::open(choice.value().find("from")->text,
                          revision != nullptr ? revision->text : "");
}

/// A pretrained layer, and an input of the model that it reads.
struct PretrainedReader {
  /// Empty for the only one.
  std::string input;
  const Choice<Layer>* layer;

  /// Shows what goes wrong at the layer.
  template <class Work>
  auto with_files(const Work& work) const {
    try {
      return work(files_of(*layer));
    } catch (const InputError& error) {
      throw layer->locate(error);
    }
  }

  Reading reading() const {
    const std::optional<ImageForm> form = with_files(ImageForm::of);
    return form ? form->reading() : verbatim_reading();
  }

  AnyChoice tokenizer() const {
    Value value = Value::map().set("type", Value::of_text("pretrained"));
    for (const char* key : {"from", "revision"}) {
      if (const Value* option = layer->value().find(key)) {
        value.set(key, *option);
      }
    }
    return {value, layer->registry()};
  }

  /// Equal for two models that can share an input.
  std::pair<Reading, std::string> preprocessing() const {
    return {reading(), with_files([](const ModelFiles& files) {
              return files.has("tokenizer.json") ? files.sha256("tokenizer.json") : "";
            })};
  }
};

/// A formula or a dropout that varies an input on the way does not hide it.
std::vector<PretrainedReader> pretrained_readers(const Experiment& experiment) {
  std::vector<PretrainedReader> readers;
  std::map<std::string, std::vector<std::string>> inputs_of_layers;
  std::vector<std::string> previous{""};
  for (const Choice<Layer>& layer : experiment.model.layers) {
    const LayerPlacement placement = LayerPlacement::of(layer);
    std::vector<std::string> inputs =
        placement.inputs.empty() ? previous : std::vector<std::string>();
    for (const std::string& name : placement.inputs) {
      const auto known = inputs_of_layers.find(name);
      const bool is_renamed = experiment.model.inputs.size() == 1;
      std::ranges::copy(known != inputs_of_layers.end()
                            ? known->second
                            : std::vector{is_renamed ? std::string() : name},
                        std::back_inserter(inputs));
    }
    for (std::size_t i = 0; i < inputs.size() && layer.type() == "pretrained"; ++i) {
      readers.push_back({inputs[i], &layer});
    }
    const bool passes_on = layer.type() == "formula" || layer.type() == "dropout";
    previous = inputs_of_layers[placement.name] = passes_on ? inputs : std::vector<std::string>();
  }
  return readers;
}

/// Null if none reads it.
const PretrainedReader* reader_of(const std::vector<PretrainedReader>& readers,
                                  const Column& column) {
  const PretrainedReader* found = nullptr;
  for (const PretrainedReader& reader : readers) {
    // An answer is written in the tokens of its prompt.
    if (!reader.input.empty() && reader.input != column.field && !column.tokens.is_dialogue) {
      continue;
    }
    if (found != nullptr && found->preprocessing() != reader.preprocessing()) {
      throw InputError(
          fmt::format(
              "two pretrained layers read {}, but their models prepare it in different ways",
              in_quotes(column.field)),
          "give each a column of its own", reader.layer->place("from"));
    }
    found = found != nullptr ? found : &reader;
  }
  return found;
}

void adapt_prose(const PretrainedReader& reader, const Value* context, Column& column) {
  const TextLengths lengths = reader.with_files(text_lengths);
  column.tokens.tokenizer = reader.tokenizer();
  column.reading = verbatim_reading();
  column.shape = {std::min(context != nullptr ? column.shape[0] : lengths.usual,
                           std::min(lengths.most, longest_context))};
  // Here the mistakes in its files get a place.
  reader.with_files(
      [&column](const ModelFiles& /*files*/) { return Vocabulary(column, {}).size(); });
}

/// Arrays that have values below zero are normalized already.
void adapt_images(const PretrainedReader& reader, const RawRows& train, Column& column) {
  const bool is_from_files = column.reading.contains("background");
  const Shape& shape = column.shape;
  const bool is_image = shape.rank() == 2 || (shape.rank() == 3 && shape[2] <= 4);
  if (ImageForm::in(column.reading) || !is_image || !holds_pixels(column, train.count)) {
    return;
  }
  if (const std::optional<ImageForm> form = reader.with_files(ImageForm::of);
      form && !is_from_files) {
    column.reading = form->reading();
  } else if (is_from_files) {
    throw InputError("this model's files do not say how its images are prepared",
                     "if it is a model of images, save its preprocessor_config.json beside it: "
                     "AutoImageProcessor.from_pretrained(NAME).save_pretrained(FOLDER)",
                     reader.layer->place("from"));
  }
}

}  // namespace

Entries<Reading> pretrained_readings(const Experiment& experiment) {
  Entries<Reading> readings;
  for (const PretrainedReader& reader : pretrained_readers(experiment)) {
    readings.emplace_back(reader.input, reader.reading());
  }
  if (const Value* tokens = experiment.dataset.value().find("tokens");
      tokens != nullptr && AnyChoice(*tokens, *experiment.registry).type() == "pretrained") {
    readings.emplace_back("", verbatim_reading());
  }
  return readings;
}

void adapt_to_pretrained(const Experiment& experiment, RawData& data) {
  const std::vector<PretrainedReader> readers = pretrained_readers(experiment);
  for (Column& column : data.train.columns) {
    const bool is_prose = column.kind == Column::Kind::prose;
    const PretrainedReader* reader =
        column.role == Column::Role::input || is_prose ? reader_of(readers, column) : nullptr;
    if (reader != nullptr && is_prose) {
      adapt_prose(*reader, experiment.dataset.value().find("context"), column);
    } else if (reader != nullptr && column.kind == Column::Kind::array &&
               experiment.model.inputs.empty()) {
      adapt_images(*reader, data.train, column);
    } else if (reader != nullptr && column.kind == Column::Kind::text && !column.is_embedded &&
               !reader->input.empty()) {
      throw InputError(
          fmt::format("the pretrained layer reads the categories of {}", in_quotes(column.name)),
          "list that column in dataset.text or dataset.images, and name it in the "
          "layer's 'inputs'",
          reader->layer->place());
    }
    if (is_prose && column.tokens.type() == "pretrained") {
      column.reading = verbatim_reading();
    }
  }
  if (const Column words = data.train.columns[0];
      words.tokens.is_cut && words.tokens.type() == "pretrained") {
    const Vocabulary vocabulary(words, {});
    for (RawRows* rows : {&data.train, &data.validation, &data.test}) {
      *rows = spread_over_subwords(std::move(*rows), vocabulary, words.shape[0], data.notes);
    }
  }
}

std::optional<ModelFiles> tokenizer_files(const Tokens& tokens) {
  return tokens.type() == "pretrained" ? std::optional(files_of(tokens.tokenizer)) : std::nullopt;
}

Encoding with_open_tokenizers(const Experiment& experiment, Encoding encoding) {
  const std::vector<PretrainedReader> readers = pretrained_readers(experiment);
  const Value* option = experiment.dataset.value().find("tokens");
  for (InputEncoding& input : encoding.inputs) {
    std::shared_ptr<const Encoder>& encoder = input.columns[0];
    if (encoder->tokens() == nullptr) {
      continue;
    }
    if (const Vocabulary& stored = *encoder->tokens(); !stored.is_open()) {
      const PretrainedReader* reader = reader_of(readers, encoder->column());
      const AnyChoice tokenizer =
          reader != nullptr
              ? reader->tokenizer()
              : AnyChoice(option != nullptr ? *option : Value(), *experiment.registry);
      if (tokenizer.type() == stored.tokens().type()) {
        encoder = token_encoder(encoder->column(), stored.opened_by(tokenizer));
      }
    }
    const Vocabulary& vocabulary = *encoder->tokens();
    for (TargetEncoding& target : encoding.targets) {
      if (target.shifts == input.name && vocabulary.traits().is_pretrained &&
          target.targets.class_count() == vocabulary.size()) {
        target.targets.classes = vocabulary.labels();
      }
      if (has_subwords(vocabulary)) {
        target.targets.has_subwords = target.shape == input.shape();
      }
    }
  }
  return encoding;
}

Encoding pretrained_encoding(const Experiment& experiment) {
  Encoding encoding;
  if (!experiment.model.inputs.empty()) {
    return encoding;
  }
  const std::vector<PretrainedReader> readers = pretrained_readers(experiment);
  if (readers.empty()) {
    throw InputError("no pretrained layer reads an input, so the model's inputs are unknown",
                     "add a dataset, or give 'model.inputs'", experiment.place("model"));
  }
  for (const PretrainedReader& reader : readers) {
    const std::optional<ImageForm> form = ImageForm::in(reader.reading());
    const std::string name = !reader.input.empty() ? reader.input : (form ? "image" : "text");
    if (encoding.find_input(name) >= 0) {
      continue;
    }
    Column column{
        .name = name, .kind = form ? Column::Kind::array : Column::Kind::prose, .field = name};
    reader_of(readers, column);
    if (form) {
      column.shape = form->shape();
      column.reading = reading_of({PictureLevels::own_colours, {}, form});
      // One white image tells the encoder the range of its values.
      column.cells = Cells::of(std::vector<std::uint8_t>(column.shape.size(), 255), 0);
    } else {
      adapt_prose(reader, nullptr, column);
    }
    std::vector<Diagnostic> none;
    encoding.add(fit_encoder({column, all_rows(1), {}, 0, 0, false, none}));
    encoding.file_columns.push_back(name);
  }
  return encoding;
}

}  // namespace netkiln
