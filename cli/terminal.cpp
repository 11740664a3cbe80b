#include "cli/terminal.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <map>

#include "core/text.hpp"
#include "runner/installation.hpp"

namespace warpcheck {
namespace {

constexpr int64_t kMostValuesShown = 24;
constexpr size_t kMostSkipsShown = 20;

std::string painted(const char* word, int colour) {
  static const bool has_colour = isatty(STDOUT_FILENO) != 0 && !environment_variable("NO_COLOR");
  return has_colour ? fmt::format("\033[1;{}m{}\033[0m", colour, word) : word;
}

void print_indented(const std::string& text) {
  for (const std::string& line : split(text, '\n')) fmt::print("  {}\n", line);
}

std::string shell_word(const std::string& word) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("/._-=+,:").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
  return '\'' + join(split(word, '\''), "'\\''") + '\'';
}

std::string nested_values(const Tensor& tensor, size_t axis, int64_t& next) {
  if (axis == tensor.shape.size()) return format_value(tensor.dtype, tensor.bits(next++));
  std::vector<std::string> parts;
  for (int64_t i = 0; i < tensor.shape[axis]; ++i) parts.push_back(nested_values(tensor, axis + 1, next));
  return '[' + join(parts, ", ") + ']';
}

// A large tensor is shown as runs of equal elements.
std::string values_text(const Tensor& tensor) {
  const int64_t count = tensor.size();
  int64_t next = 0;
  if (count == 0) return "[]";
  if (count <= kMostValuesShown) return nested_values(tensor, 0, next);
  std::vector<std::string> runs;
  while (next < count && std::ssize(runs) < kMostValuesShown / 2) {
    const int64_t first = next;
    while (next < count && tensor.bits(next) == tensor.bits(first)) ++next;
    runs.push_back(format_value(tensor.dtype, tensor.bits(first)) +
                   (next - first > 1 ? fmt::format(" x {}", next - first) : ""));
  }
  return join(runs, ", ") + (next < count ? ", ..." : "");
}

void print_case(const Kernel& kernel, const Case& test_case) {
  const auto offset = [](const Tensor& tensor) {
    return tensor.offset == 0
               ? ""
               : fmt::format("   ({} bytes past a {}-byte boundary)", tensor.offset, kAllocationAlignment);
  };
  for (size_t i = 0; i < kernel.inputs.size(); ++i) {
    if (!test_case.has_input(i)) continue;
    const Tensor& input = test_case.input(i);
    fmt::print("  {}   {}   {}{}\n", kernel.inputs[i].name, format_type(input), values_text(input), offset(input));
  }
  for (size_t i = 0; i < kernel.outputs.size(); ++i) {
    if (test_case.has_output(i) && test_case.output(i).offset != 0)
      fmt::print("  {}   {}{}\n", kernel.outputs[i].name, format_type(test_case.output(i)),
                 offset(test_case.output(i)));
  }
  std::vector<std::string> settings;
  const Case blank = kernel.blank_case();
  for (const auto& [name, value] : test_case.attributes) {
    if (kernel.binding.takes_attributes || !blank.has(name) || blank.attributes.at(name) != value)
      settings.push_back(name + " = " + format_attribute(value));
  }
  if (test_case.schedule != 0) settings.push_back(fmt::format("schedule {}", test_case.schedule));
  if (!settings.empty()) print_indented(join(settings, ", "));
}

std::string replay_command(const KernelReport& report, const ReportedFinding& found, const Arguments& arguments) {
  const Build& build = arguments.session.build;
  std::vector<std::string> words{"warpcheck", "replay", build.source.string(), found.fixture, "--kernel", report.name};
  if (arguments.session.device != DeviceChoice::Auto) words.insert(words.end(), {"--device", found.device});
  if (arguments.runs_skipped) words.emplace_back("--run-skipped");
  if (!build.flags.empty()) words.emplace_back("--");
  words.insert(words.end(), build.flags.begin(), build.flags.end());
  std::ranges::transform(words, words.begin(), shell_word);
  return join(words, " ");
}

void print_finding(const KernelReport& report, const ReportedFinding& found, const Kernel* kernel,
                   const Arguments& arguments) {
  const std::string title =
      fmt::format("{}: {}{}", report.name, name_of(found.finding.kind),
                  arguments.session.device == DeviceChoice::Both ? " on the " + found.device : "");
  fmt::print("{} {:<38} {}\n", painted("FAIL", 31), title, found.origin);
  if (kernel != nullptr) print_case(*kernel, found.test_case);
  print_indented(found.finding.message);
  if (!found.fixture.empty() && !found.origin.starts_with(found.fixture)) {
    fmt::print("  saved    {}\n  replay   {}\n", found.fixture, replay_command(report, found, arguments));
  }
  fmt::print("\n");
}

std::string counts_text(const KernelReport& report) {
  const Tally& tally = report.tally;
  std::vector<std::string> parts{count_of(tally.cases, "case")};
  if (tally.failed != 0) parts.push_back(fmt::format("{} failed", tally.failed));
  if (tally.skipped != 0) parts.push_back(fmt::format("{} skipped", tally.skipped));
  if (!report.judges_values) {
    parts.emplace_back("values not judged");
  } else if (tally.elements != 0) {
    // Rounded down, so that 100% means all.
    parts.push_back(fmt::format(
        "{}% of {} judged",
        std::floor(1000.0 * static_cast<double>(tally.elements_judged) / static_cast<double>(tally.elements)) / 10,
        count_of(tally.elements, "element")));
  }
  if (tally.checks_skipped != 0) parts.push_back(count_of(tally.checks_skipped, "NaN and Inf check") + " skipped");
  parts.push_back(fmt::format("{:.2f} s", report.seconds));
  return join(parts, ", ");
}

}  // namespace

