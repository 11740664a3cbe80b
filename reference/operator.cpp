#include "reference/operator.hpp"

#include <utility>

#include "core/text.hpp"

namespace warpcheck {

std::string format_types(TypeSet set) {
  if (set == kAnyType) return "any type";
  std::vector<std::string> names;
  for (const auto& [group, name] : {std::pair{kIntegers, "integers"},
                                    {kSignedIntegers, "signed integers"},
                                    {kUnsignedIntegers, "unsigned integers"},
                                    {kFloat8s, "float8"},
                                    {kFloats, "floats"}}) {
    if ((set & group) != group) continue;
    names.emplace_back(name);
    set &= ~group;
  }
  for (size_t i = 0; i < kTypes.size(); ++i) {
    if ((set >> i & 1) != 0) names.emplace_back(kTypes[i].name);
  }
  return join(names, ", ");
}

Port Port::optional() const {
  Port port = *this;
  port.is_optional = true;
  return port;
}

Port Port::loose() const {
  Port port = *this;
  port.loosely = true;
  return port;
}

AttributeSpec choice_attribute(std::string name, std::vector<AttributeValue> choices) {
  AttributeSpec spec{std::move(name), choices.front(),
                     [choices](Random& random, int64_t) { return random.pick(choices); }};
  spec.allowed = std::move(choices);
  return spec;
}

AttributeSpec flag_attribute(std::string name, int64_t fallback) {
  return choice_attribute(std::move(name), {fallback, 1 - fallback});
}

AttributeSpec real_attribute(std::string name, std::vector<double> typical) {
  const double fallback = typical.front();
  return {std::move(name), fallback,
          [values = std::move(typical)](Random& random, int64_t) { return random.pick(values); }};
}

AttributeSpec axis_attribute(int64_t fallback) {
  return {"axis", fallback,
          [](Random& random, int64_t rank) { return rank == 0 ? 0 : random.between(-rank, rank - 1); },
          AttributeSpec::Kind::Axis};
}

AttributeSpec ignored_attribute(std::string name) {
  return {std::move(name), int64_t{0}, {}, AttributeSpec::Kind::Ignored, false};
}

Shape ShapeSource::shape(int64_t axes) {
  Shape result(axes);
  for (int64_t& length : result) length = size();
  return result;
}

Shape ShapeSource::broadcastable(const Shape& full) {
  if (!varies_broadcasting || random.one_in(2)) return full;
  Shape result(full.begin() + (random.one_in(2) ? 0 : random.between(0, std::ssize(full))), full.end());
  for (int64_t& length : result) length = random.one_in(3) ? 1 : length;
  return result;
}

const AttributeSpec* Operator::attribute(std::string_view attribute_name) const {
  const auto found = std::ranges::find(attributes, attribute_name, &AttributeSpec::name);
  return found == attributes.end() ? nullptr : &*found;
}

std::optional<int64_t> normalize_axis(int64_t axis, int64_t rank) {
  if (axis < -rank || axis >= rank) return std::nullopt;
  return axis < 0 ? axis + rank : axis;
}

Lines::Lines(const Shape& shape, int64_t first_axis, int64_t end_axis)
    : outer(element_count({shape.begin(), shape.begin() + first_axis})),
      length(element_count({shape.begin() + first_axis, shape.begin() + end_axis})),
      inner(element_count({shape.begin() + end_axis, shape.end()})) {}

void Lines::read(const Tensor& tensor, int64_t line, std::vector<double>& values) const {
  values.resize(length);
  const int64_t first = position(line, 0);
  for (int64_t i = 0; i < length; ++i) values[i] = tensor.value(first + i * inner);
}

}  // namespace warpcheck
