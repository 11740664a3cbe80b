#include "core/dtype.hpp"

#include <fmt/core.h>

#include <limits>
#include <utility>

#include "core/text.hpp"

namespace warpcheck {
namespace {

// Without underscores, and without a final "_t".
constexpr std::pair<std::string_view, DType> kAliases[] = {
    {"boolean", DType::Bool},       {"i8", DType::Int8},           {"i16", DType::Int16},
    {"short", DType::Int16},        {"i32", DType::Int32},         {"i64", DType::Int64},
    {"long", DType::Int64},         {"u8", DType::UInt8},          {"u16", DType::UInt16},
    {"u32", DType::UInt32},         {"u64", DType::UInt64},        {"float8e4m3", DType::Float8E4M3},
    {"fp8e4m3", DType::Float8E4M3}, {"f8e4m3", DType::Float8E4M3}, {"fp8e5m2", DType::Float8E5M2},
    {"f8e5m2", DType::Float8E5M2},  {"half", DType::Float16},      {"fp16", DType::Float16},
    {"f16", DType::Float16},        {"bf16", DType::BFloat16},     {"float", DType::Float32},
    {"fp32", DType::Float32},       {"f32", DType::Float32},       {"single", DType::Float32},
    {"double", DType::Float64},     {"fp64", DType::Float64},      {"f64", DType::Float64},
};

// Indexed by DType: the magnitude bits just above those of a float type's largest finite number.
constexpr auto kFirstSpecials = [] {
  std::array<uint64_t, kTypes.size()> magnitudes{};
  for (size_t row = 0; row < magnitudes.size(); ++row) {
    const auto type = static_cast<DType>(row);
    if (!is_float(type)) continue;
    const uint64_t fraction_mask = (uint64_t{1} << (info(type).precision - 1)) - 1;
    magnitudes[row] = sign_bit(type) - 1;
    if (has_infinity(type)) magnitudes[row] &= ~fraction_mask;
  }
  return magnitudes;
}();

uint64_t first_special(DType type) { return kFirstSpecials[static_cast<size_t>(type)]; }

}  // namespace

std::optional<DType> parse_dtype(std::string_view text) {
  const std::string_view unqualified = text.substr(text.rfind('.') + 1);
  std::string name = lower_case(trim(unqualified));
  if (name.ends_with("_t")) name.resize(name.size() - 2);
  std::erase(name, '_');
  for (size_t i = 0; i < kTypes.size(); ++i) {
    if (kTypes[i].name == name) return static_cast<DType>(i);
  }
  for (const auto& [alias, type] : kAliases) {
    if (alias == name) return type;
  }
  return std::nullopt;
}

double narrow_float_value(DType type, uint64_t bits) {
  const uint64_t magnitude = bits & (sign_bit(type) - 1);
  const int fraction_bits = info(type).precision - 1;
  double value = std::numeric_limits<double>::quiet_NaN();
  if (magnitude < first_special(type)) {
    // The subnormals have the spacing of the first normal binade, so both count as binade 0.
    const int binade = std::max(static_cast<int>(magnitude >> fraction_bits) - 1, 0);
    const auto significand = static_cast<int64_t>(magnitude) - (int64_t{binade} << fraction_bits);
    value = static_cast<double>(significand) * power_of_two(info(type).min_exponent + binade - fraction_bits);
  } else if (magnitude == first_special(type) && has_infinity(type)) {
    value = std::numeric_limits<double>::infinity();
  }
  return (bits & sign_bit(type)) != 0 ? -value : value;
}

uint64_t narrow_float_bits(DType type, double value) {
  const uint64_t sign = std::signbit(value) ? sign_bit(type) : 0;
  const int fraction_bits = info(type).precision - 1;
  if (std::isnan(value)) {
    const uint64_t quiet_bit = uint64_t{1} << (fraction_bits - 1);
    return sign | first_special(type) | quiet_bit;
  }
  const double magnitude = std::abs(value);
  if (magnitude >= 2 * info(type).largest) return sign | first_special(type);
  const int exponent = std::max(binary64::exponent_of(magnitude), info(type).min_exponent);
  const double in_ulps = magnitude * power_of_two(fraction_bits - exponent);
  // Adding 2^52 rounds to an integer, ties to even. A carry out of the significand moves to the next binade.
  constexpr double kRounder = power_of_two(binary64::kFractionBits);
  const auto significand = static_cast<int64_t>(in_ulps + kRounder - kRounder);
  const int64_t binade = exponent - info(type).min_exponent;
  const auto bits = static_cast<uint64_t>((binade << fraction_bits) + significand);
  return sign | std::min(bits, first_special(type));
}

uint64_t step_float(DType type, uint64_t bits, int64_t steps) {
  // The magnitude bits, with the sign, number a type's floats in order.
  const uint64_t sign = sign_bit(type);
  const auto last_place = static_cast<int64_t>(has_infinity(type) ? first_special(type) : first_special(type) - 1);
  const auto magnitude = static_cast<int64_t>(bits & (sign - 1));
  const bool is_nan = magnitude > last_place;
  if (is_nan || steps == 0) return bits;
  const int64_t start = (bits & sign) != 0 ? -magnitude : magnitude;
  int64_t place = 0;
  if (__builtin_add_overflow(start, steps, &place)) place = steps < 0 ? -last_place : last_place;
  place = std::clamp(place, -last_place, last_place);
  return place < 0 ? sign | static_cast<uint64_t>(-place) : static_cast<uint64_t>(place);
}

std::string format_value(DType type, uint64_t bits) {
  if (type == DType::Bool && bits <= 1) return bits != 0 ? "true" : "false";
  if (!is_float(type)) return fmt::format("{}", integer_of(type, bits));
  const double value = value_of(type, bits);
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value > 0 ? "Infinity" : "-Infinity";
  if (value == 0) return std::signbit(value) ? "-0.0" : "0";
  constexpr double kLeastLongInteger = 1e9;
  const bool is_short_integer = value == std::trunc(value) && std::abs(value) < kLeastLongInteger;
  if (type == DType::Float64 || is_short_integer) return fmt::format("{}", value);
  // Readers parse a double and then round it, so the digits must survive that double rounding.
  for (int digits = 1;; ++digits) {
    const double parsed = std::strtod(fmt::format("{:.{}g}", value, digits).c_str(), nullptr);
    if (bits_of(type, parsed) == bits) return fmt::format("{}", parsed);
  }
}

std::string format_bits(DType type, uint64_t bits) { return fmt::format("0x{:0{}x}", bits, 2 * bytes_of(type)); }

}  // namespace warpcheck
