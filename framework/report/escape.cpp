#include "report/escape.hpp"

#include <algorithm>
#include <initializer_list>
#include <sstream>

#include "formats/spelling.hpp"

namespace netkiln {
namespace {

using Replacement = std::pair<std::string_view, std::string_view>;

/// Applies the replacements, and puts a backslash before each character of `marked`.
std::string escaped(std::string_view text, std::initializer_list<Replacement> replacements,
                    std::string_view marked = {}) {
  std::string result;
  while (!text.empty()) {
    const auto* match = std::ranges::find_if(
        replacements, [text](const Replacement& each) { return text.starts_with(each.first); });
    if (match != replacements.end()) {
      result += match->second;
      text.remove_prefix(match->first.size());
      continue;
    }
    if (marked.find(text.front()) != std::string_view::npos) {
      result += '\\';
    }
    result += text.front();
    text.remove_prefix(1);
  }
  return result;
}

}  // namespace

std::string escape_html(std::string_view text) {
  return escaped(text,
                 {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}, {"'", "&#39;"}});
}

std::string escape_script_json(std::string_view json) { return escaped(json, {{"<", "\\u003c"}}); }

std::string escape_markdown(std::string_view text) {
  return escaped(text, {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}}, "\\`*_[]|$~");
}

std::string escape_latex(std::string_view text) {
  std::string latex = escaped(text,
                              {{"\\", "\\textbackslash{}"},
                               {"\"", "\\texttt{\\char34}"},
                               {"~", "\\textasciitilde{}"},
                               {"^", "\\textasciicircum{}"},
                               {"<", "\\textless{}"},
                               {">", "\\textgreater{}"},
                               {"|", "\\textbar{}"},
                               {"`", "\\textasciigrave{}"},
                               {"[", "{[}"},
                               {"--", "-{}-{}"}},
                              "&%$#_{}");
  // pdfLaTeX stops at these characters, which names of variants often have.
  std::istringstream symbols(
      "± pm ≈ approx ≥ geq ≤ leq ≠ neq − - ∞ infty α alpha β beta γ gamma δ delta ε varepsilon "
      "ζ zeta η eta θ theta ι iota κ kappa λ lambda μ mu ν nu ξ xi π pi ρ rho σ sigma τ tau "
      "υ upsilon φ varphi χ chi ψ psi ω omega Γ Gamma Δ Delta Θ Theta Λ Lambda Ξ Xi Π Pi Σ Sigma "
      "Φ Phi Ψ Psi Ω Omega ℓ ell");
  for (std::string symbol, name; symbols >> symbol >> name;) {
    replace_every(latex, symbol, name == "-" ? "$-$" : "$\\" + name + '$');
  }
  return latex;
}

}  // namespace netkiln
