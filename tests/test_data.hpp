#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>

// Declares `data`, the folder of published data that is not part of the repository, or skips the test.
#define REQUIRE_TEST_DATA()                                                                  \
  if (std::getenv("WARPCHECK_TEST_DATA") == nullptr) {                                       \
    ASSERT_EQ(std::getenv("WARPCHECK_TEST_NO_SKIPS"), nullptr) << "set WARPCHECK_TEST_DATA"; \
    GTEST_SKIP() << "WARPCHECK_TEST_DATA is not set";                                        \
  }                                                                                          \
  const std::filesystem::path data = std::getenv("WARPCHECK_TEST_DATA")
