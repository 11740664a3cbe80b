#pragma once

#include <bit>
#include <cstdint>

namespace warpcheck::emulator {

// 2^x, within a hair of correctly rounded. Every expf() runs this, so it is a polynomial that vectorises, and that
// gives the same bits on every machine.
inline float exp2_approximation(float x) {
  constexpr double kRounder = 0x1.8p52;
  const double limited = x > 130.0F ? 130.0F : x < -160.0F ? -160.0F : x;
  const double shifted = limited + kRounder;
  const double t = (limited - (shifted - kRounder)) * 0.6931471805599453;
  const double t2 = t * t;
  const double series =
      (1 + t) + t2 * ((1.0 / 2 + t * (1.0 / 6)) +
                      t2 * ((1.0 / 24 + t * (1.0 / 120)) + t2 * ((1.0 / 720 + t * (1.0 / 5040)) + t2 * (1.0 / 40320))));
  const auto scale = std::bit_cast<double>((std::bit_cast<uint64_t>(shifted) + 1023) << 52);
  return static_cast<float>(series * scale);
}

}  // namespace warpcheck::emulator
