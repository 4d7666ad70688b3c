#pragma once

#include "data/windows/stretches.hpp"

namespace netkiln {

/// A text as a series with a row for each token, which is both its input and its target.
RawRows token_rows(const RawRows& text, const Encoder& encoder);

struct FittedText {
  std::shared_ptr<const Encoder> encoder;
  /// Its `token_rows`, if fitting had to make them.
  RawRows tokens = {};
};

/// Fits a vocabulary on the text before the tokens that the split will hold out.
FittedText fit_text(const RawRows& text, const std::function<TimeDivision(const RawRows&)>& divide);

/// Windows side by side, in which each token of the stretch is a target once, but for the text's
/// first. The last one is filled up. A stretch may end one past the text, to ask what comes next.
/// A step that the token `skipped` follows has no target. That may be -1.
std::shared_ptr<const Split> text_windows(const RawRows& tokens, Stretch stretch, int skipped);

Index count_token(const RawRows& tokens, Stretch stretch, int token);

}  // namespace netkiln
