#include "search/generate/values/edge_values.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "search/generate/values/weighted.hpp"

namespace warpcheck {
namespace {

constexpr DType kFloatTypes[] = {DType::Float8E4M3, DType::Float8E5M2, DType::Float16,
                                 DType::BFloat16,   DType::Float32,    DType::Float64};
// Where integer types wrap, and where float types stop holding every integer.
constexpr int kIntegerBits[] = {7, 8, 11, 15, 16, 23, 24, 31, 32, 53, 63, 64};

// How far an edge value lies from its landmark, in the type's own steps.
constexpr int64_t kStepsAside[] = {0, 0, 0, 1, -1, 1, -1, 2, -2};
constexpr int kStepsInsideLimit[] = {0, 0, 0, 1};
// Some integers lie up to this far below their landmark, where adding a tile's length overflows.
constexpr int64_t kFarBelow = 64;
constexpr int64_t kFarBelowOneIn = 4;

constexpr int64_t kOverflowingTieOneIn = 8;
constexpr int64_t kSmallWholeNumbers = 8;
constexpr int64_t kSpecialOneIn = 3;

// Integers.

uint64_t integer_beside(Integer landmark, DType type, Random& random) {
  const bool is_far_below = random.one_in(kFarBelowOneIn);
  const int64_t steps = is_far_below ? -random.below(kFarBelow) : random.pick(kStepsAside);
  const bool is_negated = info(type).is_signed && random.one_in(2);
  const Integer value = landmark + steps;
  return integer_bits(type, is_negated ? -value : value);
}

uint64_t near_least(DType type, Random& random) {
  return integer_bits(type, least(type) + random.pick(kStepsInsideLimit));
}

uint64_t near_greatest(DType type, Random& random) {
  return integer_bits(type, greatest(type) - random.pick(kStepsInsideLimit));
}

uint64_t near_zero(DType type, Random& random) { return integer_beside(0, type, random); }

uint64_t near_power_of_two(DType type, Random& random) {
  const int64_t exponent = random.below(8 * bytes_of(type));
  return integer_beside(Integer{1} << exponent, type, random);
}

uint64_t near_narrower_limit(DType type, Random& random) {
  Integer limit = 0;
  do {
    limit = Integer{1} << random.pick(kIntegerBits);
  } while (limit > greatest(type) + 1);
  return integer_beside(limit, type, random);
}

constexpr Weighted<uint64_t (*)(DType, Random&)> kIntegerEdges[] = {
    {1, near_least}, {1, near_greatest}, {1, near_zero}, {1, near_power_of_two}, {2, near_narrower_limit},
};

// Floats. A landmark is a magnitude; finite_float_edge() steps aside from it and gives it a sign.

struct LandmarkTypes {
  DType element;
  DType passed;   // the element's type, or another that a kernel may pass it through
  DType working;  // that in which the kernel may compute
};

double zero(const LandmarkTypes& /*types*/, Random& /*random*/) { return 0; }

double largest_number(const LandmarkTypes& types, Random& random) {
  return info(types.passed).largest / random.pick({1, 1, 1, 2});
}

double least_normal(const LandmarkTypes& types, Random& random) {
  return smallest_normal(types.passed) * random.pick({1.0, 1.0, 0.5, 2.0});
}

double subnormal(const LandmarkTypes& types, Random& random) {
  if (random.one_in(2)) return smallest_subnormal(types.passed);
  return smallest_normal(types.passed) * random.unit();
}

double familiar_number(const LandmarkTypes& /*types*/, Random& random) {
  return random.pick({1.0, 1.0, 0.5, 2.0, std::numbers::pi, std::numbers::pi / 2});
}

double tie_between_integers(const LandmarkTypes& /*types*/, Random& random) {
  const bool is_small = random.one_in(2);
  const int64_t limit = is_small ? kSmallWholeNumbers : int64_t{1} << random.below(info(DType::Float64).precision);
  return static_cast<double>(random.below(limit)) + 0.5;
}

// Halfway between two neighbours of a narrower float type.
double tie_of_narrower_type(const LandmarkTypes& types, Random& random) {
  const bool is_narrower = info(types.passed).precision < info(types.element).precision;
  const DType narrow = is_narrower ? types.passed : random.pick({DType::Float16, DType::BFloat16});
  const double any = std::abs(value_of(narrow, random.next() & all_bits(narrow)));
  const bool overflows = !std::isfinite(any) || random.one_in(kOverflowingTieOneIn);
  const double below = overflows ? info(narrow).largest : any;
  return below + ulp_at(narrow, below) / 2;
}

// Where exp(x) or exp(2x) overflows, underflows, or vanishes beside 1.
double threshold_of_exp(const LandmarkTypes& types, Random& random) {
  const DType type = types.working;
  const double result =
      random.pick({info(type).largest, smallest_normal(type), smallest_subnormal(type), unit_roundoff(type)});
  const int factor = random.pick({1, 1, 2});
  return std::abs(std::log(result)) / factor;
}

double integer_limit(const LandmarkTypes& /*types*/, Random& random) { return power_of_two(random.pick(kIntegerBits)); }

// Where x * x overflows or underflows.
double threshold_of_square(const LandmarkTypes& types, Random& random) {
  return std::sqrt(random.one_in(2) ? info(types.working).largest : smallest_normal(types.working));
}

// From 4 to 2,048, where activations saturate.
double fairly_large_number(const LandmarkTypes& /*types*/, Random& random) {
  const auto exponent = static_cast<int>(random.between(2, 10));
  const double significand = 1 + random.unit();
  return significand * power_of_two(exponent);
}

constexpr Weighted<double (*)(const LandmarkTypes&, Random&)> kFloatLandmarks[] = {
    {1, zero},
    {1, largest_number},
    {1, least_normal},
    {1, subnormal},
    {1, familiar_number},
    {1, tie_between_integers},
    {2, tie_of_narrower_type},
    {1, threshold_of_exp},
    {1, integer_limit},
    {1, threshold_of_square},
    {1, fairly_large_number},
};

uint64_t draw_sign(DType type, Random& random) { return random.one_in(2) ? sign_bit(type) : 0; }

uint64_t finite_float_edge(DType type, Random& random) {
  const DType passed = random.one_in(2) ? type : random.pick(kFloatTypes);
  const DType working = random.one_in(2) ? DType::Float32 : passed;
  const auto draw_landmark = pick_weighted<kFloatLandmarks>(random);
  const double magnitude = draw_landmark({.element = type, .passed = passed, .working = working}, random);
  const uint64_t landmark = bits_of(type, std::min(magnitude, info(type).largest));
  const int64_t steps = random.pick(kStepsAside);
  const uint64_t aside = steps == 0 ? landmark : step_float(type, landmark, steps);
  const uint64_t finite = std::isfinite(value_of(type, aside)) ? aside : landmark;
  return finite ^ draw_sign(type, random);
}

enum class Special : uint8_t { Infinity, NaN };
constexpr Weighted<Special> kSpecials[] = {{3, Special::Infinity}, {2, Special::NaN}};

// Never 0, which would make an Inf. Without its top bit, a NaN is a signalling one.
uint64_t draw_nan_fraction(DType type, Random& random) {
  const uint64_t quiet = uint64_t{1} << (info(type).precision - 2);
  const uint64_t all_ones = 2 * quiet - 1;
  const uint64_t any = 1 + random.next() % all_ones;
  return random.pick<uint64_t>({quiet, quiet, 1, quiet | 1, quiet >> 1, all_ones, any});
}

}  // namespace

uint64_t neighbour(DType type, uint64_t bits, int64_t steps) {
  return is_float(type) ? step_float(type, bits, steps) : (bits + steps) & all_bits(type);
}

uint64_t finite_edge(DType type, Random& random) {
  if (type == DType::Bool) return random.below(2);
  if (is_float(type)) return finite_float_edge(type, random);
  const auto draw_edge = pick_weighted<kIntegerEdges>(random);
  return draw_edge(type, random);
}

uint64_t special_edge(DType type, Random& random) {
  if (!is_float(type)) return finite_edge(type, random);
  // In a type that has no Inf, this is its one NaN.
  const uint64_t infinity = draw_sign(type, random) | bits_of(type, HUGE_VAL);
  if (!has_infinity(type)) return infinity;
  const Special special = pick_weighted<kSpecials>(random);
  return special == Special::Infinity ? infinity : infinity | draw_nan_fraction(type, random);
}

uint64_t any_edge(DType type, Random& random) {
  return random.one_in(kSpecialOneIn) ? special_edge(type, random) : finite_edge(type, random);
}

}  // namespace warpcheck
