#include "train/generation.hpp"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <netkiln/portable.hpp>
#include <numeric>

#include "data/sources/dialogue.hpp"
#include "formats/spelling.hpp"
#include "formula/layers/derived_layer.hpp"
#include "support/messages.hpp"
#include "train/batch_stage.hpp"

namespace netkiln {
namespace {

/// Whether a model that has learned nothing here ends in a pretrained one's scores of the next
/// token.
bool is_pretrained_language_model(const Network& network) {
  const InputEncoding& input = network.encoding.inputs[0];
  const Vocabulary* tokens = input.columns[0]->tokens();
  const std::vector<Node>& nodes = network.model.nodes();
  const auto looks_ahead = [&nodes](const Node& node) {
    std::vector<bool> have_steps;
    for (const int source : node.inputs) {
      have_steps.push_back(nodes[source].lengths != even_rows);
    }
    return node.derived != nullptr && node.derived->looks_ahead(have_steps);
  };
  return network.encoding.inputs.size() == 1 && tokens != nullptr &&
         network.model.output(0).shape == Shape{input.shape()[0], tokens->size()} &&
         std::ranges::none_of(nodes, looks_ahead);
}

/// -1 if there is none.
Index find_next_token_head(const Network& network) {
  if (network.encoding.targets.empty()) {
    return !network.encoding.inputs.empty() && is_pretrained_language_model(network) ? 0 : -1;
  }
  if (!network.encoding.is_language() && !is_dialogue(network.encoding)) {
    return -1;
  }
  const auto head = std::ranges::find_if(network.heads, [&network](const Head& each) {
    return each.meaning == Head::Meaning::classes && !each.target.shifts.empty() &&
           each.needed == network.encoding.inputs[0].vocabulary();
  });
  return head == network.heads.end() ? -1 : head - network.heads.begin();
}

Index next_token_head(const Network& network) {
  if (!is_language_model(network)) {
    throw InputError(
        fmt::format("{} is no language model, so it cannot generate text", in_quotes(network.name)),
        "use 'netkiln predict' with it, or train one from 'netkiln init FILE --task language'; "
        "a pretrained one needs 'output: logits'");
  }
  return find_next_token_head(network);
}

/// An encoder-decoder's second input is the answer.
int growing_input(const Network& network) {
  return is_dialogue(network.encoding) && network.encoding.inputs.size() > 1 ? 1 : 0;
}

/// Of equal scores, the earlier tokens stay.
void keep_likeliest(std::span<const float> scores, Index count, std::vector<float>& weights) {
  weights.assign(scores.begin(), scores.end());
  std::ranges::nth_element(weights, weights.begin() + count - 1, std::greater());
  const float least = weights[count - 1];
  Index ties = std::count(weights.begin(), weights.begin() + count, least);
  std::ranges::transform(scores, weights.begin(), [&](float score) {
    return score > least || (score == least && ties-- > 0) ? score : -INFINITY;
  });
}

bool is_unfinished_character(std::string_view bytes) {
  const auto byte = [bytes](std::size_t i) { return static_cast<unsigned char>(bytes[i]); };
  return bytes.size() < static_cast<std::size_t>(utf8proc_utf8class[byte(0)]) &&
         std::ranges::all_of(bytes.substr(1), [](char c) { return (c & 0xC0) == 0x80; });
}

}  // namespace

bool is_language_model(const Network& network) { return find_next_token_head(network) >= 0; }

int draw_token(std::span<const float> scores, const Sampling& sampling, float uniform,
               std::vector<float>& weights, int first) {
  scores = scores.subspan(first);
  if (scores.empty() || !std::ranges::all_of(scores, [](float x) { return std::isfinite(x); })) {
    throw InputError("the model gives no finite score to any token, or to some of them",
                     "train it again, with a lower learning rate if it diverged");
  }
  const auto best = std::ranges::max_element(scores);
  const auto temperature = static_cast<float>(sampling.temperature);
  if (temperature < std::numeric_limits<float>::min()) {
    return first + static_cast<int>(best - scores.begin());
  }
  if (sampling.top_k > 0 && sampling.top_k < std::ssize(scores)) {
    keep_likeliest(scores, sampling.top_k, weights);
  } else {
    weights.assign(scores.begin(), scores.end());
  }
  for (float& weight : weights) {
    weight = portable::exp(std::max((weight - *best) / temperature, -100.0F));
  }
  const double mark = uniform * std::accumulate(weights.begin(), weights.end(), 0.0);
  double sum = 0;
  const auto drawn = std::ranges::find_if(weights, [&](float weight) {
    sum += weight;
    return sum > mark;
  });
  return first + static_cast<int>(drawn - weights.begin());
}

std::string take_characters(std::string& bytes, bool is_end) {
  std::string text;
  std::string_view rest = bytes;
  while (!rest.empty() && (is_end || !is_unfinished_character(rest))) {
    utf8proc_int32_t code = 0;
    const auto size = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(rest.data()),
                                       std::ssize(rest), &code);
    text += size > 0 ? rest.substr(0, size) : "\uFFFD";
    rest.remove_prefix(size > 0 ? size : 1);
  }
  bytes.erase(0, bytes.size() - rest.size());
  return text;
}

