// Each family's file appends its operators.
#pragma once

#include <vector>

#include "reference/operator.hpp"

namespace warpcheck {

void add_exact_elementwise(std::vector<Operator>& list);
void add_math_elementwise(std::vector<Operator>& list);
void add_conversions(std::vector<Operator>& list);
void add_movement(std::vector<Operator>& list);
void add_reductions(std::vector<Operator>& list);
void add_selections(std::vector<Operator>& list);
void add_softmaxes(std::vector<Operator>& list);
void add_norms(std::vector<Operator>& list);
void add_norm_gradients(std::vector<Operator>& list);
void add_matrix_products(std::vector<Operator>& list);
void add_rotary_embedding(std::vector<Operator>& list);
void add_attention(std::vector<Operator>& list);

}  // namespace warpcheck
