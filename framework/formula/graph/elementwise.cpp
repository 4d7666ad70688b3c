#include "formula/graph/elementwise.hpp"

#include <algorithm>
#include <netkiln/error.hpp>
#include <netkiln/portable.hpp>
#include <netkiln/vectorize.hpp>
#include <utility>

namespace netkiln::formula {
namespace {

/// A last axis of one vector, such as a state's or a grid's, would otherwise be all loop control.
constexpr Index short_row = 8;

/// `length` is the columns, or 0 if they are known only now.
template <class Function, int count, unsigned repeated, Index length>
[[gnu::always_inline]] inline void sweep_rows(const Sweep& sweep) {
  const Index columns = length > 0 ? length : sweep.columns;
  float* result = sweep.result;
  const float* a = sweep.operands[0];
  const float* b = sweep.operands[count > 1 ? 1 : 0];
  const float* c = sweep.operands[count > 2 ? 2 : 0];
  const auto [result_stride, a_stride, b_stride, c_stride] = sweep.row_strides;
  for (Index row = sweep.rows; row > 0; --row) {
    const float first_a = *a;
    const float first_b = *b;
    const float first_c = *c;
#pragma omp simd
    for (Index i = 0; i < columns; ++i) {
      const float x = (repeated & 1U) != 0 ? first_a : a[i];
      if constexpr (count == 1) {
        result[i] = Function()(x);
      } else if constexpr (count == 2) {
        result[i] = Function()(x, (repeated & 2U) != 0 ? first_b : b[i]);
      } else {
        const float y = (repeated & 2U) != 0 ? first_b : b[i];
        const float z = (repeated & 4U) != 0 ? first_c : c[i];
        result[i] = Function()(x, y, z);
      }
    }
    result += result_stride;
    a += a_stride;
    b += count > 1 ? b_stride : 0;
    c += count > 2 ? c_stride : 0;
  }
}

template <class Function, int count, unsigned repeated, bool is_cheap>
void run_sweep(const Sweep& sweep) {
  vectorized([&sweep] {
    if (is_cheap && sweep.columns == short_row) {
      sweep_rows<Function, count, repeated, short_row>(sweep);
    } else {
      sweep_rows<Function, count, repeated, 0>(sweep);
    }
  });
}

template <int count, class Function>
std::vector<Kernel> costly(Function /*function*/) {
  return {run_sweep<Function, count, 0, false>};
}

template <int count, class Function>
std::vector<Kernel> cheap(Function /*function*/) {
  return []<unsigned... repeated>(std::integer_sequence<unsigned, repeated...>) {
    return std::vector<Kernel>{run_sweep<Function, count, repeated, true>...};
  }
  (std::make_integer_sequence<unsigned, 1U << count>());
}

/// To the nearest whole number, and from a half to the even one.
[[gnu::always_inline]] inline float rounded(float x) {
  constexpr float all_whole = 0x1p23F;
  const float size = std::abs(x);
  const float near = (size + all_whole) - all_whole;
  return std::copysign(size < all_whole ? near : size, x);
}

[[gnu::always_inline]] inline float arc_tangent(float x) {
  constexpr float quarter = std::numbers::pi_v<float> / 2;
  constexpr float tangent_of_eighth = std::numbers::sqrt2_v<float> - 1;
  const float size = std::abs(x);
  const float inverse = 1 / size;
  const float low = size > 1 ? inverse : size;
  const float turned = (low - 1) / (low + 1);
  const float t = low > tangent_of_eighth ? turned : low;
  const float series =
      t * portable::detail::polynomial(t * t, 1.0F, -1.0F / 3, 1.0F / 5, -1.0F / 7, 1.0F / 9,
                                       -1.0F / 11, 1.0F / 13, -1.0F / 15);
  const float angle = series + (low > tangent_of_eighth ? quarter / 2 : 0);
  return std::copysign(size > 1 ? quarter - angle : angle, x);
}

/// A minimax fit, within 4e-7. Unlike portable::erf, it needs no exponential.
[[gnu::always_inline]] inline float error_function(float x) {
  using portable::detail::polynomial;
  constexpr float saturated = 3.925F;
  const float square = x * x;
  const float ratio = x *
                      polynomial(square, 1.12837911F, 0.190594494F, 0.0527693965F, 0.00377258216F,
                                 0.000284844369F, 2.04602361e-06F) /
                      polynomial(square, 1.0F, 0.502242684F, 0.114183024F, 0.0149832619F,
                                 0.00116386579F, 3.80477795e-05F);
  return square > saturated * saturated ? std::copysign(1.0F, x) : ratio;
}

[[gnu::always_inline]] inline float power(float x, float y) {
  const float size = portable::exp(y * portable::log(std::abs(x)));
  const float sign = rounded(y / 2) == y / 2 ? 1.0F : -1.0F;
  const float of_negative = rounded(y) == y ? sign * size : NAN;
  const float result = x < 0 ? of_negative : size;
  const float of_one = x == 1 ? 1 : result;
  return y == 0 ? 1 : of_one;
}

Expression is_zero(const Expression& x) { return x.apply("eq", {x.constant(0)}); }

Expression power_slope(const Slope& s) {
  const Expression zero = s.gradient.constant(0);
  if (s.operand == 0) {
    return where(is_zero(s.x[1]), zero, s.gradient * s.x[1] * s.x[0].apply("pow", {s.x[1] - 1}));
  }
  return s.gradient *
         where(is_zero(s.x[0]) * zero.apply("le", {s.x[1]}), zero, s.result * s.x[0].apply("log"));
}

Expression quotient_slope(const Slope& s) {
  // A divisor that many values share is inverted once.
  const Expression share =
      s.x[1].shape() == s.result.shape() ? s.gradient / s.x[1] : s.gradient * (1 / s.x[1]);
  return s.operand == 0 ? share : -(share * s.result);
}

/// Equal operands get half each.
Expression maximum_slope(const Slope& s) {
  const Expression& own = s.x[s.operand];
  const Expression& other = s.x[1 - s.operand];
  return where(own.apply("lt", {other}), own.constant(0),
               where(own.apply("eq", {other}), s.gradient * 0.5, s.gradient));
}

Expression where_slope(const Slope& s) {
  const Expression zero = s.gradient.constant(0);
  return s.operand == 0 ? zero
                        : where(s.x[0], s.operand == 1 ? s.gradient : zero,
                                s.operand == 1 ? zero : s.gradient);
}

using Names = std::vector<std::string>;

/// ONNX has neither expm1 nor log1p, and in doubles their plain forms lose nothing.
std::string in_doubles(OnnxNode& node, const std::string& x, bool is_logarithm) {
  constexpr Index f32 = 1;
  constexpr Index f64 = 11;
  const std::string one = node.add("Cast", {node.scalar(1)}, {{"to", f64}});
  const std::string wide = node.add("Cast", {x}, {{"to", f64}});
  return node.add("Cast",
                  {is_logarithm ? node.add("Log", {node.add("Add", {wide, one})})
                                : node.add("Sub", {node.add("Exp", {wide}), one})},
                  {{"to", f32}});
}

std::vector<Elementwise> functions_of_one() {
  return {{"exp", 1, costly<1>([](float x) { return portable::exp(x); }),
           [](const Slope& s) { return s.gradient * s.result; }, "Exp"},
          {"expm1", 1, costly<1>([](float x) { return portable::expm1(x); }),
           [](const Slope& s) { return s.gradient * (s.result + 1); }, "",
           [](OnnxNode& node, const Names& x) { return in_doubles(node, x[0], false); }},
          {"log", 1, costly<1>([](float x) { return portable::log(x); }),
           [](const Slope& s) { return s.gradient / s.x[0]; }, "Log"},
          {"log1p", 1, costly<1>([](float x) { return portable::log1p(x); }),
           [](const Slope& s) { return s.gradient / (s.x[0] + 1); }, "",
           [](OnnxNode& node, const Names& x) { return in_doubles(node, x[0], true); }},
          {"sqrt", 1, costly<1>([](float x) { return std::sqrt(x); }),
           [](const Slope& s) { return s.gradient / (2 * s.result); }, "Sqrt"},
          {"tanh", 1, costly<1>([](float x) { return portable::tanh(x); }),
           [](const Slope& s) { return s.gradient * (1 - s.result * s.result); }, "Tanh"},
          {"sigmoid", 1, costly<1>([](float x) { return portable::sigmoid(x); }),
           [](const Slope& s) { return s.gradient * (s.result * (1 - s.result)); }, "Sigmoid"},
          {"erf", 1, costly<1>([](float x) { return error_function(x); }),
           [](const Slope& s) {
             return s.gradient * (2 * std::numbers::inv_sqrtpi) * (-(s.x[0] * s.x[0])).apply("exp");
           },
           "Erf"},
          {"sin", 1, costly<1>([](float x) { return portable::sin(x); }),
           [](const Slope& s) { return s.gradient * s.x[0].apply("cos"); }, "Sin"},
          {"cos", 1, costly<1>([](float x) { return portable::cos(x); }),
           [](const Slope& s) { return -s.gradient * s.x[0].apply("sin"); }, "Cos"},
          {"atan", 1, costly<1>([](float x) { return arc_tangent(x); }),
           [](const Slope& s) { return s.gradient / (s.x[0] * s.x[0] + 1); }, "Atan"},
          {"abs", 1, costly<1>([](float x) { return std::abs(x); }),
           [](const Slope& s) {
             const Expression zero = s.gradient.constant(0);
             return s.gradient * (zero.apply("lt", {s.x[0]}) - s.x[0].apply("lt", {zero}));
           },
           "Abs"},
          {"floor", 1, costly<1>([](float x) { return rounded(x) - (rounded(x) > x ? 1.0F : 0); }),
           nullptr, "Floor"},
          {"round", 1, costly<1>([](float x) { return rounded(x); }), nullptr, "Round"},
          {"detach", 1, cheap<1>([](float x) { return x; }), nullptr, "Identity"}};
}

std::vector<Elementwise> functions_of_several() {
  return {
      {"add", 2, cheap<2>([](float x, float y) { return x + y; }),
       [](const Slope& s) { return s.gradient; }, "Add"},
      {"sub", 2, cheap<2>([](float x, float y) { return x - y; }),
       [](const Slope& s) { return s.operand == 0 ? s.gradient : -s.gradient; }, "Sub"},
      {"mul", 2, cheap<2>([](float x, float y) { return x * y; }),
       [](const Slope& s) { return s.gradient * s.x[1 - s.operand]; }, "Mul"},
      {"div", 2, cheap<2>([](float x, float y) { return x / y; }), quotient_slope, "Div"},
      {"pow", 2, costly<2>([](float x, float y) { return power(x, y); }), power_slope, "Pow"},
      {"maximum", 2, cheap<2>([](float x, float y) { return std::isnan(y) ? y : (x < y ? y : x); }),
       maximum_slope, "Max"},
      {"lt", 2, cheap<2>([](float x, float y) { return x < y ? 1.0F : 0; }), nullptr, "Less"},
      {"le", 2, cheap<2>([](float x, float y) { return x <= y ? 1.0F : 0; }), nullptr,
       "LessOrEqual"},
      {"eq", 2, cheap<2>([](float x, float y) { return x == y ? 1.0F : 0; }), nullptr, "Equal"},
      {"where", 3, cheap<3>([](float is, float x, float y) { return is != 0 ? x : y; }),
       where_slope, "", [](OnnxNode& node, const Names& x) {
         return node.add("Where", {node.add("Equal", {x[0], node.scalar(0)}), x[2], x[1]});
       }}};
}

}  // namespace

float Elementwise::of(std::span<const float> values) const {
  float result = 0;
  Sweep sweep{.result = &result};
  for (std::size_t i = 0; i < values.size(); ++i) {
    sweep.operands[i] = &values[i];
  }
  kernels[0](sweep);
  return result;
}

std::span<const Elementwise> all_elementwise() {
  static const std::vector<Elementwise> all = [] {
    std::vector<Elementwise> functions = functions_of_several();
    std::ranges::move(functions_of_one(), std::back_inserter(functions));
    return functions;
  }();
  return all;
}

Index elementwise_number(std::string_view name, Index operands) {
  const std::span<const Elementwise> all = all_elementwise();
  const auto found = std::ranges::find(all, name, &Elementwise::name);
  if (found == all.end() || found->operands != operands) {
    throw InputError("no element-wise primitive '" + std::string(name) + "' takes " +
                         std::to_string(operands) + " tensors",
                     "Expansion::formula has all other functions");
  }
  return found - all.begin();
}

}  // namespace netkiln::formula
