#include "train/generation.hpp"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <netkiln/portable.hpp>
#include <numeric>

#include "data/tokens/vocabulary.hpp"
#include "formats/spelling.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

/// -1 if there is none.
Index find_next_token_head(const Network& network) {
  if (network.encoding.inputs.empty() || !network.encoding.is_language()) {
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
        "use 'netkiln predict' with it, or train one from 'netkiln init FILE --task language'");
  }
  return find_next_token_head(network);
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
               std::vector<float>& weights) {
  constexpr int first = Vocabulary::unknown + 1;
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
    : continuation_(network.model, next_token_head(network)),
      vocabulary_(*network.encoding.inputs[0].columns[0]->tokens()),
      prompt_(take_characters(prompt, true)) {
  std::string read = prompt_;
  replace_every(read, "\r\n", "\n");
  replace_every(read, "\r", "\n");
  std::string_view rest = read;
  const bool is_empty = vocabulary_.tokenizer().next_piece(rest).empty();
  std::vector<std::string> unknown;
  const std::vector<int> tokens =
      is_empty ? vocabulary_.encode("\n") : vocabulary_.encode(read, &unknown);
  if (!unknown.empty()) {
    warnings_.push_back(fmt::format("the vocabulary lacks {} of the prompt, read as unknown: {}",
                                    counted(std::ssize(unknown), "token"), some_of(unknown)));
  }
  const Index context = continuation_.context();
  if (std::ssize(tokens) > context) {
    warnings_.push_back(fmt::format("the prompt has {}, and the model sees only the last {}",
                                    counted(std::ssize(tokens), "token"), context));
  }
  start_.assign(tokens.end() - std::min(context, std::ssize(tokens)), tokens.end());
}

void TextGenerator::generate(const Sampling& sampling, Index sample,
                             const std::function<void(std::string_view)>& write) {
  write(prompt_);
  const Random random = Random(sampling.seed, "generate").fork(sample);
  const Index context = continuation_.context();
  std::vector<float> seen = start_;
  std::vector<float> weights;
  std::string bytes;
  // A word needs no space before it if the prompt has supplied one.
  int previous = prompt_.empty() || prompt_.ends_with(' ') ? -1 : static_cast<int>(seen.back());
  for (Index count = 0; count < sampling.tokens; ++count) {
    // Dropping one token at a time would compute the whole context again for each new one.
    if (std::ssize(seen) > context) {
      seen.erase(seen.begin(), seen.end() - (context + 1) / 2);
    }
    const int token =
        draw_token(continuation_.after(seen), sampling, random.uniform(count), weights);
    seen.push_back(static_cast<float>(token));
    bytes += vocabulary_.spell(token, std::exchange(previous, token));
    write(take_characters(bytes, false));
  }
}

std::string TextGenerator::text(const Sampling& sampling, Index sample) {
  std::string text;
  generate(sampling, sample, [&text](std::string_view more) { text += more; });
  return text;
}

}  // namespace netkiln
