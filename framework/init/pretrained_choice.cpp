#include <fmt/format.h>

#include <algorithm>
#include <netkiln/host.hpp>
#include <nlohmann/json.hpp>

#include "config/tree.hpp"
#include "init/draft.hpp"
#include "init/language_guess.hpp"
#include "support/messages.hpp"
#include "support/text.hpp"
#include "weights/model_files.hpp"

namespace netkiln {
namespace {

using ModelKind = DraftModel::Kind;

bool draft_generates(const Draft& draft) {
  return draft.form == Draft::Form::language || draft.form == Draft::Form::answers;
}

Index images_in_row(const RawData& data, const Draft& draft) {
  if (draft.is_image || draft.dataset.type() == "image_folder") {
    return std::ranges::none_of(draft.targets, &DraftTarget::is_picture) ? 1 : 0;
  }
  const Value* listed = draft.dataset.options.find("images");
  return listed != nullptr && data.train.count > 0 && draft.is_table ? std::ssize(as_list(*listed))
                                                                     : 0;
}

/// Families differ in what they call a size.
Index size_in_config(const nlohmann::json& config, std::initializer_list<const char*> keys) {
  for (const char* key : keys) {
    if (config.contains(key) && config[key].is_number_unsigned()) {
      return config[key].get<Index>();
    }
  }
  return 0;
}

ModelKind kind_in_config(const nlohmann::json& config, bool is_transformer) {
  if (config.contains("num_channels") || config.contains("patch_size") ||
      config.contains("pretrained_cfg") || config.contains("architecture")) {
    return is_transformer ? ModelKind::image_transformer : ModelKind::image_convolutions;
  }
  const std::string names = config.contains("architectures") ? config["architectures"].dump() : "";
  const std::string type = config.contains("model_type") ? config["model_type"].dump() : "";
  return names.find("CausalLM") != std::string::npos || type == "\"gpt2\"" || type == "\"llama\""
             ? ModelKind::language_model
             : ModelKind::text_encoder;
}

/// It says what the model will cost before its weights are fetched.
DraftModel open_draft_model(const std::string& name) {
  const ModelFiles files = ModelFiles::open(name);
  const nlohmann::json config = files.json("config.json");
  DraftModel model{.from = name,
                   .commit = files.commit(),
                   .width = size_in_config(config, {"hidden_size", "dim", "n_embd"}),
                   .depth = size_in_config(config, {"num_hidden_layers", "n_layers", "n_layer"})};
  const auto width = static_cast<double>(model.width);
  model.body_weights = 12 * static_cast<double>(model.depth) * width * width;
  model.table_weights = width * static_cast<double>(size_in_config(config, {"vocab_size"}));
  model.kind = kind_in_config(config, model.body_weights > 0);
  model.has_unit_length = files.json("modules.json").dump().find("Normalize") != std::string::npos;
  double missing = 0;
  double bytes = 0;
  for (const std::string& file : files.all_files()) {
    std::error_code absent;
    const auto present = static_cast<double>(file_size(files.folder() / file, absent));
    missing += files.bytes_to_download(file);
    bytes += absent ? files.bytes_to_download(file) : present;
  }
  if (model.body_weights == 0) {
    model.body_weights = bytes / sizeof(float);
  }
  const std::string licence = files.licence();
  const std::string cost =
      missing > 0 ? fmt::format("{} will be downloaded into '{}'", format_bytes(missing),
                                files.folder().parent_path().parent_path().string())
                  : "there is nothing to download";
  note(fmt::format("pretrained: {} ({}), whose licence is {}; {}", name, format_bytes(bytes),
                   licence.empty() ? "not stated in the files at hand" : licence, cost));
  return model;
}

/// A machine that is offline may have only the second best.
DraftModel open_either_model(const std::string& best, const std::string& second) {
  try {
    return open_draft_model(best);
  } catch (const InputError& refusal) {
    try {
      DraftModel model = open_draft_model(second);
      note(fmt::format("{} would suit this data better, but {}", best,
                       refusal.diagnostics()[0].message));
      return model;
    } catch (const InputError&) {
      throw InputError(refusal.diagnostics());
    }
  }
}

DraftModel usual_text_model(const Draft& draft, const std::vector<std::string_view>& texts) {
  const std::string instructed = "HuggingFaceTB/SmolLM2-135M-Instruct";
  const std::string plain = "distilbert/distilgpt2";
  if (draft_generates(draft)) {
    return draft.form == Draft::Form::answers ? open_either_model(instructed, plain)
                                              : open_either_model(plain, instructed);
  }
  return open_draft_model(seems_english(texts)
                              ? "sentence-transformers/all-MiniLM-L6-v2"
                              : "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2");
}

/// DINOv2 tells far more apart without any tuning, and takes three times as long as ResNet-18.
DraftModel usual_image_model(const PretrainedDraft& pretrained) {
  constexpr Index many_images = 20'000;
  const std::string accurate = "facebook/dinov2-small";
  const std::string quick = "timm/resnet18.a1_in1k";
  if (pretrained.tune == "lora") {
    return open_draft_model(accurate);
  }
  return pretrained.tune == "all" || pretrained.images > many_images
             ? open_either_model(quick, accurate)
             : open_either_model(accurate, quick);
}

void take_named_model(const std::string& name, const Draft& draft, PretrainedDraft& pretrained) {
  const DraftModel model = open_draft_model(name);
  const std::string remedy = "give another model, or --pretrained with no name";
  if (model.reads_images() ? pretrained.images == 0 : pretrained.tokens == 0) {
    throw InputError(fmt::format("{} reads {}, and this data has none", name,
                                 model.reads_images() ? "images" : "texts"),
                     remedy);
  }
  if (draft_generates(draft) && model.kind != ModelKind::language_model) {
    throw InputError(name + " encodes a text, and cannot write one", remedy);
  }
  (model.reads_images() ? pretrained.image_model : pretrained.text_model) = model;
}

/// After this, the experiment needs no network.
void fetch_whole_models(const PretrainedDraft& pretrained) {
  for (const auto* model : {&pretrained.text_model, &pretrained.image_model}) {
    if (model->has_value()) {
      const ModelFiles files = ModelFiles::open((*model)->from, (*model)->commit);
      for (const std::string& file : files.all_files()) {
        files.require(file);
      }
    }
  }
}

}  // namespace

bool could_use_pretrained(const RawData& data, const Draft& draft) {
  return images_in_row(data, draft) > 0 || !prose_of(data.train, draft).empty();
}

void choose_pretrained(const InitRequest& request, const RawData& data, Draft& draft) {
  constexpr double bytes_in_token = 4;
  constexpr double usual_context = 256;
  if (!could_use_pretrained(data, draft)) {
    throw file_error(request.data, 0,
                     "a pretrained model reads texts or images, and this data has neither",
                     draft.dataset.has("text")
                         ? "name such a column as dataset.text=COLUMN or dataset.images=COLUMN, or "
                           "leave --pretrained out"
                         : "leave --pretrained out");
  }
  PretrainedDraft& pretrained = draft.pretrained.emplace(
      PretrainedDraft{.tune = request.tune, .images = images_in_row(data, draft) * draft.rows});
  const std::vector<std::string_view> texts = prose_of(data.train, draft);
  for (const std::string_view text : texts) {
    const double tokens = 2 + static_cast<double>(text.size()) / bytes_in_token;
    pretrained.tokens += draft_generates(draft) ? tokens : std::min(tokens, usual_context);
  }
  if (draft.form == Draft::Form::answers) {
    constexpr double tokens_of_chat = 30;
    const Column& answers = *data.train.find(Column::Role::target);
    pretrained.tokens += tokens_of_chat * static_cast<double>(draft.rows) +
                         static_cast<double>(answers.start(draft.rows)) / bytes_in_token;
    constexpr Index bytes_of_short_answer = 80;
    pretrained.has_long_answers = answers.start(draft.rows) > bytes_of_short_answer * draft.rows;
  }
  if (const std::string name = request.pretrained.value_or(""); !name.empty()) {
    take_named_model(name, draft, pretrained);
  }
  if (!texts.empty() && !pretrained.text_model) {
    pretrained.text_model = usual_text_model(draft, texts);
  }
  if (pretrained.images > 0 && !pretrained.image_model) {
    pretrained.image_model = usual_image_model(pretrained);
  }
  for (auto& [option, comment] : draft.comments) {
    if (option == "text") {
      comment = "free text, which the model's own tokenizer reads";
    }
  }
  // The model has its own size and colours. What has a comment was not set by the user.
  for (const std::string option : {"size", "channels"}) {
    if (std::erase_if(draft.comments, [&](const auto& said) { return said.first == option; }) > 0) {
      std::erase_if(draft.dataset.options.items,
                    [&](const Value& set) { return set.key == option; });
    }
  }
  // Measuring must not take longer than the few steps that such a model is trained for.
  if (draft.form == Draft::Form::language && pretrained.tokens > 160'000) {
    draft.held_out = 8000;
  }
  if (draft.form == Draft::Form::answers && draft.rows > 1500) {
    draft.held_out = 200;
  }
  fetch_whole_models(pretrained);
}

}  // namespace netkiln
