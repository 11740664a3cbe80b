#include <warpcheck/kernel.hpp>

#include "softmax.hpp"

void softmax(warpcheck::In<float> x, warpcheck::Out<float> y) { softmax_rows(y.data(), x.data(), x.dim(0), x.dim(1)); }
WARPCHECK_KERNEL(softmax, "Softmax").shapes("(rows,cols)->(rows,cols)");