void print_kernel(const KernelReport& report, const Kernel* kernel, const Arguments& arguments) {
  const Tally& tally = report.tally;
  if (report.status() == Status::Fail && tally.ordinary_cases != 0) {
    fmt::print("{}: ordinary cases (aligned, round sizes, moderate values) {}\n", report.name,
               tally.ordinary_failed == 0 ? "pass"
                                          : fmt::format("fail, {} of {}", tally.ordinary_failed, tally.ordinary_cases));
  }
  for (const ReportedFinding& found : report.findings) print_finding(report, found, kernel, arguments);
  const std::string verdict = report.status() == Status::Pass   ? painted("PASS", 32)
                              : report.status() == Status::Fail ? painted("FAIL", 31)
                                                                : painted("UNCHECKED", 33);
  fmt::print("{} {}: {}\n", verdict, report.name, counts_text(report));
  for (const std::string& obstacle : report.obstacles) print_indented(obstacle);
  if (report.judged_nothing())
    print_indented("No element could be judged: every result was undefined, or its bound too wide.");
  for (const std::string& note : report.notes) print_indented("Note: " + note);
  std::fflush(stdout);
}

void print_skipped(const Report& report) {
  for (size_t i = 0; i < std::min(report.skipped.size(), kMostSkipsShown); ++i) {
    fmt::print("{} {}, case '{}': {}\n", painted("SKIP", 33), report.skipped[i].file, report.skipped[i].name,
               report.skipped[i].reason);
  }
  if (report.skipped.size() > kMostSkipsShown)
    fmt::print("... and {} more skipped; --json lists them all.\n", report.skipped.size() - kMostSkipsShown);
}

void print_summary(const Report& report, const Arguments& arguments) {
  Tally total;
  std::map<Status, int64_t> kernels;
  for (const KernelReport& kernel : report.kernels) {
    total += kernel.tally;
    ++kernels[kernel.status()];
  }
  const bool searches = arguments.command == "test" || arguments.command == "fuzz";
  fmt::print("\nCases: {} passed, {} failed, {} skipped{}. Kernels: {} passed, {} failed, {} unchecked.\n",
             total.cases - total.failed, total.failed, searches ? total.skipped : std::ssize(report.skipped),
             total.cases_not_judged == 0 ? "" : fmt::format("; {} had no value judged", total.cases_not_judged),
             kernels[Status::Pass], kernels[Status::Fail], kernels[Status::Unchecked]);
  fmt::print(
      "{}{}{}.\n", searches ? fmt::format("Seed {}, on ", report.seed) : "On ", report.device_name,
      report.architecture.empty()
          ? ""
          : fmt::format("; compiled for {}, so code for newer architectures was not tested", report.architecture));
  if (report.was_interrupted) fmt::print("Interrupted, so the run is not complete.\n");
  if (total.cases == 0) fmt::print("Nothing ran, so nothing was checked.\n");
}

void print_error(const std::string& message) {
  std::fflush(stdout);
  fmt::print(stderr, "warpcheck: error: {}\n", message);
}

}  // namespace warpcheck
