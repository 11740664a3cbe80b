// A harness's short way to add and release a buffer, beside the runtime's.
#include "emulator/buffer_control.hpp"

#include <random>
#include <set>

#include "tests/emulator/api/api_test.hpp"

namespace warpcheck::emulator {

extern "C" BufferControl* warpcheck_emulator_buffers();

namespace {

class AddedBuffers : public ApiTest {
 protected:
  static void* add_through_runtime(const NewBuffer& buffer) {
    char* const data = allocate(MemoryKind::Device, buffer.offset + buffer.bytes) + buffer.offset;
    if (buffer.contents != nullptr) cudaMemcpy(data, buffer.contents, buffer.bytes, cudaMemcpyDefault);
    Runtime::instance().label(data, buffer.bytes, buffer.element_bytes, buffer.name, buffer.role);
    return data;
  }

  // All that a kernel or a check can tell of it.
  static auto state_of(const void* data) {
    const Region& region = *Runtime::instance().device.heap.find(address_of(data));
    const ShadowRun shadow = region.run_at(0, region.size);
    return std::tuple(region.address % 256, std::vector(region.data, region.data + region.size), shadow.bytes,
                      shadow.state, region.undefined_bytes, region.describe(0), region.role, region.is_freed);
  }

  void* add_output() { return buffers_.try_add({0, 16, 4, output_name_, Role::Output, nullptr}); }

  BufferControl& buffers_ = *warpcheck_emulator_buffers();
  const std::string output_name_ = "y";
};

TEST_F(AddedBuffers, AreAsTheRuntimeWouldMakeThemWhateverCameBefore) {
  std::mt19937 random(1);
  std::vector<uint8_t> contents(400);
  const uint64_t allocated_before = Runtime::instance().allocated_bytes();
  for (int round = 0; round < 700; ++round) {
    for (uint8_t& byte : contents) byte = static_cast<uint8_t>(random());
    const std::string name = "buffer" + std::to_string(round);
    const auto role = static_cast<Role>(random() % 4);
    const bool has_contents = role == Role::Input || role == Role::InputOutput;
    const uint64_t offset = random() % 3 * 4;
    const uint64_t bytes = 4 + random() % 100 * 4;
    const NewBuffer buffer{offset, bytes, 4, name, role, has_contents ? contents.data() : nullptr};
    void* const quick = buffers_.try_add(buffer);
    void* const general = add_through_runtime(buffer);
    ASSERT_NE(quick, nullptr);
    ASSERT_EQ(state_of(quick), state_of(general));
    if (role != Role::Input) cudaMemset(quick, 1, bytes / 2);
    cudaFree(general);
    ASSERT_TRUE(buffers_.try_release(quick));
  }
  EXPECT_EQ(Runtime::instance().allocated_bytes(), allocated_before);
  EXPECT_EQ(take_fault(), "");
}

TEST_F(AddedBuffers, APointerThatIsKeptFromAnEarlierCaseIsCaught) {
  std::set<void*> addresses;
  void* earlier = add_output();
  for (int round = 0; round < 1000; ++round) {
    ASSERT_TRUE(buffers_.try_release(earlier));
    void* const current = add_output();
    cudaMemset(earlier, 0, 4);
    ASSERT_THAT(take_fault(), testing::HasSubstr("freed"));
    ASSERT_FALSE(buffers_.try_release(earlier));
    addresses.insert(current);
    earlier = current;
  }
  EXPECT_TRUE(buffers_.try_release(earlier));
  // They are used again, but only long afterwards.
  EXPECT_GT(addresses.size(), 256U);
  EXPECT_LT(addresses.size(), 300U);
}

TEST_F(AddedBuffers, AreLeftToTheRuntimeIfLargeOrEmptyOrWhileWorkIsUnderWay) {
  EXPECT_EQ(buffers_.try_add({0, 0, 4, output_name_, Role::Output, nullptr}), nullptr);
  EXPECT_EQ(buffers_.try_add({0, Heap::kMaxDenseBytes + 4, 4, output_name_, Role::Output, nullptr}), nullptr);
  void* const output = add_output();
  cudaMemsetAsync(output, 0, 16, nullptr);
  EXPECT_EQ(add_output(), nullptr);
  EXPECT_FALSE(buffers_.try_release(output));
  cudaDeviceSynchronize();
  EXPECT_TRUE(buffers_.try_release(output));
}

TEST_F(AddedBuffers, TheShortWaitEndsAllWorkUnlessThereIsAnErrorOrMemoryForTheHost) {
  Runtime& runtime = Runtime::instance();
  void* const output = add_output();
  cudaMemsetAsync(output, 0, 16, nullptr);
  EXPECT_TRUE(runtime.try_to_finish());
  EXPECT_TRUE(runtime.timeline().is_idle());

  cudaMemsetAsync(output, 0, 16, nullptr);
  ASSERT_NE(cudaSetDevice(99), cudaSuccess);
  EXPECT_FALSE(runtime.try_to_finish());
  EXPECT_NE(cudaGetLastError(), cudaSuccess);

  char* const managed = allocate(MemoryKind::Managed, 16);
  EXPECT_FALSE(runtime.try_to_finish());
  EXPECT_FALSE(runtime.timeline().is_idle());
  cudaFree(managed);
  cudaFree(output);
}

}  // namespace
}  // namespace warpcheck::emulator
