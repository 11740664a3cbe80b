// Element types, and the conversions between an element's bits and its value.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <warpcheck/abi.hpp>

namespace warpcheck {

using abi::DType;

struct TypeInfo {
  std::string_view name;
  int bytes;
  bool is_signed;
  int precision;     // bits in a float's significand, the hidden one included; 0 for other types
  int min_exponent;  // of the smallest normal number
  double largest;
};

inline constexpr std::array<TypeInfo, 15> kTypes{{
    {"bool", 1, false, 0, 0, 1},
    {"int8", 1, true, 0, 0, 127},
    {"int16", 2, true, 0, 0, 32767},
    {"int32", 4, true, 0, 0, 2147483647},
    {"int64", 8, true, 0, 0, 0x1.fffffffffffffp62},
    {"uint8", 1, false, 0, 0, 255},
    {"uint16", 2, false, 0, 0, 65535},
    {"uint32", 4, false, 0, 0, 4294967295},
    {"uint64", 8, false, 0, 0, 0x1.fffffffffffffp63},
    {"float8e4m3fn", 1, true, 4, -6, 448},
    {"float8e5m2", 1, true, 3, -14, 57344},
    {"float16", 2, true, 11, -14, 65504},
    {"bfloat16", 2, true, 8, -126, 0x1.fep127},
    {"float32", 4, true, 24, -126, 0x1.fffffep127},
    {"float64", 8, true, 53, -1022, 0x1.fffffffffffffp1023},
}};

constexpr const TypeInfo& info(DType type) { return kTypes[static_cast<size_t>(type)]; }
constexpr std::string_view name_of(DType type) { return type == DType::Interval ? "Interval" : info(type).name; }
constexpr int bytes_of(DType type) { return info(type).bytes; }
constexpr bool is_float(DType type) { return info(type).precision != 0; }
constexpr bool has_infinity(DType type) { return is_float(type) && type != DType::Float8E4M3; }
constexpr uint64_t sign_bit(DType type) { return uint64_t{1} << (8 * bytes_of(type) - 1); }
constexpr uint64_t all_bits(DType type) { return type == DType::Bool ? 1 : 2 * sign_bit(type) - 1; }

// Accepts the usual spellings in any letter case: "fp16", "half", "torch.float16", "FLOAT".
std::optional<DType> parse_dtype(std::string_view text);

constexpr double power_of_two(int exponent) {
  return std::bit_cast<double>(exponent >= -1022 ? static_cast<uint64_t>(exponent + 1023) << 52
                                                 : uint64_t{1} << (exponent + 1074));
}
constexpr double unit_roundoff(DType type) { return power_of_two(-info(type).precision); }
constexpr double smallest_normal(DType type) { return power_of_two(info(type).min_exponent); }
constexpr double smallest_subnormal(DType type) {
  return power_of_two(info(type).min_exponent - info(type).precision + 1);
}

// The spacing of a float type's numbers at this magnitude.
inline double ulp_at(DType type, double value) {
  const int exponent = static_cast<int>(std::bit_cast<uint64_t>(value) >> 52 & 0x7ff) - 1023;
  return power_of_two(std::clamp(exponent, info(type).min_exponent, 1023) - info(type).precision + 1);
}

// Wide enough for every value of every integer type.
using Integer = __int128_t;

constexpr Integer greatest(DType type) { return info(type).is_signed ? sign_bit(type) - 1 : all_bits(type); }
constexpr Integer least(DType type) { return info(type).is_signed ? -Integer{sign_bit(type)} : 0; }

constexpr Integer integer_of(DType type, uint64_t bits) {
  if (!info(type).is_signed) return bits;
  const int unused = 64 - 8 * bytes_of(type);
  return static_cast<int64_t>(bits << unused) >> unused;
}

// Wraps, except that a bool is whether the value is non-zero.
constexpr uint64_t integer_bits(DType type, Integer value) {
  return type == DType::Bool ? value != 0 : static_cast<uint64_t>(value) & all_bits(type);
}

double narrow_float_value(DType type, uint64_t bits);
uint64_t narrow_float_bits(DType type, double value);

// Exact, except for 64-bit integers beyond 2^53.
inline double value_of(DType type, uint64_t bits) {
  if (type == DType::Float32) return std::bit_cast<float>(static_cast<uint32_t>(bits));
  if (type == DType::Float64) return std::bit_cast<double>(bits);
  if (is_float(type)) return narrow_float_value(type, bits);
  if (type == DType::UInt64) return static_cast<double>(bits);
  return static_cast<double>(static_cast<int64_t>(integer_of(type, bits)));
}

// A float type rounds to nearest even and overflows to Inf, or to NaN if it has none. An integer type truncates
// and saturates, and takes NaN as 0.
inline uint64_t bits_of(DType type, double value) {
  if (type == DType::Float32) return std::bit_cast<uint32_t>(static_cast<float>(value));
  if (type == DType::Float64) return std::bit_cast<uint64_t>(value);
  if (is_float(type)) return narrow_float_bits(type, value);
  if (type == DType::Bool) return value != 0;
  if (std::abs(value) < 0x1p62) {
    return integer_bits(type, std::clamp<Integer>(static_cast<int64_t>(value), least(type), greatest(type)));
  }
  if (std::isnan(value)) return 0;
  const auto wide = static_cast<Integer>(std::clamp(value, -0x1p65, 0x1p65));
  return integer_bits(type, std::clamp(wide, least(type), greatest(type)));
}

inline double round_to(DType type, double value) { return value_of(type, bits_of(type, value)); }

// The next number of a float type toward +Inf (`steps` > 0) or -Inf. It stops at the infinities.
uint64_t step_float(DType type, uint64_t bits, int64_t steps);

// The shortest decimal that reads back as the same element; "NaN", "Infinity" and "-Infinity" for those.
std::string format_value(DType type, uint64_t bits);
std::string format_bits(DType type, uint64_t bits);
// Such as "1 (0x3f800000)".
inline std::string format_with_bits(DType type, uint64_t bits) {
  return format_value(type, bits) + " (" + format_bits(type, bits) + ')';
}

}  // namespace warpcheck
