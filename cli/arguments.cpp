#include "cli/arguments.hpp"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <charconv>
#include <random>

#include "core/text.hpp"
#include "runner/installation.hpp"

namespace warpcheck {
namespace {

constexpr int kMaxJobs = 1024;
constexpr double kMaxSeconds = 1e8;

constexpr const char* kFooter = R"(Arguments after -- go to nvcc.

Examples:
  warpcheck test softmax.cu -- -I src --use_fast_math
  warpcheck fuzz softmax.cu --time 60
  warpcheck replay softmax.cu corpus/Softmax

Exit status: 0 checked and clean, 1 a finding, 2 bad usage or input, 3 could not check.)";

void add_source(CLI::App& command, Arguments& arguments, const char* name, const char* help) {
  command
      .add_option_function<std::string>(
          name, [&](const std::string& path) { arguments.session.build.source = path; }, help)
      ->required();
}

void add_selection(CLI::App& command, Arguments& arguments) {
  add_source(command, arguments, "KERNELS", "A .cu file with WARPCHECK_KERNEL bindings, or a library built from one");
  command.add_option("--kernel", arguments.session.kernel_patterns, "Only kernels whose name matches; may be repeated")
      ->type_name("GLOB")
      ->allow_extra_args(false);
}

void add_seed(CLI::App& command, Arguments& arguments, const char* help) {
  const auto parse = [&](const std::string& text) {
    uint64_t seed = 0;
    const auto read = std::from_chars(text.data(), text.data() + text.size(), seed);
    if (text != "random" && (read.ec != std::errc{} || read.ptr != text.data() + text.size()))
      throw CLI::ValidationError("--seed", "expected a whole number, or 'random'");
    arguments.seed = text == "random" ? random_seed() : seed;
  };
  command.add_option_function<std::string>("--seed", parse, help)->type_name("N|random");
}

template <class Number, class Target>
void add_positive(CLI::App& command, const char* name, Target& target, Number limit, const char* unit,
                  const char* help) {
  const auto store = [&target, name, limit](const Number& value) {
    if (!(value > 0 && value <= limit))
      throw CLI::ValidationError(name, fmt::format("expected a number above 0 and at most {}", limit));
    target = value;
  };
  command.add_option_function<Number>(name, store, help)->type_name(unit);
}

void add_reports(CLI::App& command, Arguments& arguments) {
  command.add_option("--json", arguments.json, "Write a JSON report")->type_name("FILE");
  command.add_option("--junit", arguments.junit, "Write a JUnit XML report")->type_name("FILE");
  command.add_option("--sarif", arguments.sarif, "Write a SARIF report")->type_name("FILE");
}

void add_nan_inf(CLI::App& command, NanInfCheck& check) {
  command.add_flag_callback(
      "--check-nan-inf", [&] { check.mode = NanInfCheck::Mode::FromFiniteInputs; },
      "Report any NaN or Inf output from finite inputs");
  const auto add_skip = [&](const char* name, const char* variable, std::vector<std::string>& list, const char* help) {
    command.add_option(name, list, help)->envname(variable)->delimiter(',')->allow_extra_args(false)->type_name("LIST");
  };
  add_skip("--skip-op", "WARPCHECK_SKIP_OP", check.skipped_ops, "Operators that the NaN and Inf check leaves out");
  add_skip("--skip-role", "WARPCHECK_SKIP_ROLE", check.skipped_roles, "Roles that it leaves out");
  add_skip("--skip-var", "WARPCHECK_SKIP_VAR", check.skipped_tensors, "Outputs that it leaves out, as op:tensor");
}

CLI::App& add_checking_command(CLI::App& app, Arguments& arguments, const char* name, const char* help) {
  CLI::App& command = *app.add_subcommand(name, help);
  SessionOptions& session = arguments.session;
  add_selection(command, arguments);
  add_seed(command, arguments, "The search's seed: by default 1 for test, and random for fuzz");
  add_positive<int>(command, "--jobs", session.jobs, kMaxJobs, "N", "Workers; by default one for each core, up to 8");
  const auto choose = [&session](const std::string& text) {
    session.device = text == "gpu"        ? DeviceChoice::Gpu
                     : text == "emulator" ? DeviceChoice::Emulator
                     : text == "both"     ? DeviceChoice::Both
                                          : DeviceChoice::Auto;
  };
  command.add_option_function<std::string>("--device", choose, "Where kernels run; auto takes a GPU if there is one")
      ->check(CLI::IsMember({"auto", "gpu", "emulator", "both"}));
  command
      .add_option_function<std::string>(
          "--corpus", [&session](const std::string& path) { session.corpus = path; },
          "Where fixtures are kept; by default ./corpus")
      ->type_name("DIR");
  command.add_flag("--run-skipped", arguments.runs_skipped, "Also run fixtures that are marked skipGpu");
  add_positive<double>(command, "--timeout", session.timeout, kMaxSeconds, "SECONDS",
                       "How long a launcher may take, emulation aside; by default 10");
  add_nan_inf(command, session.nan_inf);
  add_reports(command, arguments);
  return command;
}

void add_search_command(CLI::App& app, Arguments& arguments, const char* name, const char* help) {
  CLI::App& command = add_checking_command(app, arguments, name, help);
  add_positive<int64_t>(command, "--cases", arguments.cases, int64_t{1} << 60, "N", "Cases for each kernel");
  add_positive<double>(command, "--time", arguments.seconds, kMaxSeconds, "SECONDS",
                       "Time for each kernel; alone, it lifts the limit on cases");
}

void add_commands(CLI::App& app, Arguments& arguments) {
  add_search_command(app, arguments, "test",
                     "Replay the corpus, then run generated cases; shrink and save each finding");
  add_search_command(app, arguments, "fuzz", "Search with libFuzzer, guided by coverage inside the kernels");
  const char* const inputs = "Fixture files, ONNX test-case folders, or folders of either";
  add_checking_command(app, arguments, "replay", "Run saved cases; by default the corpus")
      .add_option("FIXTURES", arguments.operands, inputs);
  add_checking_command(app, arguments, "minimize", "Shrink saved cases that fail, and save the results")
      .add_option("INPUTS", arguments.operands, inputs)
      ->required();
  add_checking_command(app, arguments, "trace", "Say where the NaN or Inf in a saved case's output was born")
      .add_option("INPUTS", arguments.operands, inputs)
      ->required();

  CLI::App& run = *app.add_subcommand("run", "Run a whole CUDA program on the checking emulator");
  add_source(run, arguments, "PROGRAM", "A .cu file with its own main()");
  run.add_option("ARGUMENTS", arguments.operands, "The program's arguments");
  run.add_option("--arg", arguments.operands, "One more argument; as --arg=-x it may start with a dash")
      ->allow_extra_args(false);
  add_seed(run, arguments, "Seeds the order of blocks, warps and lanes; by default 0, which is ascending");
  add_reports(run, arguments);

  add_selection(*app.add_subcommand("list", "Show a file's kernels and their contracts"), arguments);
  CLI::App& ops = *app.add_subcommand("ops", "Show the built-in operators and their bounds");
  ops.add_option("OPERATORS", arguments.operands, "Only these");
  ops.add_flag("--markdown", arguments.as_markdown, "As the manual's page");
  app.add_subcommand("doctor", "Show the toolchain and the device, and try them");
}

std::string unknown_command(const CLI::App& app, const std::string& word) {
  std::vector<std::string> names;
  for (const CLI::App* command : app.get_subcommands({})) names.push_back(command->get_name());
  return word.starts_with('-') || std::ranges::count(names, word) != 0
             ? ""
             : fmt::format("unknown command '{}'.{}", word, suggestion(word, names));
}

}  // namespace

uint64_t random_seed() { return std::random_device{}(); }

std::variant<Arguments, int> parse_arguments(int count, char** words) {
  constexpr int kDefaultMaxJobs = 8;
  Arguments arguments;
  arguments.session.jobs = std::min(available_cores(), kDefaultMaxJobs);
  CLI::App app("Finds the inputs on which a CUDA kernel is wrong, with or without a GPU.", "warpcheck");
  app.footer(kFooter);
  app.set_version_flag("--version", "warpcheck " WARPCHECK_VERSION);
  app.require_subcommand(1);
  add_commands(app, arguments);

  char** const end = words + count;
  char** const dashes = std::find(words, end, std::string_view("--"));
  if (dashes != end) arguments.session.build.flags.assign(dashes + 1, end);
  try {
    if (const std::string complaint = count > 1 ? unknown_command(app, words[1]) : ""; !complaint.empty())
      throw CLI::ValidationError(complaint);
    app.parse(static_cast<int>(dashes - words), words);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return app.exit(error);
    fmt::print(stderr, "warpcheck: error: {}\nRun `warpcheck --help` for usage.\n", error.what());
    return 2;
  }
  arguments.command = app.get_subcommands().front()->get_name();
  return arguments;
}

}  // namespace warpcheck
