#include "runner/backend/backend.hpp"

#include <gmock/gmock.h>

#include "runner/backend/backends.hpp"

namespace warpcheck {
namespace {

using emulator::FaultKind;

TEST(Faults, EachBecomesTheFindingOfItsName) {
  const std::pair<FaultKind, const char*> kinds[] = {
      {FaultKind::OutOfBounds, "out-of-bounds"},
      {FaultKind::Misaligned, "misaligned"},
      {FaultKind::InputModified, "input-modified"},
      {FaultKind::UnwrittenOutput, "unwritten-output"},
      {FaultKind::UninitializedRead, "uninitialized-read"},
      {FaultKind::Race, "race"},
      {FaultKind::BarrierDivergence, "barrier-divergence"},
      {FaultKind::LaunchError, "launch-error"},
      {FaultKind::Hang, "hang"},
      {FaultKind::Trap, "crash"},
  };
  for (const auto& [kind, name] : kinds) {
    const Outcome outcome = outcome_of({kind, "what", "src/k.cu", 7, "sign"});
    EXPECT_EQ(outcome.verdict, Verdict::Fail);
    EXPECT_EQ(outcome.finding.identity(), std::string(name) + "|k.cu:7|sign");
    EXPECT_EQ(outcome.finding.message, "what");
  }
}

TEST(Faults, TheEmulatorsOwnLimitsAreNeitherAPassNorAFinding) {
  const Outcome lack = outcome_of({FaultKind::Unsupported, "no such instruction"});
  EXPECT_EQ(lack.verdict, Verdict::Unsupported);
  EXPECT_EQ(lack.reason, "no such instruction");
  EXPECT_EQ(outcome_of({FaultKind::OverRation, ""}).verdict, Verdict::Skipped);
}

TEST(EmulatorBuffers, GiveTheSameTensorInTheMemoryOfAnyOther) {
  const std::unique_ptr<Backend> backend = open_emulator();
  backend->begin({.checks = true});
  Tensor shifted = Tensor::of(DType::Int16, {5}, {1, 2, 3, 4, 5});
  shifted.offset = 6;
  Tensor strided = Tensor::of(DType::Float32, {2, 2}, {1, 2, 3, 4});
  strided.strides = {1, 3};
  const std::string name = "x";
  for (const Tensor& tensor :
       {shifted, strided, Tensor::zeros(DType::Float64, {3, 0}), Tensor::of(DType::Float32, {}, {7})}) {
    for (const BufferRole role : {BufferRole::InputOutput, BufferRole::Output}) {
      const std::shared_ptr<DeviceBuffer> buffer = backend->upload({tensor, name, role, /*poison=*/0xff});
      Tensor reused = strided;
      reused.unknown.assign(4, true);
      buffer->read_into(reused, tensor.dtype);
      EXPECT_EQ(reused, buffer->read(tensor.dtype));
      EXPECT_EQ(reused.bytes == tensor.bytes, role == BufferRole::InputOutput || tensor.bytes.empty());
    }
  }
}

}  // namespace
}  // namespace warpcheck
