#include "support/element_types.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>

namespace netkiln {
namespace {

template <class Stored>
float from_number(Stored stored) {
  return static_cast<float>(stored);
}

float from_bf16(std::uint16_t bits) { return std::bit_cast<float>(std::uint32_t{bits} << 16U); }

float from_f16(std::uint16_t bits) {
  const int exponent = (bits >> 10) & 0x1F;
  const auto fraction = static_cast<float>(bits & 0x3FF);
  float size = std::ldexp(exponent == 0 ? 2 * fraction : 1024 + fraction, exponent - 25);
  if (exponent == 0x1F) {
    size = fraction == 0 ? std::numeric_limits<float>::infinity() : std::nanf("");
  }
  return (bits & 0x8000) != 0 ? -size : size;
}

template <class Stored, float (*Convert)(Stored) = from_number<Stored>>
constexpr ElementType element_type(std::string_view name) {
  return {name, sizeof(Stored), [](const char* stored, std::span<float> values) {
            for (float& value : values) {
              Stored element;
              std::memcpy(&element, stored, sizeof element);
              value = Convert(element);
              stored += sizeof element;
            }
          }};
}

}  // namespace

const ElementType* find_element_type(std::string_view name) {
  static const std::array types{element_type<float>("F32"),
                                element_type<double>("F64"),
                                element_type<std::uint16_t, from_f16>("F16"),
                                element_type<std::uint16_t, from_bf16>("BF16"),
                                element_type<std::int64_t>("I64"),
                                element_type<std::int32_t>("I32"),
                                element_type<std::int16_t>("I16"),
                                element_type<std::int8_t>("I8"),
                                element_type<std::uint64_t>("U64"),
                                element_type<std::uint32_t>("U32"),
                                element_type<std::uint16_t>("U16"),
                                element_type<std::uint8_t>("U8"),
                                element_type<std::uint8_t>("BOOL")};
  for (const ElementType& type : types) {
    if (type.name == name) {
      return &type;
    }
  }
  return nullptr;
}

}  // namespace netkiln
