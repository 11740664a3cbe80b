// The judge, through both of its seams: a backend in host memory, and a binding that no library holds.
#include <gmock/gmock.h>

#include <span>

#include "core/contract/abi_reader.hpp"
#include "core/error.hpp"
#include "runner/binding/abi_values.hpp"
#include "runner/judge/harness.hpp"

namespace warpcheck {
namespace {

class HostBuffer final : public DeviceBuffer {
 public:
  explicit HostBuffer(const BufferSpec& spec) : tensor_(spec.tensor) {
    tensor_.bytes.resize(tensor_.size() * bytes_of(tensor_.dtype), spec.poison);
  }

  void* data() const override { return tensor_.bytes.data(); }
  Tensor read(DType /*type*/) const override { return tensor_; }
  std::optional<Finding> inspect() const override { return std::nullopt; }

 private:
  mutable Tensor tensor_;
};

class HostBackend final : public Backend {
 public:
  std::string device_name() const override { return "host"; }
  void begin(const RunSettings& settings) override { schedule = settings.schedule; }
  std::shared_ptr<DeviceBuffer> upload(const BufferSpec& spec) override { return std::make_shared<HostBuffer>(spec); }
  void finish_launch(Outcome& /*outcome*/) override { ++waits; }
  std::vector<Outcome> launch_together(const std::vector<std::function<Outcome()>>& launchers) override {
    ++waits;
    std::vector<Outcome> outcomes(launchers.size());
    std::ranges::transform(launchers, outcomes.begin(), [](const auto& launcher) { return launcher(); });
    return outcomes;
  }

  uint64_t schedule = 0;
  int waits = 0;
};

class Judge : public testing::Test {
 protected:
  using HostKernel = std::function<void(std::span<const float> x, std::span<float> y)>;

  Outcome run(HostKernel kernel, const std::vector<double>& input) {
    return run_each(std::move(kernel), {input}, /*runs_ahead=*/false).front();
  }

  std::vector<Outcome> run_each(HostKernel kernel, const std::vector<std::vector<double>>& inputs, bool runs_ahead) {
    static constexpr Parameter kParameters[] = {{Direction::In, DType::Float32}, {Direction::Out, DType::Float32}};
    LoadedBinding binding{};
    binding.text.function = "negate";
    binding.text.op = "Neg";
    binding.text.parameters = {kParameters[0], kParameters[1]};
    binding.text.clauses = clauses;
    binding.launcher = {.invoke = invoke, .context = &kernel, .parameters = kParameters, .parameter_count = 2};

    Progress progress;
    Harness harness(backend, binding, progress);
    std::vector<Case> cases;
    for (const std::vector<double>& input : inputs) {
      Case& test_case = cases.emplace_back(harness.kernel().blank_case());
      test_case.inputs[0] = Tensor::of(DType::Float32, {std::ssize(input)}, input);
      test_case.outputs[0]->shape = {std::ssize(input)};
    }
    if (runs_ahead) harness.run_ahead(cases);
    std::vector<Outcome> outcomes(cases.size());
    std::ranges::transform(cases, outcomes.begin(), [&](const Case& each) { return harness.run(each, options); });
    return outcomes;
  }

  static void negate(std::span<const float> x, std::span<float> y) {
    std::ranges::transform(x, y.begin(), std::negate{});
  }

  HostBackend backend;
  std::vector<ClauseText> clauses;
  RunOptions options;

