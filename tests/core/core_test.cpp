#include <gmock/gmock.h>

#include "core/error.hpp"
#include "core/wire.hpp"
#include "tests/kernels_for_tests.hpp"

namespace warpcheck {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(DType, EverySmallFloatSurvivesItsValueAndTiesGoToEven) {
  for (const DType type : {DType::Float8E4M3, DType::Float8E5M2, DType::Float16, DType::BFloat16}) {
    for (uint64_t bits = 0; bits <= all_bits(type); ++bits) {
      const double value = value_of(type, bits);
      if (std::isnan(value)) continue;
      ASSERT_EQ(bits_of(type, value), bits);
      if (std::abs(value) < info(type).largest) {
        ASSERT_EQ(bits_of(type, (value + value_of(type, bits + 1)) / 2), bits + bits % 2);
      }
    }
  }
  EXPECT_EQ(value_of(DType::Float16, 0x3555), 0.333251953125);
  EXPECT_EQ(round_to(DType::Float16, 65520), HUGE_VAL);
  EXPECT_TRUE(std::isnan(round_to(DType::Float8E4M3, 465)));
}

TEST(Signature, SolvesForSizesInsideExpressions) {
  const Signature signature("(..., 2*d), (c/32*36) -> (..., d, c)");
  const Shape x{5, 3, 8}, w{72}, y{5, 3, 4, 64}, wrong{5, 3, 4, 96};
  const Sizes sizes = signature.match({&x, &w, &y}).value();
  EXPECT_EQ(sizes.named.at("d"), 4);
  EXPECT_EQ(sizes.named.at("c"), 64);
  EXPECT_EQ(sizes.leading, (Shape{5, 3}));
  EXPECT_FALSE(signature.match({&x, &w, &wrong}));
}

TEST(Contract, AClauseThatMakesNoSenseIsNamed) {
  const ClauseText rows{"shapes", {"(r,c)->(r,c)"}};
  const std::pair<std::vector<ClauseText>, const char*> mistakes[] = {
      {{{"shapes", {"(r,c)-(r,c)"}}}, "expected '->' at column 6"},
      {{rows, {"dim", {"cols", 1, 2}}}, "'cols' is not a size"},
      {{rows, {"dim", {"c", 9, 2}}}, ".dim(\"c\", 9, 2): no size satisfies"},
      {{rows, {"dim", {"c", 1, 3}}, {"multiple_of", {"c", 4}}}, "no case satisfies"},
      {{rows, {"attribute", {"axis", 2}}}, "no case satisfies"},
      {{{"shapes", {"(r,c)->(r,1)"}}}, "no case with c above 1"},
      {{{"attribute", {"axes", 1}}}, "Did you mean 'axis'?"},
      {{{"attribute", {"axis", "last"}}}, "is not a value of this attribute"},
      {{{"range", {1, 0, 1}}}, "parameter 1 is an output"},
      {{{"range", {0, 2, 1}}}, "no float32 value satisfies"},
      {{{"aligned", {24}}}, "a power of two"},
      {{{"ulp", {-1.0}}}, "0 or more"},
  };
  for (const auto& mistake : mistakes) {
    EXPECT_THAT([&] { check_satisfiable(kernel_for("Softmax", DType::Float32, 1, mistake.first)); },
                ThrowsMessage<Error>(HasSubstr(mistake.second)));
  }
}

TEST(Wire, CarriesACase) {
  const Case sent{{{"axes", Shape{1, -1}}, {"alpha", 0.5}, {"mode", "tanh"}},
                  {Tensor::of(DType::Int16, {2}, {1, -2}), std::nullopt},
                  {},
                  7};
  std::string bytes;
  pack(bytes, sent);
  EXPECT_EQ(unpack<Case>(bytes), sent);
  EXPECT_THROW(unpack<Case>(bytes.substr(0, bytes.size() - 1)), std::runtime_error);
}

}  // namespace
}  // namespace warpcheck
