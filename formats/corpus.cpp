#include "formats/corpus.hpp"

#include "core/error.hpp"
#include "core/text.hpp"
#include "formats/json_text.hpp"
#include "formats/onnx.hpp"
#include "reference/registry.hpp"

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

// All that decides what a run of the cases does.
std::string substance_of(std::vector<Fixture> fixtures) {
  std::string text;
  for (Fixture& fixture : fixtures) {
    fixture.provenance.clear();
    fixture.expected_failures.clear();
    text += format_fixture(fixture);
  }
  return text;
}

void add_missing_marks(const std::vector<Fixture>& incoming, const std::vector<Fixture>& present, const Path& file) {
  for (size_t i = 0; i < present.size(); ++i) {
    std::vector<ExpectedFailure> marks = present[i].expected_failures;
    for (const ExpectedFailure& mark : incoming[i].expected_failures) {
      if (std::ranges::count(marks, mark.kernel, &ExpectedFailure::kernel) == 0) marks.push_back(mark);
    }
    if (marks != present[i].expected_failures) write_expected_failures(file, i, marks);
  }
}

}  // namespace

Merged merge_fixture_file(const Path& file, const Path& from, const Path& corpus) {
  if (is_onnx_case(file)) throw Error(file.string() + " is an ONNX test case, not a fixture file; copy the folder");
  const std::string text = read_file(file);
  const std::vector<Fixture> incoming = parse_fixtures(text, file.string());
  // A file that lies loose goes to its operator's folder.
  Path place = file == from ? file.filename() : file.lexically_relative(from);
  if (!place.has_parent_path() && !incoming.empty()) {
    const std::string folder = std::filesystem::absolute(file).parent_path().filename().string();
    place = (!incoming[0].op.empty()            ? folder_name(incoming[0].op)
             : find_operator(folder) != nullptr ? folder
                                                : "") /
            place;
  }
  const std::string substance = substance_of(incoming);
  Path renamed = corpus / place;
  renamed.replace_filename(file.stem().string() + '-' + hash_of(substance).substr(0, 8) + ".json");
  for (const Path& target : {corpus / place, renamed}) {
    if (create_atomically(target, text)) return Merged::Added;
    const std::vector<Fixture> present = read_fixtures(target);
    if (substance_of(present) != substance) continue;
    add_missing_marks(incoming, present, target);
    return Merged::Known;
  }
  throw Error(file.string() + ": " + renamed.string() + " is already there with other cases; rename one of them");
}

void write_expected_failures(const Path& file, size_t case_index, const std::vector<ExpectedFailure>& failures) {
  const std::string text = with_case_member(read_file(file), case_index, "expected_failures",
                                            failures.empty() ? "" : format_expected_failures(failures));
  parse_fixtures(text, file.string());
  write_atomically(std::filesystem::canonical(file), text);
}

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
  create_atomically(path, format_fixture(fixture));
  return path;
}

}  // namespace warpcheck