 private:
  static abi::Result invoke(void* context, const abi::Call* call) {
    const auto count = static_cast<size_t>(call->tensors[0].dims[0]);
    const std::span x(static_cast<const float*>(call->tensors[0].data), count);
    const std::span y(static_cast<float*>(call->tensors[1].data), count);
    (*static_cast<HostKernel*>(context))(x, y);
    return abi::Result::Accepted;
  }
};

TEST_F(Judge, PassesARightKernelAndCountsItsElements) {
  const Outcome outcome = run(negate, {1, -2, 3});
  EXPECT_EQ(outcome.verdict, Verdict::Pass);
  EXPECT_EQ(outcome.elements_judged, 3);
}

TEST_F(Judge, JudgesEachCaseThatRanAheadOnItsOwnResultAfterOneWait) {
  const auto wrong_for_pairs = [](auto x, auto y) {
    negate(x, y);
    if (x.size() == 2) y[1] = 0;
  };
  const std::vector<Outcome> outcomes = run_each(wrong_for_pairs, {{1}, {2, 3}, {4, 5, 6}}, /*runs_ahead=*/true);
  EXPECT_EQ(backend.waits, 1);
  EXPECT_EQ(outcomes[0].verdict, Verdict::Pass);
  EXPECT_EQ(outcomes[1].finding.element, 1);
  EXPECT_EQ(outcomes[2].elements_judged, 3);
}

TEST_F(Judge, NamesTheFirstWrongElement) {
  const auto copy = [](auto x, auto y) { std::ranges::copy(x, y.begin()); };
  const Outcome outcome = run(copy, {kNaN, 2, 3});
  ASSERT_EQ(outcome.verdict, Verdict::Fail);
  EXPECT_EQ(outcome.finding.kind, FindingKind::Mismatch);
  EXPECT_EQ(outcome.finding.element, 1);
}

TEST_F(Judge, FindsAnUnwrittenElementWhereNothingWatchesTheKernel) {
  const auto all_but_last = [](auto x, auto y) { negate(x.first(x.size() - 1), y); };
  const Outcome outcome = run(all_but_last, {1, 2, 3});
  ASSERT_EQ(outcome.verdict, Verdict::Fail);
  EXPECT_EQ(outcome.finding.kind, FindingKind::UnwrittenOutput);
  EXPECT_THAT(outcome.finding.message, testing::HasSubstr("[2] was never written"));
}

TEST_F(Judge, DoesNotTakeAResultThatLooksLikePoisonForUnwritten) {
  const auto all_ones = [](auto /*x*/, auto y) { y[0] = std::bit_cast<float>(0xffffffffU); };
  EXPECT_EQ(run(all_ones, {kNaN}).verdict, Verdict::Pass);
}

TEST_F(Judge, ComparesSchedulesOnlyUnderDeterministic) {
  const auto by_schedule = [&](auto x, auto y) { y[0] = backend.schedule == 0 ? -x[0] : std::nextafter(-x[0], 0.0F); };
  clauses = {{"ulp", {2.0}, {}}};
  EXPECT_EQ(run(by_schedule, {1}).verdict, Verdict::Pass);
  clauses.push_back({"deterministic", {}, {}});
  EXPECT_EQ(run(by_schedule, {1}).finding.kind, FindingKind::Nondeterminism);
}

TEST_F(Judge, ReportsAnInfOnlyAsTheNanInfCheckAsks) {
  options.nan_inf.mode = NanInfCheck::Mode::FromFiniteInputs;
  EXPECT_EQ(run(negate, {kInfinity}).verdict, Verdict::Pass);
  options.nan_inf.mode = NanInfCheck::Mode::FromAnyInputs;
  EXPECT_EQ(run(negate, {kInfinity}).finding.kind, FindingKind::NanInf);
  options.nan_inf.skipped_ops = {"neg"};
  const Outcome skipped = run(negate, {kInfinity});
  EXPECT_EQ(skipped.verdict, Verdict::Pass);
  EXPECT_EQ(skipped.checks_skipped, 1);
}

TEST(Callbacks, AnOperationFromANewerVersionIsAnErrorAndNotAnUnjudgedValue) {
  abi::Callback setup{};
  setup.invoke = [](void* /*context*/, const abi::Call* call) {
    const abi::Interval one = call->oracle->constant(1);
    call->oracle->primitive(static_cast<abi::Primitive>(999), &one, &one);
    return abi::Result::Accepted;
  };
  BindingText binding{.function = "negate", .op = "Neg"};
  binding.parameters = {{Direction::In, DType::Float32}, {Direction::Out, DType::Float32}};
  const Kernel kernel = Kernel::from(binding);
  Progress progress;
  const Callbacks callbacks(kernel, {{"setup", setup}}, progress);
  EXPECT_THAT([&] { callbacks.set_up(); }, testing::ThrowsMessage<Error>(testing::HasSubstr("Upgrade")));
}

TEST(AbiValues, CrossTheBoundaryUnchanged) {
  for (const AttributeValue& value : std::vector<AttributeValue>{int64_t{-3}, 0.5, std::string("tanh"), Shape{0, 2}})
    EXPECT_EQ(value_from_abi(value_to_abi(value)), value);
}

TEST(AbiValues, AKindFromANewerVersionIsRefused) {
  const abi::Value value{.kind = static_cast<abi::ValueKind>(99)};
  EXPECT_THAT([&] { value_from_abi(value); }, testing::ThrowsMessage<Error>(testing::HasSubstr("upgrade")));
}

}  // namespace
}  // namespace warpcheck
