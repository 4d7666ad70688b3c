#include "weights/text_form.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <netkiln/error.hpp>
#include <nlohmann/json.hpp>

#include "support/files.hpp"
#include "weights/tokenizer/characters.hpp"

namespace netkiln {
namespace {

/// Some files write 1e30 for no limit.
std::optional<Index> stated_count(const nlohmann::json& config, const char* key) {
  const bool is_count = config.contains(key) && config[key].is_number() && config[key] >= 0 &&
                        config[key] < 1'000'000'000;
  return is_count ? std::optional(config[key].get<Index>()) : std::nullopt;
}

std::string chat_template_text(const ModelFiles& files) {
  if (const auto path = files.find("chat_template.jinja")) {
    return read_file(*path);
  }
  const nlohmann::json config = files.json("tokenizer_config.json");
  const nlohmann::json written =
      config.contains("chat_template") ? config["chat_template"] : nullptr;
  if (written.is_null()) {
    return "";
  }
  return written.is_string() ? written.get<std::string>() : written.dump();
}

/// Without what only lays a Jinja template out, or joins its texts.
std::string bare_template(std::string text) {
  for (const char* layout : {R"((?<=[%}]\})\s+(?=\{[%{]|\z))", R"([][. '"+~-]|\}\}\{\{)"}) {
    text = with_matches_replaced(text, regex_pattern(layout), "");
  }
  return text;
}

}  // namespace

TextLengths text_lengths(const ModelFiles& files) {
  // The memory of a batch is set aside for its longest rows.
  constexpr Index longest_usual = 512;
  const nlohmann::json config = files.json("config.json");
  const auto stated = stated_count(files.json("tokenizer_config.json"), "model_max_length");
  Index most =
      stated_count(config, "max_position_embeddings")
          .value_or(stated_count(config, "n_positions").value_or(stated.value_or(longest_usual)));
  // These count their positions from the one after that of padding.
  if (config.contains("model_type") &&
      (config["model_type"] == "roberta" || config["model_type"] == "xlm-roberta")) {
    most -= stated_count(config, "pad_token_id").value_or(1) + 1;
  }
  const Index usual = stated_count(files.json("sentence_bert_config.json"), "max_seq_length")
                          .value_or(std::min(stated.value_or(most), longest_usual));
  most = std::max<Index>(most, 1);
  return {std::clamp<Index>(usual, 1, most), most};
}

PromptTemplate PromptTemplate::chatml(const std::string& system) {
  return {(system.empty() ? "" : "<|im_start|>system\n" + system + "<|im_end|>\n") +
              "<|im_start|>user\n",
          "<|im_end|>\n<|im_start|>assistant\n"};
}

std::optional<PromptTemplate> chat_template(const ModelFiles& files) {
  std::string text = with_matches_replaced(chat_template_text(files), text_pattern("\\n"), "\n");
  if (text.empty()) {
    return std::nullopt;
  }
  std::string system;
  const auto messages =
      regex_pattern(R"((?s)(?<=<\|im_start\|>system\n)[^{}]*?(?=<\|im_end\|>))")(text);
  if (!messages.empty()) {
    system = with_matches_replaced(messages[0], regex_pattern(R"(\\(?=['"]))"), "");
    text.erase(messages[0].data() - text.data(), messages[0].size());
  }
  const std::string start = "{% for message in messages %}";
  const std::string usual_system =
      "{% if loop.first and messages[0].role != 'system' %}{{ '<|im_start|>system\n<|im_end|>\n' "
      "}}{% endif %}";
  const std::string rest =
      "{{ '<|im_start|>' + message.role + '\n' + message.content + '<|im_end|>\n' }}{% endfor %}"
      "{% if add_generation_prompt %}{{ '<|im_start|>assistant\n' }}{% endif %}";
  const std::string guard =
      "{% if not add_generation_prompt is defined %}{% set add_generation_prompt = false %}"
      "{% endif %}";
  const std::string known = start + (system.empty() ? "" : usual_system) + rest;
  if (const std::string bare = bare_template(text);
      bare != bare_template(known) && bare != bare_template(guard + known)) {
    throw InputError(
        fmt::format("the chat template of '{}' is not ChatML, and netkiln has no other",
                    files.name()),
        "set dataset.template to plain, or to chatml if the model knows those marks");
  }
  return PromptTemplate::chatml(system);
}

}  // namespace netkiln
