// The built-in operators: finds one by its name, and evaluates it on a case.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "reference/operator.hpp"

namespace warpcheck {

// In the order of their names.
const std::vector<Operator>& operators();
// Null if there is none of that name.
const Operator* find_operator(std::string_view name);
// "unknown operator 'Sofmax'. Did you mean 'Softmax'?"
std::string unknown_operator(std::string_view name);

// The case's attributes with the defaults, and what each omitted one implies, filled in.
AttributeMap completed_attributes(const Operator& op, const Case& test_case);

// The operator's result for a case that fits it, with an entry for each of its outputs. Elements that are
// unknown in `results` may be left out. `spare` is an earlier result, whose memory is used again.
std::vector<Expected> evaluate(const Operator& op, const Case& test_case, const Numerics& numerics,
                               std::span<const Slot> results = {}, std::vector<Expected> spare = {});

// Where subnormals may be flushed, also accepts what `evaluate_once` gives for inputs without them.
std::vector<Expected> evaluate_flushing(const Case& test_case, const Numerics& numerics,
                                        const std::function<std::vector<Expected>(const Case&)>& evaluate_once);

}  // namespace warpcheck
