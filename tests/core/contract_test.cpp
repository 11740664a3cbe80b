#include "core/contract/contract.hpp"

#include <gmock/gmock.h>

#include "core/contract/clause.hpp"
#include "core/error.hpp"
#include "tests/kernels_for_tests.hpp"

namespace warpcheck {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

const ClauseText kRowsAndColumns{"shapes", {"(r,c)->(r,c)"}};

BindingText softmax_with(std::vector<ClauseText> clauses) {
  return {.function = "softmax",
          .op = "Softmax",
          .parameters = {{Direction::In, DType::Float32}, {Direction::Out, DType::Float32}},
          .clauses = std::move(clauses)};
}

// Empty if the binding is accepted.
std::string error_of(const BindingText& binding) {
  try {
    check_satisfiable(Kernel::from(binding));
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

void expect_advice_to_upgrade(const BindingText& binding, const std::string& cause) {
  EXPECT_THAT(error_of(binding), AllOf(StartsWith("kernel 'softmax': "), HasSubstr(cause), HasSubstr("upgrade")));
}

TEST(Contract, AClauseThatMakesNoSenseIsNamed) {
  const std::pair<std::vector<ClauseText>, const char*> mistakes[] = {
      {{{"shapes", {"(r,c)-(r,c)"}}}, "expected '->' at column 6"},
      {{kRowsAndColumns, kRowsAndColumns}, "a binding has one signature"},
      {{kRowsAndColumns, {"dim", {"cols", 1, 2}}}, "'cols' is not a size"},
      {{kRowsAndColumns, {"dim", {"c", 9, 2}}}, ".dim(\"c\", 9, 2): no size satisfies"},
      {{kRowsAndColumns, {"dim", {"c", 1, 3}}, {"multiple_of", {"c", 4}}}, "no case satisfies"},
      {{kRowsAndColumns, {"attribute", {"axis", 2}}}, "no case satisfies"},
      {{{"shapes", {"(r,c)->(r,1)"}}}, "no case with c above 1"},
      {{{"attribute", {"axes", 1}}}, "Did you mean 'axis'?"},
      {{{"attribute", {"axis", "last"}}}, "is not a value of this attribute"},
      {{{"attribute_in", {"axis"}}}, "no value satisfies"},
      {{{"range", {1, 0, 1}}}, "parameter 1 is an output"},
      {{{"range", {0, 2, 1}}}, "no float32 value satisfies"},
      {{{"aligned", {24}}}, "a power of two"},
      {{{"strided", {2}}}, "parameter 2 is not a tensor"},
      {{{"ulp", {-1.0}}}, "0 or more"},
  };
  for (const auto& [clauses, message] : mistakes) EXPECT_THAT(error_of(softmax_with(clauses)), HasSubstr(message));
}

TEST(Contract, AnUnknownClauseIsAnErrorThatSaysToUpgrade) {
  expect_advice_to_upgrade(softmax_with({{"from_the_future", {0, "n"}}}), ".from_the_future(0, \"n\")");
  expect_advice_to_upgrade(softmax_with({{"attribute_at_least", {"axis", 0}}}), ".attribute_at_least(");
}

TEST(Contract, EveryClauseRefusesTooManyArgumentsOrTooFew) {
  for (const ClauseSpec& spec : clause_table()) {
    const std::string name(spec.name);
    const std::string cause = "wrong number of arguments for ." + name;
    if (!spec.arguments.empty()) expect_advice_to_upgrade(softmax_with({{name}}), cause);
    if (std::ranges::count(spec.arguments, ClauseArgument::Kind::Values, &ClauseArgument::kind) != 0) continue;
    const std::vector<AttributeValue> too_many(spec.arguments.size() + 1, AttributeValue(1));
    expect_advice_to_upgrade(softmax_with({{name, too_many}}), cause);
  }
}

TEST(Contract, AnArgumentOfAnotherTypeIsNamed) {
  const std::pair<ClauseText, const char*> mistakes[] = {
      {{"name", {3}}, "text must be a string"},
      {{"dim", {"c", 1, 2.5}}, "max must be a whole number"},
      {{"dim_in", {"c", 4}}, "choices must be a list"},
      {{"multiple_of", {"c", 2.5}}, "factor must be a whole number or the name of a size"},
      {{"range", {0, "low", 1}}, "lo must be a number"},
      {{"strided", {0.5}}, "i must be the index of a parameter"},
      {{"accumulator", {99}}, "T must be an element type"},
  };
  for (const auto& [clause, cause] : mistakes) expect_advice_to_upgrade(softmax_with({kRowsAndColumns, clause}), cause);
}

TEST(Contract, AParameterOfAnUnknownKindOrTypeIsAnError) {
  const std::pair<Parameter, const char*> unknowns[] = {
      {{static_cast<Direction>(40), DType::Float32}, "unknown kind 40"},
      {{Direction::In, static_cast<DType>(16)}, "unknown element type 16"},
      {{Direction::In, static_cast<DType>(-1)}, "unknown element type -1"},
  };
  for (const auto& [parameter, cause] : unknowns) {
    BindingText in_launcher = softmax_with({});
    in_launcher.parameters[0] = parameter;
    expect_advice_to_upgrade(in_launcher, cause);
    expect_advice_to_upgrade(softmax_with({{.name = "where", .callback_parameters = {parameter}}}), cause);
  }
}

TEST(Contract, TheOrderOfAChainDoesNotMatter) {
  const Contract contract(softmax_with({{"typical"}, {"dim", {"c", 2}}, {"range", {0, 100, 200}}, kRowsAndColumns}));
  EXPECT_EQ(contract.sizes.at("c").min, 2);
  EXPECT_TRUE(contract.values[0].admits(DType::Float32, bits_of(DType::Float32, 150)));
  EXPECT_FALSE(contract.values[0].admits(DType::Float32, bits_of(DType::Float32, 1)));
}

TEST(Contract, AlignsOneTensorOrAll) {
  EXPECT_EQ(Contract(softmax_with({{"aligned", {1, 16}}})).alignments, (Shape{4, 16}));
  EXPECT_EQ(Contract(softmax_with({{"aligned", {32}}, {"aligned", {1, 16}}})).alignments, (Shape{32, 32}));
}

TEST(ValueLimit, RoundsItsLimitsInward) {
  const ValueLimit integers = ValueLimit().within(DType::Int8, -1.5, 1000).value();
  EXPECT_EQ(value_of(DType::Int8, integers.lo), -1);
  EXPECT_EQ(value_of(DType::Int8, integers.hi), 127);
  const ValueLimit halves = ValueLimit().within(DType::Float16, 2048.5, 4099).value();
  EXPECT_EQ(value_of(DType::Float16, halves.lo), 2050);
  EXPECT_EQ(value_of(DType::Float16, halves.hi), 4096);
  EXPECT_FALSE(ValueLimit().within(DType::Float16, 2048.5, 2049.5));
}

TEST(Kernel, AskingForAMisspeltClauseIsAnError) {
  const Kernel kernel = Kernel::from(softmax_with({{"finite"}}));
  EXPECT_TRUE(kernel.has_clause("finite"));
  EXPECT_FALSE(kernel.has_clause("prepare"));
  EXPECT_THROW(kernel.has_clause("prepair"), std::logic_error);
}

TEST(Signature, SolvesForSizesInsideExpressions) {
  const Signature signature("(..., 2*d), (c/32*36) -> (..., d, c)");
  const Shape rows{5, 3, 8};
  const Shape weights{72};
  const Shape output{5, 3, 4, 64};
  const Shape wrong_output{5, 3, 4, 96};
  const Sizes sizes = signature.match(std::array{&rows, &weights, &output}).value();
  EXPECT_EQ(sizes.named.at("d"), 4);
  EXPECT_EQ(sizes.named.at("c"), 64);
  EXPECT_EQ(sizes.leading, (Shape{5, 3}));
  EXPECT_FALSE(signature.match(std::array{&rows, &weights, &wrong_output}));
}

TEST(Signature, MultipliesBeforeItAddsAndGoesFromLeftToRight) {
  const Signature signature("(10-n-1, 2+n*3, (2+n)*3, 24/n/2) -> ()");
  EXPECT_EQ(signature.inputs()[0].evaluate({.named = {{"n", 4}}}), (Shape{5, 14, 18, 3}));
}

}  // namespace
}  // namespace warpcheck
