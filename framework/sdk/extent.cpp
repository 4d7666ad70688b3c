#include <algorithm>
#include <cstdlib>
#include <netkiln/error.hpp>
#include <netkiln/extent.hpp>
#include <numeric>

namespace netkiln {
namespace {

constexpr Index largest_extent = Index{1} << 62U;
constexpr int highest_degree = 8;
constexpr std::size_t most_terms = 64;

InputError extent_too_large() {
  return InputError("a whole number here passes the limit of 2^62",
                    "make it smaller, or write it with a decimal point");
}

Index checked_sum(Index a, Index b) {
  if (Index sum = 0;
      !__builtin_add_overflow(a, b, &sum) && sum <= largest_extent && sum >= -largest_extent) {
    return sum;
  }
  throw extent_too_large();
}

Index checked_product(Index a, Index b) {
  if (Index product = 0; !__builtin_mul_overflow(a, b, &product)) {
    return checked_sum(product, 0);
  }
  throw extent_too_large();
}

std::vector<int> added_powers(std::vector<int> powers, const std::vector<int>& others, int sign) {
  powers.resize(std::max(powers.size(), others.size()));
  for (std::size_t i = 0; i < others.size(); ++i) {
    powers[i] += sign * others[i];
  }
  while (!powers.empty() && powers.back() == 0) {
    powers.pop_back();
  }
  return powers;
}

}  // namespace

Extent Extent::unknown(int number) {
  Extent extent;
  std::vector<int> powers(number + 1);
  powers.back() = 1;
  extent.add({std::move(powers), 1});
  return extent;
}

Index Extent::fixed() const {
  if (!is_fixed()) {
    throw InputError("this needs a size that is known before training, but " + text() +
                         " depends on the batch or on a sequence's length",
                     "use another axis, or pool the sequence first");
  }
  return constant_;
}

std::vector<Extent::Term> Extent::all_terms() const {
  std::vector<Term> terms = terms_;
  if (constant_ != 0) {
    terms.insert(terms.begin(), Term{{}, constant_});
  }
  return terms;
}

void Extent::add(const Term& term) {
  if (term.powers.empty()) {
    constant_ = checked_sum(constant_, term.factor);
    return;
  }
  if (std::accumulate(term.powers.begin(), term.powers.end(), 0) > highest_degree ||
      terms_.size() > most_terms) {
    throw extent_too_large();
  }
  auto at = std::ranges::lower_bound(terms_, term.powers, {}, &Term::powers);
  if (at == terms_.end() || at->powers != term.powers) {
    at = terms_.insert(at, {term.powers, 0});
  }
  at->factor = checked_sum(at->factor, term.factor);
  if (at->factor == 0) {
    terms_.erase(at);
  }
}

Index Extent::at(std::span<const Index> unknowns) const {
  Index total = constant_;
  for (const Term& term : terms_) {
    Index value = term.factor;
    for (std::size_t number = 0; number < term.powers.size(); ++number) {
      for (int power = 0; power < term.powers[number]; ++power) {
        value = checked_product(value, unknowns[number]);
      }
    }
    total = checked_sum(total, value);
  }
  return total;
}

std::vector<int> Extent::unknowns() const {
  std::vector<int> numbers;
  for (const Term& term : terms_) {
    for (int number = 0; number < std::ssize(term.powers); ++number) {
      if (term.powers[number] > 0 && std::ranges::count(numbers, number) == 0) {
        numbers.push_back(number);
      }
    }
  }
  return numbers;
}

bool Extent::depends_on(const Extent& other) const {
  const std::vector<int> own = unknowns();
  const std::vector<int> others = other.unknowns();
  return std::ranges::find_first_of(own, others) != own.end();
}

std::optional<Extent> Extent::over(const Extent& divisor) const {
  if (divisor == 0) {
    return std::nullopt;
  }
  const Term lead = divisor.all_terms().back();
  Extent quotient;
  for (Extent rest = *this; rest != 0;) {
    const Term top = rest.all_terms().back();
    const Term term{added_powers(top.powers, lead.powers, -1), top.factor / lead.factor};
    if (top.factor % lead.factor != 0 ||
        std::ranges::any_of(term.powers, [](int power) { return power < 0; })) {
      return std::nullopt;
    }
    Extent part;
    part.add(term);
    quotient.add(term);
    rest = rest - part * divisor;
  }
  return quotient;
}

std::string Extent::text() const {
  const std::vector<Term> terms = all_terms();
  std::string text;
  for (auto term = terms.rbegin(); term != terms.rend(); ++term) {
    text += term->factor < 0 ? "-" : (text.empty() ? "" : "+");
    if (std::abs(term->factor) != 1 || term->powers.empty()) {
      text += std::to_string(std::abs(term->factor));
    }
    for (std::size_t number = 0; number < term->powers.size(); ++number) {
      for (int power = 0; power < term->powers[number]; ++power) {
        text += number == 0 ? "N" : (number == 1 ? "T" : "T" + std::to_string(number));
      }
    }
  }
  return terms.empty() ? "0" : text;
}

Extent Extent::operator+(const Extent& other) const {
  Extent sum = *this;
  for (const Term& term : other.terms_) {
    sum.add(term);
  }
  sum.constant_ = checked_sum(constant_, other.constant_);
  return sum;
}

Extent Extent::operator*(const Extent& other) const {
  if (is_fixed() && other.is_fixed()) {
    return checked_product(constant_, other.constant_);
  }
  Extent product;
  for (const Term& a : all_terms()) {
    for (const Term& b : other.all_terms()) {
      product.add({added_powers(a.powers, b.powers, 1), checked_product(a.factor, b.factor)});
    }
  }
  return product;
}

Extent product_of(std::span<const Extent> extents) {
  return std::accumulate(extents.begin(), extents.end(), Extent(1),
                         [](const Extent& a, const Extent& b) { return a * b; });
}

std::string text_of(const Extents& shape) {
  std::string text;
  for (const Extent& extent : shape) {
    const std::string own = extent.text();
    text += text.empty() ? "" : "×";
    text += own.find_first_of("+-", 1) == std::string::npos ? own : '(' + own + ')';
  }
  return shape.empty() ? "one number" : text;
}

}  // namespace netkiln
