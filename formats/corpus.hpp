// A folder of fixtures, one folder in it for each operator. Several processes may write to it at once.
#pragma once

#include "formats/fixture.hpp"

namespace warpcheck {

// The fixture files and ONNX test cases at or under the path, in order of name. Hidden entries are left out.
std::vector<Path> find_fixture_files(const Path& path);
std::vector<Fixture> read_fixtures(const Path& path);
// Returns the fixture's path. A file that is already there is left as it is, since someone may have edited it.
Path save_fixture(const Path& corpus, const Fixture& fixture);

enum class Merged : uint8_t { Added, Known };

// Copies a fixture file, byte for byte, to the same place under another corpus. If a file there has the same cases, it
// gets any marks that it lacks; if it has others, the copy gets a new name. Throws Error for a file that is not valid.
Merged merge_fixture_file(const Path& file, const Path& from, const Path& corpus);

// Replaces the expected failures of one of the file's cases, and keeps the rest of its text.
void write_expected_failures(const Path& file, size_t case_index, const std::vector<ExpectedFailure>& failures);

}  // namespace warpcheck
