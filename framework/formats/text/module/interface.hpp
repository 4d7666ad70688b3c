#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

// Debian's SentencePiece exports a protobuf of its own, whose names are those of the protobuf that
// ONNX, or a host program, has loaded. So a module links it, and netkiln loads that module in such
// a way that it binds to its own libraries first.

namespace netkiln {

/// One of SentencePiece's models, ready for use from any thread.
struct PieceModel {
  std::vector<std::string> labels;
  std::function<std::vector<int>(std::string_view text)> encode;
};

/// What the module's `netkiln_sentencepiece` returns. Both throw std::runtime_error.
struct SentencePieceModule {
  using Options = std::unordered_map<std::string, std::string>;

  /// Gives the bytes of a model. `options` are those of spm_train.
  std::string (*train)(Options options, const std::vector<std::string>& lines);
  PieceModel (*load)(const std::string& model);
};

}  // namespace netkiln
