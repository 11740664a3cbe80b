#include "formats/corpus.hpp"

#include "core/error.hpp"
#include "core/text.hpp"
#include "formats/onnx.hpp"

namespace warpcheck {
namespace {

constexpr int kMaxFolderDepth = 16;  // also ends a cycle of links

void collect(const Path& folder, int depth, std::vector<Path>& files) {
  if (is_onnx_case(folder)) return files.push_back(folder);
  if (depth > kMaxFolderDepth)
    throw Error(folder.string() + ": the folders nest too deeply; is there a cycle of links?");
  std::error_code error;
  const std::filesystem::directory_iterator entries(folder, error);
  if (error) throw Error("cannot read " + folder.string() + ": " + error.message());
  for (const std::filesystem::directory_entry& entry : entries) {
    if (entry.path().filename().string().starts_with('.')) continue;
    if (entry.is_directory(error)) {
      collect(entry.path(), depth + 1, files);
    } else if (lower_case(entry.path().extension().string()) == ".json") {
      files.push_back(entry.path());
    }
  }
}

// An operator's name is the user's own text, and must stay one folder inside the corpus.
std::string folder_name(std::string op) {
  for (char& c : op) {
    if (std::isalnum(static_cast<unsigned char>(c)) == 0 && c != '-' && c != '+') c = '_';
  }
  return op;
}

}  // namespace

std::vector<Path> find_fixture_files(const Path& path) {
  std::error_code ignored;
  if (!std::filesystem::is_directory(path, ignored)) return {path};
  std::vector<Path> files;
  collect(path, 0, files);
  std::ranges::sort(files);
  return files;
}

std::vector<Fixture> read_fixtures(const Path& path) {
  return is_onnx_case(path) ? read_onnx_case(path) : parse_fixtures(read_file(path), path.string());
}

Path save_fixture(const Path& corpus, const Fixture& fixture) {
  Path path = corpus / folder_name(fixture.op) / (fixture.name + ".json");
  std::error_code ignored;
  if (!std::filesystem::exists(path, ignored)) write_atomically(path, format_fixture(fixture));
  return path;
}

}  // namespace warpcheck
