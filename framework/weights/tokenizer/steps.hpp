#pragma once

#include <functional>
#include <memory>
#include <netkiln/tokenizer.hpp>
#include <nlohmann/json_fwd.hpp>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

// The steps of a tokenizer.json. Each is read from its part of the file, which may be null, and
// then works on valid UTF-8 from any thread. Reading throws UnknownStep, or std::exception if the
// part is damaged.

namespace netkiln {

/// Names what the file asks for and netkiln does not implement.
struct UnknownStep : std::runtime_error {
  UnknownStep(const std::string& sort, const std::string& name);
};

using Normalizer = std::function<std::string(std::string text)>;
Normalizer read_normalizer(const nlohmann::json& step);

/// `is_first` says that a part starts the whole text.
using PartSink = std::function<void(std::string_view part, bool is_first)>;
/// Cuts a text into the words that the model sees.
using PreTokenizer = std::function<void(std::string_view text, bool is_first, const PartSink&)>;
PreTokenizer read_pre_tokenizer(const nlohmann::json& step);
/// What a `Metaspace` step says of the mark before a text: "always", "first" or "never".
std::string prepend_scheme(const nlohmann::json& step);

struct WordModel {
  virtual ~WordModel() = default;
  /// Appends the tokens of one word.
  virtual void encode(std::string_view word, std::vector<int>& tokens) const = 0;

  TokenTable table;
  /// -1 if there is none.
  int unknown = -1;
};
std::unique_ptr<WordModel> read_word_model(const nlohmann::json& model);

/// Spells one token of a text.
using Decoder = std::function<std::string(std::string label, bool is_first)>;
Decoder read_decoder(const nlohmann::json& step);

/// Where an object has null, or nothing, it means the default.
template <class T, class Json>
T value_or(const Json& object, const char* key, T usual) {
  return object.contains(key) && !object[key].is_null() ? object[key].template get<T>() : usual;
}

}  // namespace netkiln
