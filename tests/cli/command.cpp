#include "tests/cli/command.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include "core/text.hpp"
#include "runner/toolchain/installation.hpp"
#include "runner/toolchain/process.hpp"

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

std::string CommandTest::expand(const std::string& word) const {
  const size_t mark = word.find_first_of("@%");
  if (mark == std::string::npos || word[mark + 1] != '/') return word;
  return word.substr(0, mark) + (word[mark] == '@' ? WARPCHECK_SOURCE_DIR : folder.string()) + word.substr(mark + 1);
}

Command CommandTest::command_for(const std::string& words, const std::vector<std::string>& environment) const {
  Command command{{WARPCHECK_BINARY_DIR "/bin/warpcheck"}, environment};
  for (const std::string setting : {"WARPCHECK_CACHE_DIR=" WARPCHECK_BINARY_DIR "/test-cache",
                                    "NVCC_APPEND_FLAGS=-Werror all-warnings", "GITHUB_ACTIONS=", "RC_PARAMS="}) {
    const auto sets_it = [&](const std::string& own) {
      return own.starts_with(setting.substr(0, setting.find('=') + 1));
    };
    if (std::ranges::none_of(environment, sets_it)) command.environment.push_back(setting);
  }
  for (const std::string& word : split(words, ' ')) {
    if (!word.empty()) command.arguments.push_back(expand(word));
  }
  const std::string name = command.arguments[1];
  const bool checks = std::ranges::count(std::array{"test", "fuzz", "replay", "minimize", "trace"}, name) != 0;
  std::vector<std::string> added;
  if ((checks || name == "run" || name == "report") && words.find("--json") == std::string::npos)
    added = {"--json", (folder / "report.json").string()};
  for (const auto& [option, value] :
       {std::pair{"--corpus", (folder / "corpus").string()}, {"--device", "emulator"}, {"--jobs", "1"}}) {
    if (checks && words.find(option) == std::string::npos) added.insert(added.end(), {option, value});
  }
  if (name == "fuzz") added.insert(added.end(), {"--fuzz-corpus", (folder / "fuzz").string()});
  // It would draw one at random, and a test would pass or fail by chance.
  if (name == "fuzz" && words.find("--seed") == std::string::npos) added.insert(added.end(), {"--seed", "1"});
  command.arguments.insert(command.arguments.begin() + 2, added.begin(), added.end());
  return command;
}

Result CommandTest::finish(Command command, const std::function<void(Process&)>& meanwhile) const {
  const FileDescriptor log = FileDescriptor::in_memory("output");
  command.descriptors = {{log.number(), STDOUT_FILENO}, {log.number(), STDERR_FILENO}};
  const Path report = folder / "report.json";
  std::filesystem::remove(report);
  Process process(command);
  if (meanwhile) meanwhile(process);
  const int status = process.wait();
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, log.tail(1 << 20),
          exists(report) ? nlohmann::json::parse(read_file(report)) : nlohmann::json()};
}

Result CommandTest::run(const std::string& words, const std::vector<std::string>& environment) const {
  return finish(command_for(words, environment));
}

Result CommandTest::shell(const std::string& script) const {
  return finish({{"bash", "-euc", "cd '" + folder.string() + "'\n" + script},
                 {"SOURCE=" WARPCHECK_SOURCE_DIR, "BUILD=" WARPCHECK_BINARY_DIR,
                  "WARPCHECK_CACHE_DIR=" WARPCHECK_BINARY_DIR "/test-cache", "GITHUB_ACTIONS="}});
}

std::string marked_line(const std::string& file, const std::string& marker) {
  const std::vector<std::string> lines = split(read_file(WARPCHECK_SOURCE_DIR "/" + file), '\n');
  const auto line =
      std::ranges::find_if(lines, [&](const std::string& text) { return text.ends_with("// " + marker); });
  return Path(file).filename().string() + ':' + std::to_string(line - lines.begin() + 1);
}

int seed_count() { return std::stoi(environment_variable("WARPCHECK_TEST_SEEDS").value_or("1")); }

}  // namespace warpcheck
