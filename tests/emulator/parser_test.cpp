#include <gmock/gmock.h>

#include <cstring>

#include "emulator/ptx/syntax.hpp"

namespace warpcheck::emulator::ptx {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

const std::string kText = R"(.version 9.0
.target sm_80
.file 1 "/home/me/kernel.cu"
.file 2 "/opt/cuda/bin/../include/cub.cuh"
.global .align 4 .b32 table[2] = {1, -2};
.entry kernel(.param .u64 p) {
  .loc 1 21 3
  .loc 2 900 1, function_name $L__name, inlined_at 1 21 3
  @!%p1 ld.global.v2.u32 {%r1, %r2}, [%rd1+-8];
})";

std::string fat_binary(uint16_t kind, uint64_t flags) {
  std::string bytes(16 + 64, '\0');
  const auto put = [&](size_t at, auto value) { std::memcpy(&bytes[at], &value, sizeof(value)); };
  put(0, 0xba55ed50U);
  put(6, uint16_t{16});
  put(8, 64 + kText.size());
  put(16, kind);
  put(20, 64U);
  put(24, kText.size());
  put(44, 80U);
  put(56, flags);
  return bytes + kText;
}

TEST(Parser, KeepsTheUsersOwnLineThroughInlinedHeaders) {
  const Statement load = parse(kText).functions.at("kernel").body.at(0);
  EXPECT_EQ(load.source.line, 21U);
  EXPECT_TRUE(load.guard_negated);
  EXPECT_EQ(static_cast<int64_t>(load.operands.at(1).bits), -8);
}

TEST(Parser, ATruncatedTextIsAnErrorWithItsLine) {
  for (size_t length = kText.find(".entry") + 1; length < kText.size(); ++length) {
    EXPECT_THAT([&] { parse(kText.substr(0, length)); }, ThrowsMessage<SyntaxError>(HasSubstr("of the PTX: expected")))
        << length;
  }
}

TEST(FatBinary, OneThatCannotBeReadSaysWhy) {
  const std::string whole = fat_binary(1, 0);
  EXPECT_EQ(text_in_fat_binary(whole), kText);
  for (size_t length = 0; length < whole.size(); ++length)
    EXPECT_THROW(text_in_fat_binary(whole.substr(0, length)), SyntaxError);
  EXPECT_THAT([] { text_in_fat_binary(fat_binary(2, 0)); }, ThrowsMessage<SyntaxError>(HasSubstr("no PTX")));
  EXPECT_THAT([] { text_in_fat_binary(fat_binary(1, 0x8000)); },
              ThrowsMessage<SyntaxError>(HasSubstr("--no-compress")));
}

}  // namespace
}  // namespace warpcheck::emulator::ptx
