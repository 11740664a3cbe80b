#pragma once

void softmax_rows(float* y, const float* x, int rows, int columns);
