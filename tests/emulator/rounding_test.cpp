// Rounding, against MPFR and against the toolkit's own host conversions.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <random>

#include "tests/emulator/one_instruction.hpp"

#include <mpfr.h>  // after <cstdint>, so that it declares its intmax_t functions

namespace warpcheck::emulator {
namespace {

struct FloatType {
  const char* name;
  char prefix;  // of its registers
  int precision, exponent_bits;
  double (*value)(uint64_t);
};

constexpr FloatType kHalf{"f16", 'h', 11, 5,
                          [](uint64_t x) -> double { return __half2float(__half_raw{static_cast<uint16_t>(x)}); }};
constexpr FloatType kBrain{"bf16", 'h', 8, 8, [](uint64_t x) -> double {
                             return __bfloat162float(__nv_bfloat16_raw{static_cast<uint16_t>(x)});
                           }};
constexpr FloatType kSingle{"f32", 'r', 24, 8,
                            [](uint64_t x) -> double { return std::bit_cast<float>(static_cast<uint32_t>(x)); }};
constexpr FloatType kDouble{"f64", 'd', 53, 11, [](uint64_t x) { return std::bit_cast<double>(x); }};
constexpr std::pair<const char*, mpfr_rnd_t> kModes[] = {
    {"rn", MPFR_RNDN}, {"rz", MPFR_RNDZ}, {"rm", MPFR_RNDD}, {"rp", MPFR_RNDU}};

bool same(double a, double b) { return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b); }

// Exponents at the ends and near 1, with fractions that are full, nearly empty or random.
std::vector<Operands> edge_operands(const FloatType& type) {
  std::mt19937_64 random(1);
  const uint64_t top = (1U << type.exponent_bits) - 1, fraction = (uint64_t{1} << (type.precision - 1)) - 1;
  std::vector<Operands> list(3001);
  for (Operands& operands : list) {
    for (uint64_t& bits : operands) {
      const uint64_t exponents[] = {
          0, 1, top, top - 1, top / 2, top / 2 + random() % 8, top / 2 - random() % 15, random() % top};
      const uint64_t fractions[] = {0, fraction, uint64_t{1} << random() % (type.precision - 1), random() & fraction};
      bits = ((random() % 2 << type.exponent_bits | exponents[random() % 8]) << (type.precision - 1)) |
             fractions[random() % 4];
    }
  }
  return list;
}

// What `compute` gives when it is rounded once to the type, subnormals and overflow included.
template <class Compute>
double rounded(const FloatType& type, mpfr_rnd_t mode, Compute compute) {
  mpfr_t y;
  mpfr_init2(y, type.precision);
  int inexact = compute(y);
  const int top = 1 << (type.exponent_bits - 1);
  mpfr_set_emin(4 - top - type.precision);
  mpfr_set_emax(top);
  inexact = mpfr_check_range(y, inexact, mode);
  mpfr_subnormalize(y, inexact, mode);
  mpfr_set_emin(-100000);
  mpfr_set_emax(100000);
  const double result = mpfr_get_d(y, MPFR_RNDN);
  mpfr_clear(y);
  return result;
}

void check_arithmetic(const FloatType& type, const std::string& op, const char* suffix, mpfr_rnd_t mode) {
  const std::vector<Operands> operands = edge_operands(type);
  const std::string sources = op == "fma" ? "{0}a, {0}b, {0}c" : op == "sqrt" || op == "rcp" ? "{0}a" : "{0}a, {0}b";
  const std::string text =
      fmt::format(fmt::runtime("{1}.{2}.{3} {0}y, " + sources), type.prefix, op, suffix, type.name);
  const std::vector<uint64_t> results = run_ptx(text, operands);
  MPFR_DECL_INIT(a, 64);
  MPFR_DECL_INIT(b, 64);
  MPFR_DECL_INIT(c, 64);
  for (size_t i = 0; i < operands.size(); ++i) {
    mpfr_set_d(a, type.value(operands[i][0]), mode);
    mpfr_set_d(b, type.value(operands[i][1]), mode);
    mpfr_set_d(c, type.value(operands[i][2]), mode);
    const double expected = rounded(type, mode, [&](mpfr_ptr y) {
      if (op == "fma") return mpfr_fma(y, a, b, c, mode);
      if (op == "sqrt") return mpfr_sqrt(y, a, mode);
      if (op == "rcp") return mpfr_ui_div(y, 1, a, mode);
      return (op == "add" ? mpfr_add : op == "sub" ? mpfr_sub : op == "mul" ? mpfr_mul : mpfr_div)(y, a, b, mode);
    });
    ASSERT_TRUE(same(type.value(results[i]), expected))
        << fmt::format("{} of {:x} {:x} {:x}", text, operands[i][0], operands[i][1], operands[i][2]);
  }
}

TEST(Rounding, ArithmeticAgreesWithMpfrInEveryMode) {
  for (const std::string op : {"add", "sub", "mul", "fma", "div", "sqrt", "rcp"}) {
    for (const auto& [suffix, mode] : kModes) {
      for (const FloatType& type : {kSingle, kDouble}) check_arithmetic(type, op, suffix, mode);
    }
  }
  for (const std::string op : {"add", "sub", "mul", "fma"}) {
    for (const FloatType& type : {kHalf, kBrain}) check_arithmetic(type, op, "rn", MPFR_RNDN);
  }
}

TEST(Rounding, ConversionsAgreeWithMpfrInEveryMode) {
  for (const auto& entry : kModes) {
    const mpfr_rnd_t mode = entry.second;
    for (const FloatType& to : {kHalf, kBrain, kSingle, kDouble}) {
      for (const std::string from : {"f64", "f32", "s64", "u64", "s32", "u32"}) {
        const FloatType& width = from.ends_with("64") ? kDouble : kSingle;
        const std::vector<Operands> operands = edge_operands(width);
        const std::string text =
            fmt::format("cvt.{}.{}.{} {}y, {}a", entry.first, to.name, from, to.prefix, width.prefix);
        const std::vector<uint64_t> results = run_ptx(text, operands);
        for (size_t i = 0; i < operands.size(); ++i) {
          const uint64_t x = operands[i][0];
          const double expected = rounded(to, mode, [&](mpfr_ptr y) {
            if (from[0] == 'f') return mpfr_set_d(y, width.value(x), mode);
            return from[0] == 'u'
                       ? mpfr_set_ui(y, x, mode)
                       : mpfr_set_si(y, from == "s32" ? static_cast<int32_t>(x) : static_cast<int64_t>(x), mode);
          });
          ASSERT_TRUE(same(to.value(results[i]), expected)) << fmt::format("{} of {:x}", text, x);
        }
      }
    }
  }
}

TEST(Rounding, EverySmallFloatConvertsAsInTheToolkitsHeaders) {
  std::vector<Operands> all;
  for (uint64_t bits = 0; bits < 65536; ++bits) all.push_back({bits});
  const auto check = [&](const std::string& text, const FloatType& to, auto expected) {
    const std::vector<uint64_t> results = run_ptx(text, all);
    for (uint64_t bits = 0; bits < 65536; ++bits)
      ASSERT_TRUE(same(to.value(results[bits]), expected(bits))) << text << " of " << bits;
  };
  check("cvt.f32.f16 ry, ha", kSingle, kHalf.value);
  check("cvt.f32.bf16 ry, ha", kSingle, kBrain.value);
  check("cvt.f32.bf16 ra, ha; cvt.rn.f16.f32 hy, ra", kHalf,
        [](uint64_t x) { return __half2float(__double2half(kBrain.value(x))); });
  check("cvt.f32.f16 ra, ha; cvt.rn.bf16.f32 hy, ra", kBrain,
        [](uint64_t x) { return __bfloat162float(__double2bfloat16(kHalf.value(x))); });
  for (const __nv_fp8_interpretation_t format : {__NV_E4M3, __NV_E5M2}) {
    const char* const name = format == __NV_E4M3 ? "e4m3x2" : "e5m2x2";
    const auto widened = [&](uint64_t x) { return __half2float(__nv_cvt_fp8_to_halfraw(x & 0xff, format)); };
    const std::string widen = fmt::format("cvt.rn.f16x2.{} ry, ha", name);
    check(widen, kHalf, widened);
    check(fmt::format("cvt.f32.f16 ra, ha; cvt.rn.satfinite.{}.f32 ha, rb, ra; {}", name, widen), kHalf,
          [&](uint64_t x) { return widened(__nv_cvt_double_to_fp8(kHalf.value(x), __NV_SATFINITE, format)); });
  }
}

}  // namespace
}  // namespace warpcheck::emulator
