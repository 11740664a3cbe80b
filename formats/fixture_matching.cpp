// Between a fixture's named tensors and a kernel's ordered ones.
#include <fmt/core.h>

#include "core/error.hpp"
#include "core/text.hpp"
#include "formats/fixture.hpp"

namespace warpcheck {
namespace {

// Nothing if a tensor has none of the names, or two have one. `alias` serves for the first, if that is the only one.
template <class Named>
std::optional<std::vector<const NamedTensor*>> match_names(const std::vector<NamedTensor>& tensors,
                                                           const std::vector<Named>& places, const char* alias) {
  std::vector<const NamedTensor*> matched(places.size());
  for (const NamedTensor& tensor : tensors) {
    const std::string name = lower_case(tensor.name);
    auto place =
        std::ranges::find_if(places, [&](const Named& candidate) { return lower_case(candidate.name) == name; });
    if (place == places.end() && tensors.size() == 1 && name == alias) place = places.begin();
    if (place == places.end() || matched[place - places.begin()] != nullptr) return std::nullopt;
    matched[place - places.begin()] = &tensor;
  }
  return matched;
}

template <class Named>
std::string list_names(const std::vector<Named>& list) {
  std::vector<std::string> names;
  names.reserve(list.size());
  for (const Named& item : list) names.push_back(item.name);
  return '(' + join(names, ", ") + ')';
}

template <class Named>
std::variant<Trial, std::string> place_tensors(const Fixture& fixture, const std::vector<Named>& inputs,
                                               const std::vector<Named>& outputs) {
  const auto in = match_names(fixture.inputs, inputs, "x");
  const auto out = match_names(fixture.outputs, outputs, "y");
  if (!in || !out) {
    return fmt::format("its tensors are {} -> {}, and the operator's are {} -> {}", list_names(fixture.inputs),
                       list_names(fixture.outputs), list_names(inputs), list_names(outputs));
  }
  Trial trial;
  trial.test_case.schedule = fixture.schedule;
  for (const NamedTensor* input : *in)
    trial.test_case.inputs.push_back(input != nullptr ? Slot(input->tensor) : std::nullopt);
  for (const NamedTensor* output : *out) {
    trial.test_case.outputs.push_back(output != nullptr ? Slot(output->tensor) : std::nullopt);
    trial.stated.push_back(output != nullptr ? output->stated : Stated{});
    if (output == nullptr || output->overwrites.empty()) continue;
    const auto input = std::ranges::find_if(*in, [&](const NamedTensor* candidate) {
      return candidate != nullptr && lower_case(candidate->name) == lower_case(output->overwrites);
    });
    if (input == in->end())
      return fmt::format("{} is in place of '{}', which is not an input", output->name, output->overwrites);
    trial.test_case.in_place[trial.stated.size() - 1] = input - in->begin();
    trial.test_case.outputs.back()->offset = (*input)->tensor.offset;
    if (output->tensor.shape == (*input)->tensor.shape)
      trial.test_case.outputs.back()->strides = (*input)->tensor.strides;
  }
  return trial;
}

// Returns the name of an attribute whose value is not one of its own.
std::optional<std::string> place_attributes(const Fixture& fixture, const std::vector<AttributeSpec>& specs,
                                            AttributeMap& attributes) {
  for (const AttributeSpec& spec : specs) {
    const auto given = fixture.attributes.find(spec.name);
    if (given == fixture.attributes.end() && spec.has_default) attributes[spec.name] = spec.fallback;
    if (given == fixture.attributes.end() || spec.kind == AttributeSpec::Kind::Ignored) continue;
    const std::optional<AttributeValue> value = coerce(spec, given->second);
    if (!value)
      return fmt::format("{} is not a value of the attribute '{}'", format_attribute(given->second), spec.name);
    attributes[spec.name] = *value;
  }
  return std::nullopt;
}

Trial checked_trial(const Fixture& fixture, const Operator& op, const AttributeMap& pinned) {
  const auto fail = [&](const std::string& why) {
    throw Error(fmt::format("{}: not a case of {}: {}", fixture.where(), op.name, why));
  };
  std::variant<Trial, std::string> placed = place_tensors(fixture, op.inputs, op.outputs);
  if (const auto* why = std::get_if<std::string>(&placed)) fail(*why);
  Case& c = std::get<Trial>(placed).test_case;
  if (const std::optional<std::string> why = place_attributes(fixture, op.attributes, c.attributes)) fail(*why);
  for (size_t i = 0; i < op.inputs.size(); ++i) {
    if (!op.inputs[i].is_optional && !c.has_input(i)) fail("the input " + op.inputs[i].name + " is missing");
  }
  for (const AttributeSpec& spec : op.attributes) {
    if (c.has(spec.name) || spec.implied != nullptr || spec.kind == AttributeSpec::Kind::Ignored) continue;
    if (!pinned.contains(spec.name)) fail("the attribute '" + spec.name + "' is missing");
    c.attributes[spec.name] = pinned.at(spec.name);
  }
  if (!op.infer(c)) fail("the shapes " + format_shapes(c) + " and the attributes do not fit it");
  return std::get<Trial>(std::move(placed));
}

}  // namespace

Trial trial_for(const Fixture& fixture, const Operator& op) { return checked_trial(fixture, op, {}); }

std::variant<Trial, std::string> trial_for(const Fixture& fixture, const Kernel& kernel) {
  const Case blank = kernel.blank_case();
  std::variant<Trial, std::string> placed = kernel.op != nullptr
                                                ? checked_trial(fixture, *kernel.op, blank.attributes)
                                                : place_tensors(fixture, kernel.inputs, kernel.outputs);
  auto* const trial = std::get_if<Trial>(&placed);
  if (trial == nullptr) return placed;
  Case& c = trial->test_case;
  if (std::optional<std::string> why = place_attributes(fixture, kernel.attributes, c.attributes)) return *why;
  // An attribute with no default takes the kernel's value.
  for (const AttributeSpec& spec : kernel.attributes) {
    if (spec.implied == nullptr && blank.has(spec.name))
      c.attributes.emplace(spec.name, blank.attributes.at(spec.name));
  }
  for (const auto& [name, value] : fixture.attributes) {
    if (std::ranges::count(kernel.attributes, name, &AttributeSpec::name) == 0)
      return fmt::format("the kernel has no attribute '{}'", name);
  }

  // Outputs that the fixture leaves out are inferred, and those that the kernel leaves out need no expected value.
  Case inferred;
  bool fits = true;
  for (size_t i = 0; i < c.outputs.size(); ++i) {
    if (!blank.has_output(i) && !trial->stated[i].data) c.outputs[i].reset();
    // A kernel that always works in place needs no clause for it.
    if (!blank.has_output(i) || kernel.overwritten_input(i)) c.in_place.erase(i);
    if (!blank.has_output(i) || c.has_output(i)) continue;
    if (inferred.outputs.empty()) {
      inferred = {c.attributes, c.inputs, blank.outputs};
      fits = kernel.fit_outputs(inferred, kernel.input_sizes(c));
    }
    c.outputs[i] = inferred.outputs[i];
  }
  if (std::optional<std::string> why = kernel.refusal(c)) return *why;
  if (!fits) return "the fixture must give its outputs' shapes";
  return placed;
}

Fixture fixture_of(const Case& test_case, const Kernel& kernel) {
  Fixture fixture;
  fixture.op = kernel.op_name;
  fixture.attributes = test_case.attributes;
  fixture.schedule = test_case.schedule;
  for (size_t i = 0; i < kernel.inputs.size(); ++i) {
    if (test_case.has_input(i)) fixture.inputs.push_back({kernel.inputs[i].name, test_case.input(i)});
  }
  for (size_t i = 0; i < kernel.outputs.size(); ++i) {
    if (test_case.has_output(i)) fixture.outputs.push_back({kernel.outputs[i].name, test_case.output(i)});
    if (test_case.in_place.contains(i))
      fixture.outputs.back().overwrites = kernel.inputs[test_case.in_place.at(i)].name;
  }
  constexpr size_t kNameLength = 12;
  fixture.name = hash_of(format_fixture(fixture)).substr(0, kNameLength);
  return fixture;
}

}  // namespace warpcheck
