#include "weights/tokenizer/tokenizer_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "support/json.hpp"
#include "support/messages.hpp"
#include "weights/model_files.hpp"
#include "weights/tokenizer/characters.hpp"

namespace netkiln {
namespace {

constexpr const char* tokenizer_file_name = "tokenizer.json";

bool is_word_character(int code) {
  const std::string_view category = category_of(code);
  return category[0] == 'L' || category[0] == 'M' || category == "Nd" || category == "Nl" ||
         category == "Pc" || code == 0x200C || code == 0x200D;
}

const nlohmann::json& part_or_null(const nlohmann::json& file, const char* key) {
  static const nlohmann::json none;
  return file.contains(key) ? file[key] : none;
}

}  // namespace

UnknownStep::UnknownStep(const std::string& sort, const std::string& name)
    : std::runtime_error(
          fmt::format("netkiln does not implement the {} {}", sort, in_quotes(name))) {}

std::shared_ptr<const TokenizerFile> TokenizerFile::of(const ModelFiles& files) {
  if (!files.has(tokenizer_file_name)) {
    throw InputError(
        fmt::format("the model '{}' has no tokenizer.json, so it cannot read texts", files.name()),
        "if it is a model of texts, write that file in Python: "
        "AutoTokenizer.from_pretrained(NAME).save_pretrained(FOLDER)");
  }
  static std::mutex mutex;
  static std::map<std::string, std::shared_ptr<const TokenizerFile>> by_hash;
  const std::string hash = files.sha256(tokenizer_file_name);
  const std::lock_guard lock(mutex);
  const std::string path = files.require(tokenizer_file_name);
  try {
    if (!by_hash.contains(hash)) {
      by_hash.emplace(hash, std::make_shared<const TokenizerFile>(files.json(tokenizer_file_name)));
    }
  } catch (const InputError&) {
    throw;
  } catch (const UnknownStep& error) {
    throw file_error(path, 0, error.what(),
                     "choose another model, or give this one token ids as arrays");
  } catch (const std::exception& error) {
    throw file_error(path, 0, "the tokenizer is damaged: " + json_cause(error),
                     "save or download the model again");
  }
  return by_hash.at(hash);
}

TokenizerFile::TokenizerFile(const nlohmann::json& file)
    : normalize_(read_normalizer(part_or_null(file, "normalizer"))),
      pre_tokenize_(read_pre_tokenizer(part_or_null(file, "pre_tokenizer"))),
      model_(read_word_model(file.at("model"))),
      decode_(read_decoder(part_or_null(file, "decoder"))),
      labels_(model_->table.labels()),
      needs_leading_space_(part_or_null(file, "pre_tokenizer").dump().find("\"ByteLevel\"") !=
                           std::string::npos) {
  for (const nlohmann::json& entry : part_or_null(file, "added_tokens")) {
    add_token(entry);
  }
  for (AddedTokens* added : {&raw_tokens_, &normalized_tokens_}) {
    for (std::vector<AddedToken>& alike : *added) {
      std::ranges::stable_sort(alike, std::greater(),
                               [](const AddedToken& each) { return each.content.size(); });
    }
  }
  read_post_processor(part_or_null(file, "post_processor"));
  for (const std::vector<int>* special : {&before_, &after_}) {
    if (std::ranges::any_of(
            *special, [this](int token) { return token < 0 || token >= std::ssize(labels_); })) {
      throw std::invalid_argument("its post_processor adds a token that it lacks");
    }
  }
}

// As in the reference, a new token gets the next number, whichever the file writes.
void TokenizerFile::add_token(const nlohmann::json& entry) {
  const std::string label = entry.at("content");
  const bool is_normalized = value_or(entry, "normalized", true);
  AddedToken added{is_normalized ? normalize_(label) : label, find(label),
                   value_or(entry, "single_word", false), value_or(entry, "lstrip", false),
                   value_or(entry, "rstrip", false)};
  if (added.token < 0 && !label.empty()) {
    added.token = static_cast<int>(labels_.size());
    labels_.push_back(label);
  }
  if (!added.content.empty()) {
    const auto first = static_cast<unsigned char>(added.content[0]);
    (is_normalized ? normalized_tokens_ : raw_tokens_)[first].push_back(std::move(added));
  }
}

void TokenizerFile::read_post_processor(const nlohmann::json& step) {
  const std::string type = step.is_null() ? "ByteLevel" : step.at("type").get<std::string>();
  if (type == "Sequence") {
    for (const nlohmann::json& part : step.at("processors")) {
      read_post_processor(part);
    }
  } else if (type == "BertProcessing" || type == "RobertaProcessing") {
    before_.insert(before_.begin(), step.at("cls").at(1).get<int>());
    after_.push_back(step.at("sep").at(1).get<int>());
  } else if (type == "TemplateProcessing") {
    std::vector<int> before;
    Index texts = 0;
    for (const nlohmann::json& piece : step.at("single")) {
      const nlohmann::json& about =
          piece.at(piece.contains("Sequence") ? "Sequence" : "SpecialToken");
      if (value_or(about, "type_id", 0) != 0 || (piece.contains("Sequence") && texts++ > 0)) {
        throw UnknownStep("template", step["single"].dump());
      }
      if (!piece.contains("Sequence")) {
        const auto tokens =
            step.at("special_tokens").at(about.at("id").get<std::string>()).at("ids");
        std::ranges::copy(tokens.get<std::vector<int>>(),
                          std::back_inserter(texts > 0 ? after_ : before));
      }
    }
    before_.insert(before_.begin(), before.begin(), before.end());
  } else if (type != "ByteLevel") {
    throw UnknownStep("post-processor", type);
  }
}

int TokenizerFile::find(std::string_view label) const {
  const auto added = std::find(labels_.begin() + model_->table.size(), labels_.end(), label);
  return added != labels_.end() ? static_cast<int>(added - labels_.begin())
                                : model_->table.find(label);
}

void TokenizerFile::part_at(const AddedTokens& added, std::string_view text, bool is_first,
                            std::vector<int>& tokens, const PartSink& take) {
  std::size_t done = 0;
  const auto take_rest = [&](std::string_view part) {
    if (!part.empty()) {
      take(part, is_first && done == 0);
    }
  };
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::vector<AddedToken>& alike = added[static_cast<unsigned char>(text[at])];
    const auto found = std::ranges::find_if(
        alike, [&](const AddedToken& each) { return text.substr(at).starts_with(each.content); });
    if (found == alike.end()) {
      continue;
    }
    const std::string_view rest = text.substr(at + found->content.size());
    const bool is_in_word =
        (at > 0 && is_word_character(last_code_point(text.substr(0, at)).code)) ||
        (!rest.empty() && is_word_character(first_code_point(rest).code));
    if (!(found->is_single_word && is_in_word)) {
      const std::string_view between = text.substr(done, std::max(at, done) - done);
      take_rest(found->takes_space_before ? without_trailing_space(between) : between);
      tokens.push_back(found->token);
      done = text.size() - (found->takes_space_after ? without_leading_space(rest) : rest).size();
    }
    at += found->content.size() - 1;
  }
  take_rest(text.substr(done));
}

std::vector<int> TokenizerFile::encode(std::string_view text) const {
  std::vector<int> tokens;
  const PartSink take_word = [&](std::string_view word, bool /*is_first*/) {
    model_->encode(word, tokens);
  };
  part_at(raw_tokens_, text, true, tokens, [&](std::string_view raw, bool is_first) {
    part_at(normalized_tokens_, normalize_(std::string(raw)), is_first, tokens,
            [&](std::string_view part, bool starts) { pre_tokenize_(part, starts, take_word); });
  });
  return tokens;
}

}  // namespace netkiln
