#pragma once

#include <compare>
#include <netkiln/shape.hpp>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace netkiln {

/// The size of an axis in a formula. It may depend on what is unknown until a batch arrives: its
/// rows, and the steps of a sequence where those differ. Arithmetic past 2^62 throws InputError.
class Extent {
 public:
  Extent(Index count = 0) : constant_(count) {}
  /// Number 0 is the batch's rows, and the others are lengths of sequences.
  static Extent unknown(int number);
  static Extent rows() { return unknown(0); }

  bool is_fixed() const { return terms_.empty(); }
  /// Throws InputError unless it is fixed.
  Index fixed() const;
  Index at(std::span<const Index> unknowns) const;
  std::vector<int> unknowns() const;
  bool depends_on(const Extent& other) const;
  /// The quotient, if it is exact whatever the unknowns are.
  std::optional<Extent> over(const Extent& divisor) const;
  /// Such as "64", "N" or "T-1".
  std::string text() const;

  Extent operator+(const Extent& other) const;
  Extent operator-(const Extent& other) const { return *this + other * -1; }
  Extent operator*(const Extent& other) const;
  bool operator==(const Extent&) const = default;
  /// An order for maps, which says nothing of which is larger.
  // NOLINTNEXTLINE(modernize-use-nullptr): the 0 is one that the compiler writes.
  std::strong_ordering operator<=>(const Extent&) const = default;

 private:
  struct Term {
    /// Of each unknown, without zeros at the end.
    std::vector<int> powers;
    Index factor;

    // NOLINTNEXTLINE(modernize-use-nullptr): the 0 is one that the compiler writes.
    auto operator<=>(const Term&) const = default;
  };

  std::vector<Term> all_terms() const;
  void add(const Term& term);

  Index constant_;
  /// In the order of their powers.
  std::vector<Term> terms_;
};

using Extents = std::vector<Extent>;

Extent product_of(std::span<const Extent> extents);
/// Such as "N×T×64".
std::string text_of(const Extents& shape);

}  // namespace netkiln
