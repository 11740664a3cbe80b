// The clauses for sizes that depend on each other, for inputs with structure, and for calls.
#include <gmock/gmock.h>

#include "core/error.hpp"
#include "tests/kernels_for_tests.hpp"

namespace warpcheck {
namespace {

const std::vector<Parameter> kPagedParameters = {{Direction::In, DType::Float32},
                                                 {Direction::In, DType::Int8},
                                                 {Direction::Scratch, DType::Int32},
                                                 {Direction::Out, DType::Float32},
                                                 {Direction::Stream, DType::Bool}};

Kernel paged_kernel_with(std::vector<ClauseText> clauses, const std::string& shapes = "(p,16),(n),(cdiv(n,16))->(n)") {
  clauses.push_back({"shapes", {shapes}});
  return Kernel::from({.function = "paged", .op = "", .parameters = kPagedParameters, .clauses = std::move(clauses)});
}

Case paged_case(const Kernel& kernel, int64_t pages, int64_t entries) {
  return case_for(kernel, {Tensor::zeros(DType::Float32, {pages, 16}), Tensor::zeros(DType::Int8, {entries})});
}

TEST(ServingClauses, AMistakeIsNamed) {
  const std::pair<std::vector<ClauseText>, const char*> mistakes[] = {
      {{{"dim", {"n", 1, "pp*16"}}}, "'pp' is not a size"},
      {{{"dim", {"n", 1, "p*"}}}, "in \"p*\", expected a size"},
      {{{"dim", {"n", 1, "n-1"}}}, "cannot be its own limit"},
      {{{"example", {"n:4"}}}, "a name and a number"},
      {{{"example", {"n=4k"}}}, "n is '4k'"},
      {{{"example", {"n=4,n=5"}}}, "gives n twice"},
      {{{"example", {" "}}}, "gives no size"},
      {{{"example", {"n=33, p=2"}}, {"dim", {"n", 1, "p*16"}}}, "n is 33, outside .dim(\"n\", 1, \"p*16\")"},
      {{{"indices", {0, "p"}}}, "parameter 0 is float32"},
      {{{"indices", {2, "p"}}}, "parameter 2 is a workspace"},
      {{{"indices", {4, "p"}}}, "parameter 4 is not a tensor"},
      {{{"indices", {1, "p"}}, {"offsets", {1, "p"}}}, "only one of"},
      {{{"lengths", {1, 3, 2}}}, "no length satisfies"},
      {{{"sentinel", {1, -1}}, {"offsets", {1, "p"}}}, "no sentinel"},
      {{{"indices", {1, "p"}}, {"sentinel", {1, 255}}}, "cannot hold 255"},
      {{{"padded", {0}}}, "this binding has none"},
      {{{"scales", {int64_t{11}, 1, 18, 17}}}, "within the block's 18 bytes"},
      {{{"scales", {int64_t{11}, 1, 18, 0}}, {"scales", {int64_t{11}, 1, 18, 1}}}, "already has some of these bytes"},
      {{{"zeroed_once", {1}}}, "not a workspace"},
      {{{"stable", {3}}}, "parameter 3 is an output"},
      {{{.name = "matches", .callback_parameters = {kPagedParameters[0]}}}, "has 1 parameter, but this one has 5"},
      {{{.name = "where", .callback_parameters = {kPagedParameters[2]}}}, "only a launcher takes a Scratch<int32>"},
  };
  for (const auto& mistake : mistakes) {
    EXPECT_THAT([&] { paged_kernel_with(mistake.first); },
                testing::ThrowsMessage<Error>(testing::HasSubstr(mistake.second)));
  }
}

TEST(ServingClauses, ALimitMayBeAnotherSize) {
  const Kernel kernel = paged_kernel_with({{"dim", {"n", "p", "p*16"}}, {"example", {"n=1000"}}});
  EXPECT_NE(kernel.refusal(paged_case(kernel, 2, 1)), std::nullopt);
  EXPECT_EQ(kernel.refusal(paged_case(kernel, 2, 2)), std::nullopt);
  EXPECT_EQ(kernel.refusal(paged_case(kernel, 2, 32)), std::nullopt);
  EXPECT_NE(kernel.refusal(paged_case(kernel, 2, 33)), std::nullopt);
}

TEST(ServingClauses, AWorkspaceGetsItsShapeFromTheCase) {
  const Kernel kernel = paged_kernel_with({});
  EXPECT_EQ(kernel.inputs.size(), 2);
  EXPECT_EQ(kernel.stream, 4);
  EXPECT_EQ(kernel.workspaces_for(paged_case(kernel, 1, 17)).value().at(0).shape, Shape{2});
}

TEST(ServingClauses, ASizeThatOnlyAWorkspaceHasIsTheLeastAllowed) {
  const Kernel kernel = paged_kernel_with({{"dim", {"w", "2*n"}}}, "(p,16),(n),(w)->(n)");
  EXPECT_EQ(kernel.workspaces_for(paged_case(kernel, 1, 17)).value().at(0).shape, Shape{34});
}

TEST(ServingClauses, ALongTableOverOnePageIsMuchWork) {
  const Kernel kernel = paged_kernel_with({{"indices", {1, "p"}}});
  EXPECT_EQ(kernel.work(paged_case(kernel, 1, 1000)), 16 * 1000);
}

TEST(Signature, TakesASizeFromAnotherAxisBeforeItUndoesCdiv) {
  const Signature signature("(cdiv(n, 16)),(n)->()");
  const Shape two{2};
  const Shape seventeen{17};
  const Shape sixteen{16};
  EXPECT_EQ(signature.match(std::array{&two, &seventeen}).value().named.at("n"), 17);
  EXPECT_FALSE(signature.match(std::array{&two, &sixteen}));
}

}  // namespace
}  // namespace warpcheck
