#include "search/generate/values/patterns.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/bulk_values.hpp"
#include "core/for_each_processor.hpp"
#include "search/generate/values/edge_values.hpp"
#include "search/generate/values/weighted.hpp"

namespace warpcheck {
namespace {

// The greatest magnitude of a moderate value.
constexpr double kModerateFloat = 2;
constexpr double kModerateInteger = 100;
// How often the whole tensor is arranged as one row, for kernels that do not work along the last axis.
constexpr int64_t kOneRowOneIn = 8;
// A tile has from 4 to 1,024 elements.
constexpr int64_t kLeastTileExponent = 2;
constexpr int64_t kGreatestTileExponent = 10;

// A NaN stays as it is.
WARPCHECK_FOR_EACH_PROCESSOR void clamp_each(double* values, size_t count, double largest) {
#pragma omp simd
  for (size_t i = 0; i < count; ++i) {
    const double raised = values[i] < -largest ? -largest : values[i];
    values[i] = raised > largest ? largest : raised;
  }
}

// The tensor that is being filled, and the steps that patterns share.
class Filler {
 public:
  Filler(Tensor& tensor, const Tensor* other_input, Random& source)
      : type(tensor.dtype), count(tensor.size()), other(other_input), random(source), tensor_(tensor) {
    const bool is_one_row = tensor.shape.empty() || random.one_in(kOneRowOneIn);
    row_length = is_one_row ? count : tensor.shape.back();
  }

  // Never overflows: a finite pattern stays finite.
  uint64_t encode(double value) const { return bits_of(type, within_type(value)); }

  double draw_moderate() { return random.signed_unit() * moderate_; }

  // An end, either side of a tile's edge, or anywhere.
  int64_t draw_position(int64_t length) {
    const int64_t tile = int64_t{1} << random.between(kLeastTileExponent, kGreatestTileExponent);
    const int64_t tiles_before = random.between(1, std::max<int64_t>(length / tile, 1));
    const int64_t tile_edge = tile * tiles_before - random.below(2);
    const int64_t anywhere = random.below(length);
    const int64_t last = length - 1;
    return random.pick<int64_t>({0, last, std::min(tile_edge, last), anywhere});
  }

  void set_bits(int64_t position, uint64_t bits) { tensor_.set_bits(position, bits); }

  // These call `make` with each position in turn.
  template <class Make>
  void set_all_bits(Make make) {
    for (int64_t position = 0; position < count; ++position) set_bits(position, make(position));
  }
  template <class Make>
  void set_all_values(Make make) {
    constexpr int64_t kValuesAtOnce = 256;
    std::array<double, kValuesAtOnce> values;
    for (int64_t first = 0; first < count; first += kValuesAtOnce) {
      const int64_t length = std::min(kValuesAtOnce, count - first);
      const std::span some = std::span(values).first(length);
      for (int64_t i = 0; i < length; ++i) some[i] = make(first + i);
      bring_within_type(some);
      write_values(tensor_, first, 1, some);
    }
  }

  const DType type;
  const int64_t count;
  const Tensor* const other;
  Random& random;
  int64_t row_length = 0;

 private:
  double within_type(double value) const {
    if (type == DType::Bool) return value > 0 ? 1 : 0;
    return std::clamp(is_signed_ ? value : std::abs(value), -largest_, largest_);
  }

  void bring_within_type(std::span<double> values) const {
    if (is_signed_) return clamp_each(values.data(), values.size(), largest_);
    for (double& value : values) value = within_type(value);
  }

