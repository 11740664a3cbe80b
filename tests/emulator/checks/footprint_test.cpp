#include "emulator/checks/tasks/footprint.hpp"

#include <gtest/gtest.h>

#include <random>

namespace warpcheck::emulator::tasks {
namespace {

TEST(Footprint, AgreesWithAPlainArrayOfTagsOnRandomMarks) {
  constexpr uint64_t kSize = 5 * 4096 + 7;
  std::mt19937 random(1);
  Footprint footprint;
  std::vector<uint32_t> plain(kSize);
  for (uint32_t tag = 1; tag < 2000; ++tag) {
    const uint64_t unit = uint64_t{1} << random() % 13;
    const uint64_t start = random() % kSize / unit * unit;
    const uint64_t end = std::min(kSize, start + unit * (1 + random() % 3));
    footprint.mark(start, end - start, tag);
    std::fill(plain.data() + start, plain.data() + end, tag);
    if (tag % 500 == 0) {
      footprint.mark_all(tag);
      std::ranges::fill(plain, tag);
    }

    const uint64_t from = random() % kSize;
    const uint32_t least = random() % (tag + 1);
    const uint32_t most = least + random() % 100;
    const auto expected = std::find_if(plain.data() + from, plain.data() + kSize,
                                       [&](uint32_t known) { return known >= least && known <= most; });
    const std::optional<Footprint::Found> found = footprint.find(from, kSize, least, most);
    ASSERT_EQ(found ? found->offset : kSize, expected - plain.data());
  }
}

TEST(Footprint, AgreesWithThatArrayWhileMarksJoinUpAndAfterwards) {
  constexpr uint64_t kSize = 48;
  std::mt19937 random(2);
  for (int round = 0; round < 500; ++round) {
    const uint32_t background = round % 2;
    Footprint footprint;
    footprint.mark_all(background);
    std::vector<uint32_t> plain(kSize, background);
    for (int marks = 0; marks < 5; ++marks) {
      const uint64_t start = random() % kSize;
      const uint64_t end = std::min(kSize, start + 1 + random() % 24);
      const uint32_t tag = random() % 8 == 0 ? 3 : 2;
      footprint.mark(start, end - start, tag);
      std::fill(plain.data() + start, plain.data() + end, tag);
      for (uint32_t wanted = 0; wanted <= 3; ++wanted) {
        const uint64_t from = random() % kSize;
        const std::optional<Footprint::Found> found = footprint.find(from, kSize, wanted, wanted);
        const uint32_t* const expected = std::find(plain.data() + from, plain.data() + kSize, wanted);
        ASSERT_EQ(found ? found->offset : kSize, expected - plain.data());
      }
    }
  }
}

TEST(Footprint, MarksJustTheBytesOfAnAccessesBusyLanes) {
  constexpr uint32_t kSize = 1024;
  std::mt19937 random(2);
  for (int round = 0; round < 200; ++round) {
    Access access{};
    access.mask = random() | kLaneBit[random() % kLanes];
    access.bytes = 1U << random() % 3;
    std::vector<bool> is_touched(kSize);
    uint32_t offset = 0;
    for (int lane = 0; lane < kLanes; ++lane) {
      offset += access.bytes * (random() % 3);
      access.offsets[lane] = offset;
      if (has_lane(access.mask, lane)) std::fill_n(is_touched.begin() + offset, access.bytes, true);
    }
    Footprint footprint;
    footprint.mark(0, access, 1);
    for (uint32_t byte = 0; byte < kSize; ++byte) ASSERT_EQ(footprint.covers(byte, byte + 1, 1), is_touched[byte]);
  }
}

TEST(Footprint, MarksLanesThatLieApartAcrossPagesWhateverTheirCellsWere) {
  constexpr uint32_t kSize = 4 * 4096;
  std::mt19937 random(3);
  Footprint footprint;
  std::vector<uint32_t> plain(kSize);
  for (uint32_t tag = 1; tag < 300; ++tag) {
    if (tag % 10 == 0) {
      footprint.mark_all(tag);
      std::ranges::fill(plain, tag);
    }
    Access access{};
    access.mask = kAllLanes;
    access.bytes = 1U << random() % 5;
    const uint32_t base = random() % 2 * 4;
    uint32_t offset = 0;
    for (uint32_t& own : access.offsets) {
      offset += access.bytes * (2 + random() % 24);
      own = offset;
      std::fill_n(plain.begin() + base + offset, access.bytes, tag);
    }
    footprint.mark(base, access, tag);
    for (uint32_t byte = 0; byte < kSize; ++byte) ASSERT_TRUE(footprint.find(byte, byte + 1, plain[byte], plain[byte]));
  }
}

}  // namespace
}  // namespace warpcheck::emulator::tasks
