#include <netkiln/portable.hpp>
#include <netkiln/random.hpp>

#include "support/catch.hpp"

namespace netkiln::test {
namespace {

using Exact = long double (*)(long double);

/// Against the C library in its widest type, at sizes from tiny to `largest`.
template <class T>
void check_function(const std::string& name, T (*function)(T), Exact exact, double lowest,
                    double largest) {
  const Random random(0, name);
  double worst = 0;
  for (Index i = 0; i < 6000; ++i) {
    const double share = random.uniform(2 * i) + 0x1p-24 * random.uniform(2 * i + 1);
    const double size = i % 4 < 2 ? share : std::pow(share, 20);
    const auto x = static_cast<T>(size * (i % 2 == 0 ? largest : lowest));
    if (const long double wanted = exact(x); std::isfinite(wanted) && std::abs(wanted) > 1e-37) {
      worst = std::max<double>(std::abs(function(x) / wanted - 1), worst);
    }
  }
  INFO(name << " of " << sizeof(T) << " bytes");
  CHECK(worst < (sizeof(T) == 4 ? 1e-6 : 1e-14));
  CHECK(std::isnan(function(NAN)));
  for (const T edge : {T{0}, T{INFINITY}, T{-INFINITY}}) {
    const auto wanted = static_cast<T>(exact(edge));
    CAPTURE(edge);
    CHECK((std::isnan(wanted) ? std::isnan(function(edge)) : function(edge) == wanted));
  }
}

template <class T>
void check_functions() {
  check_function<T>("exp", portable::exp, expl, -87, 88.7);
  check_function<T>("expm1", portable::expm1, expm1l, -100, 88.7);
  check_function<T>("log", portable::log, logl, 3, 1e38);
  check_function<T>("log1p", portable::log1p, log1pl, -1, 1e12);
  check_function<T>("tanh", portable::tanh, tanhl, -3, 30);
  check_function<T>("sin", portable::sin, sinl, -10, 1e6);
  check_function<T>("cos", portable::cos, cosl, -10, 1e6);
}

TEST_CASE("the portable functions are as exact as they say, also at zero, infinity and NaN") {
  check_functions<float>();
  check_functions<double>();
  check_function<float>("erf", portable::erf, erfl, -2, 6);
  check_function<float>(
      "sigmoid", portable::sigmoid, [](long double x) { return 1 / (1 + expl(-x)); }, -87, 40);
  CHECK(std::isnan(portable::log(-1.0F)));
  CHECK(std::isnan(portable::log(-1.0)));
  CHECK(portable::log(1e-42F) == Approx(std::log(1e-42F)));
  CHECK(portable::exp(88.8F) == INFINITY);
}

TEST_CASE("a portable power is exact where it can be, and close elsewhere") {
  CHECK(portable::pow(0.1, 1) == 0.1);
  CHECK(portable::pow(0.5, 10) == 1.0 / 1024);
  CHECK(portable::pow(-2, -3) == -0.125);
  CHECK(portable::pow(0, 0) == 1);
  CHECK(portable::pow(0, 1.5) == 0);
  CHECK(std::isnan(portable::pow(-2, 0.5)));
  CHECK(portable::pow(0.999, 12345) == Approx(std::pow(0.999, 12345)).epsilon(1e-11));
  CHECK(portable::pow(3.3, -0.37) == Approx(std::pow(3.3, -0.37)).epsilon(1e-14));
}

}  // namespace
}  // namespace netkiln::test
