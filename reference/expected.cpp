#include "reference/expected.hpp"

#include <array>

#include "core/bulk_values.hpp"

namespace warpcheck {

// Every member is named, so that a new one does not compile until it is cleared too.
void Expected::restart(const Tensor& output) {
  auto& [own_value, own_bounds, own_cause, own_least_scale] = *this;
  own_value.clear(output.dtype);
  own_value.shape = output.shape;
  own_value.bytes.resize(output.size() * bytes_of(output.dtype));
  if (!output.unknown.empty()) own_value.unknown = output.unknown;
  own_bounds.clear();
  own_cause.clear();
  own_least_scale = 0;
}

void Expected::set_each(int64_t first, int64_t step, std::span<const Bound> line) {
  constexpr int64_t kValuesAtOnce = 256;
  make_room_for_bounds();
  std::array<double, kValuesAtOnce> values;
  for (int64_t done = 0; done < std::ssize(line); done += kValuesAtOnce) {
    const int64_t count = std::min(kValuesAtOnce, std::ssize(line) - done);
    const int64_t start = first + done * step;
    for (int64_t i = 0; i < count; ++i) {
      values[i] = line[done + i].value;
      bounds[start + i * step] = line[done + i];
    }
    write_values(value, start, step, std::span(values).first(count));
  }
}

void Expected::add_bounds() {
  bounds.resize(value.size());
  parallel_for(value.size(), value.size(), [&](int64_t first, int64_t last) {
    if (value.unknown.empty()) return std::fill(bounds.begin() + first, bounds.begin() + last, kNoBound);
    for (int64_t at = first; at < last; ++at) {
      if (value.is_known(at)) bounds[at] = kNoBound;
    }
  });
}

}  // namespace warpcheck
