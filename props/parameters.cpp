#include "props/parameters.hpp"

#include <rapidcheck/detail/Configuration.h>

#include "core/error.hpp"

namespace warpcheck {

RapidCheckParameters parse_rc_params(const std::string& text) {
  // A key was given if it reads the same over two different defaults.
  rc::detail::Configuration given;
  rc::detail::Configuration other;
  other.testParams = {given.testParams.seed + 1, given.testParams.maxSuccess + 1, given.testParams.maxSize + 1};
  try {
    given = rc::detail::configFromString(text, given);
    other = rc::detail::configFromString(text, other);
  } catch (const rc::detail::ConfigurationException& error) {
    throw Error(std::string("RC_PARAMS: ") + error.what());
  }
  if (!given.reproduce.empty())
    throw Error("RC_PARAMS: warpcheck has no reproduce strings; run `warpcheck replay` on the finding's fixture");
  const rc::detail::TestParams& params = given.testParams;
  RapidCheckParameters result{{}, {}, {}, !params.disableShrinking, given.verboseProgress || given.verboseShrinking};
  if (params.seed == other.testParams.seed) result.seed = params.seed;
  if (params.maxSuccess == other.testParams.maxSuccess) result.cases = params.maxSuccess;
  if (params.maxSize == other.testParams.maxSize) result.size = params.maxSize;
  return result;
}

}  // namespace warpcheck