TextGenerator::TextGenerator(const Network& network, std::string prompt)
    : continuation_(network.model, next_token_head(network), growing_input(network)),
      vocabulary_(*network.encoding.inputs[0].columns[0]->tokens()),
      answers_(is_dialogue(network.encoding)),
      ends_(vocabulary_.traits().ends),
      prompt_(take_characters(prompt, true)) {
  require_field_defaults(network, {next_token_head(network)});
  for (auto input = static_cast<int>(network.sources.size()); input < network.model.input_count();
       ++input) {
    const Node& field = network.model.nodes()[input];
    if (const std::optional<float> value = network.batch->default_of(field.name);
        value && field.lengths == even_rows) {
      continuation_.give(input, std::vector(field.shape.size(), *value));
    }
  }
  std::string read = prompt_;
  replace_every(read, "\r\n", "\n");
  replace_every(read, "\r", "\n");
  std::vector<std::string> unknown;
  const std::vector<int> tokens = vocabulary_.encode(answers_ ? trimmed(read) : read, &unknown);
  if (!unknown.empty()) {
    warnings_.push_back(fmt::format("the vocabulary lacks {} of the prompt, read as unknown: {}",
                                    counted(std::ssize(unknown), "token"), some_of(unknown)));
  }
  if (!answers_) {
    start_.assign(vocabulary_.traits().before.begin(), vocabulary_.traits().before.end());
  }
  start_.insert(start_.end(), tokens.begin(), tokens.end());
  // What a pretrained model has learned to start a text with is the end of the one before.
  if (start_.empty()) {
    start_ = {static_cast<float>(ends_.empty() ? vocabulary_.encode("\n").at(0) : ends_[0])};
  }
  const Index count = std::ssize(start_);
  Index kept = std::min(continuation_.context(), count);
  if (answers_) {
    const DialogueForm form = DialogueForm::of(network.encoding);
    ends_.push_back(static_cast<int>(form.end));
    kept = form.kept_of_new_prompt(count);
    start_ = form.framed(std::span(start_).first(kept));
    prompt_.clear();
  } else {
    start_.erase(start_.begin(), start_.end() - kept);
  }
  if (kept < count) {
    warnings_.push_back(
        fmt::format("the prompt has {}, and the model sees only the {} {}; dataset.context sets "
                    "that in training",
                    counted(count, "token"), answers_ ? "first" : "last", kept));
  }
}

bool TextGenerator::write_after(std::vector<float> seen, int previous, const Sampling& sampling,
                                Index sample, const std::function<bool(std::string_view)>& write) {
  const Random random = Random(sampling.seed, "generate").fork(sample);
  const Index context = continuation_.context();
  const TokenizerTraits& traits = vocabulary_.traits();
  const int first = traits.unknown == 0 && !traits.is_pretrained ? 1 : 0;
  std::vector<float> weights;
  std::string bytes;
  if (continuation_.input() > 0) {
    continuation_.give(0, seen);
    seen = {static_cast<float>(ends_.back())};
  }
  for (Index count = 0; count < sampling.tokens && !(answers_ && std::ssize(seen) > context);
       ++count) {
    // Dropping one token at a time would compute the whole context again for each new one.
    if (std::ssize(seen) > context) {
      seen.erase(seen.begin(), seen.end() - (context + 1) / 2);
    }
    const int token =
        draw_token(continuation_.after(seen), sampling, random.uniform(count), weights, first);
    if (std::ranges::count(ends_, token) > 0) {
      write(take_characters(bytes, true));
      return true;
    }
    seen.push_back(static_cast<float>(token));
    bytes += vocabulary_.spell(token, std::exchange(previous, token));
    if (!write(take_characters(bytes, false))) {
      break;
    }
  }
  return false;
}

void TextGenerator::generate(const Sampling& sampling, Index sample,
                             const std::function<void(std::string_view)>& write) {
  write(prompt_);
  // A word needs no space before it if the prompt has supplied one.
  const bool is_spaced = prompt_.empty() || prompt_.ends_with(' ');
  write_after(start_, is_spaced ? -1 : static_cast<int>(start_.back()), sampling, sample,
              [&write](std::string_view more) {
                write(more);
                return true;
              });
}

TextGenerator::Answer TextGenerator::answer(std::span<const float> prompt) {
  std::string text;
  const bool has_ended =
      write_after({prompt.begin(), prompt.end()}, -1, {continuation_.context(), 0}, 0,
                  [&text](std::string_view more) {
                    text += more;
                    return true;
                  });
  return {std::string(trimmed(text)), has_ended};
}

bool TextGenerator::writes(std::span<const float> prompt, std::string_view wanted) {
  std::string text;
  write_after({prompt.begin(), prompt.end()}, -1, {continuation_.context(), 0}, 0,
              [&](std::string_view more) { return wanted.starts_with(trimmed(text += more)); });
  return trimmed(text) == wanted;
}

std::string TextGenerator::text(const Sampling& sampling, Index sample) {
  std::string text;
  generate(sampling, sample, [&text](std::string_view more) { text += more; });
  return text;
}

}  // namespace netkiln
