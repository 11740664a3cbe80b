// A folder of fixtures, one folder in it for each operator.
#pragma once

#include "formats/fixture.hpp"

namespace warpcheck {

// The fixture files and ONNX test cases at or under the path, in order of name. Hidden entries are left out.
std::vector<Path> find_fixture_files(const Path& path);
std::vector<Fixture> read_fixtures(const Path& path);

// Returns the fixture's path. A file that is already there is left as it is, since someone may have edited it.
Path save_fixture(const Path& corpus, const Fixture& fixture);

}  // namespace warpcheck
