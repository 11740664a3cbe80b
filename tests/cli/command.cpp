#include "tests/cli/command.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include "core/text.hpp"
#include "runner/installation.hpp"
#include "runner/process.hpp"

namespace warpcheck {

nlohmann::json Result::kernel(const std::string& name) const {
  for (const nlohmann::json& entry : report.at("kernels")) {
    if (entry["name"] == name) return entry;
  }
  throw std::runtime_error("no kernel " + name + " in:\n" + output);
}

int64_t Result::total(const std::string& count) const {
  int64_t sum = 0;
  for (const nlohmann::json& entry : report.at("kernels")) sum += entry[count].get<int64_t>();
  return sum;
}

void CommandTest::SetUp() {
  folder = Path(WARPCHECK_BINARY_DIR) / "test-folders" / std::to_string(getpid());
  std::filesystem::remove_all(folder);
  std::filesystem::create_directories(folder);
}

void CommandTest::TearDown() { std::filesystem::remove_all(folder); }

Result CommandTest::run(const std::string& words, const std::vector<std::string>& environment) {
  const FileDescriptor log = FileDescriptor::in_memory("output");
  Command command{{WARPCHECK_BINARY_DIR "/bin/warpcheck"},
                  environment,
                  {{log.number(), STDOUT_FILENO}, {log.number(), STDERR_FILENO}}};
  command.environment.insert(command.environment.end(), {"WARPCHECK_CACHE_DIR=" WARPCHECK_BINARY_DIR "/test-cache",
                                                         "NVCC_APPEND_FLAGS=-Werror all-warnings"});
  for (const std::string& word : split(words, ' ')) {
    command.arguments.push_back(word[0] == '@'   ? WARPCHECK_SOURCE_DIR + word.substr(1)
                                : word[0] == '%' ? folder.string() + word.substr(1)
                                                 : word);
  }
  const Path report = folder / "report.json";
  std::filesystem::remove(report);
  const std::string name = command.arguments[1];
  std::vector<std::string> added;
  if (name != "list" && name != "ops" && name != "doctor") added = {"--json", report.string()};
  for (const auto& [option, value] :
       {std::pair{"--corpus", (folder / "corpus").string()}, {"--device", "emulator"}, {"--jobs", "1"}}) {
    if (!added.empty() && name != "run" && words.find(option) == std::string::npos)
      added.insert(added.end(), {option, value});
  }
  command.arguments.insert(command.arguments.begin() + 2, added.begin(), added.end());
  const int status = Process(command).wait();
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, log.tail(1 << 20),
          exists(report) ? nlohmann::json::parse(read_file(report)) : nlohmann::json()};
}

std::string marked_line(const std::string& file, const std::string& marker) {
  const std::vector<std::string> lines = split(read_file(WARPCHECK_SOURCE_DIR "/" + file), '\n');
  const auto line =
      std::ranges::find_if(lines, [&](const std::string& text) { return text.ends_with("// " + marker); });
  return Path(file).filename().string() + ':' + std::to_string(line - lines.begin() + 1);
}

int seed_count() { return std::stoi(environment_variable("WARPCHECK_TEST_SEEDS").value_or("1")); }

}  // namespace warpcheck
