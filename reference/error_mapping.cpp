#include "reference/comparator.hpp"
#include "reference/comparison.hpp"

namespace warpcheck {
namespace {

constexpr int64_t kMaxColumns = 64;
constexpr int64_t kMaxRows = 32;
constexpr size_t kPointsOfEachVerdict = 200;

}  // namespace

ErrorMap map_errors(const std::string& name, const Tensor& actual, const Expected& expected, const Numerics& numerics,
                    const Stated& stated) {
  const Comparison comparison(actual, expected, numerics, stated);
  const int64_t count = actual.size();
  const int64_t width = actual.shape.empty() ? 1 : actual.shape.back();
  const int64_t height = count / width;
  ErrorMap map{name, actual.shape, std::min(height, kMaxRows), std::min(width, kMaxColumns), {}, {}};
  map.cells.resize(map.rows * map.columns);
  // Every so many elements are kept, of the right and of the wrong, and the step doubles when there are too many.
  struct Sample {
    std::vector<ErrorMap::Point> points;
    int64_t seen = 0, step = 1;
  };
  std::array<Sample, 2> samples;
  for (int64_t at = 0; at < count; ++at) {
    const Bound bound = comparison.allowance(at);
    const ErrorMap::Point point = comparison.measure(at, bound);
    const double share = point.error == 0 ? 0 : point.error / point.allowed;
    float& cell = map.cells[at / width * map.rows / height * map.columns + at % width * map.columns / width];
    cell = std::max(cell, point.is_wrong ? 2 : share < 1 ? static_cast<float>(share) : 1);
    Sample& sample = samples[point.is_wrong ? 1 : 0];
    if (sample.seen++ % sample.step == 0) sample.points.push_back(point);
    if (sample.points.size() < kPointsOfEachVerdict) continue;
    for (size_t i = 0; i < kPointsOfEachVerdict / 2; ++i) sample.points[i] = sample.points[2 * i];
    sample.points.resize(kPointsOfEachVerdict / 2);
    sample.step *= 2;
  }
  for (const Sample& sample : samples) map.points.insert(map.points.end(), sample.points.begin(), sample.points.end());
  return map;
}

}  // namespace warpcheck