  Tensor& tensor_;
  const double moderate_ = is_float(type) ? kModerateFloat : kModerateInteger;
  const double largest_ = info(type).largest;
  const bool is_signed_ = info(type).is_signed;
};

void fill_moderate(Filler& filler) {
  filler.set_all_values([&](int64_t) { return filler.draw_moderate(); });
}

void fill_small_integers(Filler& filler) {
  struct Range {
    int64_t lo, hi;
  };
  constexpr Range kRanges[] = {{1, 1}, {0, 1}, {1, 4}, {-3, 3}, {-16, 16}};
  const Range range = filler.random.pick(kRanges);
  filler.set_all_values([&](int64_t) { return static_cast<double>(filler.random.between(range.lo, range.hi)); });
}

void fill_positive(Filler& filler) {
  filler.set_all_values([&](int64_t) { return std::abs(filler.draw_moderate()); });
}

void fill_negative(Filler& filler) {
  filler.set_all_values([&](int64_t) { return -std::abs(filler.draw_moderate()) - 1; });
}

int draw_scale_exponent(DType type, Random& random) {
  constexpr int64_t kLeastRaised = 2;
  constexpr int64_t kMostRaised = 8;
  constexpr int64_t kNearby = 12;
  // Just above this power of two, float32 stops holding every integer.
  constexpr int64_t kLastExactInFloat32 = 23;
  const int64_t top = std::ilogb(info(type).largest);
  const int64_t bottom = is_float(type) ? info(type).min_exponent : 0;
  const int64_t losing_bits = is_float(type) ? bottom : std::min(top, kLastExactInFloat32);
  const int64_t raised = random.between(kLeastRaised, kMostRaised);
  const int64_t also_raised = random.between(kLeastRaised, kMostRaised);
  const int64_t nearby = random.between(-kNearby, kNearby);
  const int64_t any = random.between(bottom, top);
  return static_cast<int>(random.pick({raised, also_raised, nearby, any, top, losing_bits}));
}

// Moderate values times one power of two.
void fill_scaled(Filler& filler) {
  constexpr int64_t kPositiveOneIn = 3;
  Random& random = filler.random;
  const double scale = power_of_two(draw_scale_exponent(filler.type, random));
  const bool is_positive = random.one_in(kPositiveOneIn);
  filler.set_all_values([&](int64_t) {
    const double unscaled = is_positive ? 1 + random.unit() : 2 * random.signed_unit();
    return unscaled * scale;
  });
}

void fill_constant(Filler& filler) {
  const bool is_edge = filler.random.one_in(2);
  const uint64_t bits = is_edge ? any_edge(filler.type, filler.random) : filler.encode(filler.draw_moderate());
  filler.set_all_bits([bits](int64_t) { return bits; });
}

uint64_t draw_hot_element(Filler& filler) {
  constexpr int64_t kEdgeOneIn = 4;
  if (filler.random.one_in(kEdgeOneIn)) return finite_edge(filler.type, filler.random);
  if (filler.random.one_in(2)) return filler.encode(1);
  return filler.encode(filler.draw_moderate());
}

void fill_one_hot(Filler& filler) {
  for (int64_t row_start = 0; row_start < filler.count; row_start += filler.row_length) {
    const uint64_t bits = draw_hot_element(filler);
    const int64_t column = filler.draw_position(filler.row_length);
    filler.set_bits(row_start + column, bits);
  }
}

void fill_sorted(Filler& filler) {
  constexpr double kFloatSpans[] = {0x1p-6, 1, 64};
  const auto length = static_cast<double>(filler.row_length);
  const double first = filler.draw_moderate();
  const double span = is_float(filler.type) ? filler.random.pick(kFloatSpans) : length;
  const double rise = span * filler.random.pick({1, -1});
  filler.set_all_values(
      [&](int64_t position) { return first + rise * static_cast<double>(position % filler.row_length) / length; });
}

// Three values, over and over.
void fill_tied(Filler& filler) {
  Random& random = filler.random;
  const double first = filler.draw_moderate();
  const double moderate = filler.draw_moderate();
  const double second = random.pick({0.0, -0.0, moderate});
  const uint64_t third = random.one_in(2) ? finite_edge(filler.type, random) : 0;
  const std::array<uint64_t, 3> few{filler.encode(first), filler.encode(second), third};
  filler.set_all_bits([&](int64_t) { return random.pick(few); });
}

// Each row of moderate values gets a large one and its opposite.
void fill_cancelling(Filler& filler) {
  constexpr int64_t kLeastExponent = 4;
  constexpr int64_t kGreatestIntegerExponent = 60;
  fill_moderate(filler);
  // At a float's greatest, a moderate value that is added to the large one is lost entirely.
  const int64_t greatest_exponent = is_float(filler.type) ? info(filler.type).precision + 2 : kGreatestIntegerExponent;
  const auto exponent = static_cast<int>(filler.random.between(kLeastExponent, greatest_exponent));
  const double large = std::ldexp(1.0, exponent);
  for (int64_t row_start = 0; row_start < filler.count; row_start += filler.row_length) {
    for (const double value : {large, -large}) {
      const int64_t column = filler.draw_position(filler.row_length);
      filler.set_bits(row_start + column, filler.encode(value));
    }
  }
}

// The spread is a few to many ulps of the mean.
void fill_large_mean(Filler& filler) {
  const int64_t digits = is_float(filler.type) ? info(filler.type).precision : 8 * bytes_of(filler.type);
  const int64_t greatest_exponent = digits - 2;
  const auto exponent = static_cast<int>(filler.random.between(greatest_exponent / 3, greatest_exponent));
  const double sign = filler.random.pick({1.0, 1.0, -1.0});
  const double significand = 1 + filler.random.unit();
  const double mean = std::ldexp(sign * significand, exponent);
  filler.set_all_values([&](int64_t) { return mean + filler.draw_moderate(); });
}

// A telling position of the whole tensor, or of one of its rows.
int64_t draw_needle_position(Filler& filler) {
  if (filler.random.one_in(2)) return filler.draw_position(filler.count);
  const int64_t row = filler.random.below(filler.count / filler.row_length);
  const int64_t column = filler.draw_position(filler.row_length);
  return row * filler.row_length + column;
}

// A needle is an edge value among moderate ones.
void fill_needles(Filler& filler) {
  constexpr int kNeedleCounts[] = {1, 1, 2, 4};
  fill_moderate(filler);
  const int needles = filler.random.pick(kNeedleCounts);
  for (int needle = 0; needle < needles; ++needle) {
    const uint64_t bits = any_edge(filler.type, filler.random);
    const int64_t position = draw_needle_position(filler);
    filler.set_bits(position, bits);
  }
}

void fill_finite_edges(Filler& filler) {
  filler.set_all_bits([&](int64_t) { return finite_edge(filler.type, filler.random); });
}

void fill_edges(Filler& filler) {
  filler.set_all_bits([&](int64_t) { return any_edge(filler.type, filler.random); });
}

void fill_any_bits(Filler& filler) {
  filler.set_all_bits([&](int64_t) { return filler.random.next() & all_bits(filler.type); });
}

// -Inf, or else the least finite value.
uint64_t draw_mask_element(DType type, Random& random) {
  constexpr int64_t kFiniteOneIn = 5;
  const bool is_finite = !has_infinity(type) || random.one_in(kFiniteOneIn);
  if (!is_finite) return bits_of(type, -HUGE_VAL);
  return bits_of(type, is_float(type) ? -info(type).largest : static_cast<double>(least(type)));
}

// Each row has its start, its end or all of it masked.
void fill_masked(Filler& filler) {
  constexpr int64_t kWholeRowOneIn = 8;
  constexpr int64_t kSuffixOneIn = 3;
  fill_moderate(filler);
  const uint64_t mask = draw_mask_element(filler.type, filler.random);
  const int64_t length = filler.row_length;
  for (int64_t row_start = 0; row_start < filler.count; row_start += length) {
    const bool is_whole_row = filler.random.one_in(kWholeRowOneIn);
    const int64_t masked = is_whole_row ? length : filler.draw_position(length);
    const bool is_suffix = filler.random.one_in(kSuffixOneIn);
    const int64_t first = is_suffix ? row_start + length - masked : row_start;
    for (int64_t position = first; position < first + masked; ++position) filler.set_bits(position, mask);
  }
}

enum class Relation : uint8_t { Equal, Opposite, NearlyEqual, NearlyMultiple };

// An element with that relation to the one at `position` of the other tensor.
uint64_t draw_related_element(Filler& filler, Relation relation, int64_t position) {
  constexpr int64_t kMostFactorBits = 24;
  constexpr int64_t kMultipliedOneIn = 4;
  const DType type = filler.type;
  const Tensor& other = *filler.other;
  const double value = other.value(position);
  const uint64_t equal = other.dtype == type ? other.bits(position) : filler.encode(value);
  if (relation == Relation::Equal) return equal;
  if (relation == Relation::Opposite) {
    return is_float(type) ? equal ^ sign_bit(type) : integer_bits(type, -integer_of(type, equal));
  }
  const int64_t greatest_factor = int64_t{2} << filler.random.below(kMostFactorBits);
  const auto factor = static_cast<double>(filler.random.between(2, greatest_factor));
  const int64_t steps = filler.random.between(-1, 1);
  if (relation == Relation::NearlyEqual) return neighbour(type, equal, steps);
  const bool is_multiplied = filler.random.one_in(kMultipliedOneIn);
  return neighbour(type, filler.encode(is_multiplied ? value * factor : value / factor), steps);
}

void fill_related(Filler& filler) {
  if (filler.other == nullptr || filler.other->bytes.empty()) return fill_needles(filler);
  const Relation relation =
      filler.random.pick({Relation::Equal, Relation::Opposite, Relation::NearlyEqual, Relation::NearlyMultiple});
  const int64_t period = filler.other->size();
  filler.set_all_bits([&](int64_t position) { return draw_related_element(filler, relation, position % period); });
}

struct PatternRow {
  Pattern choice;
  int64_t weight;  // how often the search uses it, roughly in percent
  void (*fill)(Filler&);
};

constexpr PatternRow kPatterns[] = {
    {Pattern::Moderate, 10, fill_moderate},             // a wrong index shows, with nothing to hide it
    {Pattern::SmallIntegers, 10, fill_small_integers},  // every order of summing is exact
    {Pattern::Positive, 4, fill_positive},              // nothing cancels, and log and sqrt are defined
    {Pattern::Negative, 4, fill_negative},              // a maximum that starts from 0 is wrong
    {Pattern::Scaled, 7, fill_scaled},                  // intermediate results overflow or underflow
    {Pattern::Constant, 3, fill_constant},              // the variance is 0
    {Pattern::OneHot, 3, fill_one_hot},                 // one dropped element is the whole result
    {Pattern::Sorted, 4, fill_sorted},                  // a running maximum changes at every step, or never
    {Pattern::Tied, 3, fill_tied},                      // the rule for ties decides
    {Pattern::Cancelling, 3, fill_cancelling},          // a narrow accumulator loses the rest of the row
    {Pattern::LargeMean, 5, fill_large_mean},           // cancels in E[x²] - E[x]²
    {Pattern::Needle, 14, fill_needles},                // one edge value must reach the result
    {Pattern::FiniteEdges, 7, fill_finite_edges},       // many edges at once, and no NaN to hide them
    {Pattern::Edges, 7, fill_edges},                    // NaN and Inf meet each other
    {Pattern::AnyBits, 4, fill_any_bits},               // whatever the other patterns do not think of
    {Pattern::Masked, 6, fill_masked},                  // -Inf minus -Inf is NaN
    {Pattern::Related, 4, fill_related},                // comparisons tie, and quotients are almost whole
};

constexpr bool has_a_row_for_each_pattern_in_order() {
  for (size_t row = 0; row < std::size(kPatterns); ++row) {
    if (kPatterns[row].choice != static_cast<Pattern>(row)) return false;
  }
  return std::size(kPatterns) == static_cast<size_t>(Pattern::Count);
}
static_assert(has_a_row_for_each_pattern_in_order());

}  // namespace

Pattern weighted_pattern(uint64_t ticket) {
  const auto& patterns = kChoiceByTicket<kPatterns>;
  return patterns[ticket % patterns.size()];
}

void fill(Tensor& tensor, Pattern pattern, const Tensor* other, Random& random) {
  tensor.bytes.assign(tensor.size() * bytes_of(tensor.dtype), 0);
  if (tensor.bytes.empty()) return;
  Filler filler(tensor, other, random);
  kPatterns[static_cast<size_t>(pattern)].fill(filler);
}

}  // namespace warpcheck
