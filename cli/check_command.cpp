// The commands that run kernels and write a report.
#include <fmt/core.h>
#include <sys/wait.h>

#include <chrono>
#include <csignal>

#include "cli/commands.hpp"
#include "cli/terminal.hpp"
#include "core/error.hpp"
#include "search/postmortem.hpp"
#include "search/replay.hpp"
#include "search/supervisor.hpp"

namespace warpcheck {
namespace {

using Clock = std::chrono::steady_clock;

double seconds_since(Clock::time_point start) { return std::chrono::duration<double>(Clock::now() - start).count(); }

// The first signal lets the reports be written, and a second ends the program at once.
void catch_interruptions() {
  struct sigaction action {};
  action.sa_handler = [](int) { interruption_requested = true; };
  action.sa_flags = SA_RESETHAND | SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
}

int finish(Report& report, const Arguments& arguments) {
  for (const auto& [path, format] : {std::pair{&arguments.junit, &format_junit},
                                     {&arguments.sarif, &format_sarif},
                                     {&arguments.json, &format_json}}) {
    try {
      std::fflush(stdout);
      if (!path->empty()) write_atomically(*path, format(report));
    } catch (const Error& error) {
      report.errors.emplace_back(error.what());
    }
  }
  for (const std::string& error : report.errors) print_error(error);
  return report.exit_status();
}

void search_kernels(Session& session, const Arguments& arguments, Report& report) {
  const SearchOptions options{
      arguments.command == "fuzz" ? SearchOptions::Engine::LibFuzzer : SearchOptions::Engine::RapidCheck, report.seed,
      arguments.cases, arguments.seconds};
  for (size_t i = 0; i < session.kernels.size() && !report.was_interrupted; ++i) {
    KernelReport& entry = report.kernels[i];
    const Clock::time_point start = Clock::now();
    try {
      search(session, session.kernels[i], options, entry);
    } catch (const Interrupted&) {
      report.was_interrupted = true;
    } catch (const Unavailable& lack) {
      entry.obstacles.emplace_back(lack.what());
    } catch (const Error& error) {
      report.errors.emplace_back(error.what());
      entry.obstacles.emplace_back("An error stopped the search.");
    }
    entry.seconds += seconds_since(start);
    print_kernel(entry, &session.kernels[i].kernel, arguments);
  }
}

void check(Session& session, const Arguments& arguments, Report& report) {
  const bool searches = arguments.command == "test" || arguments.command == "fuzz";
  ReplayOptions options{{arguments.operands.begin(), arguments.operands.end()},
                        arguments.operands.empty(),
                        arguments.runs_skipped,
                        arguments.command == "minimize"};
  if (options.is_default_corpus) options.paths = {arguments.session.corpus};
  report.every_kernel_must_run = searches;
  try {
    replay(session, options, report);
  } catch (const Interrupted&) {
    report.was_interrupted = true;
  }
  print_skipped(report);
  if (searches) search_kernels(session, arguments, report);
  bool has_verdicts = searches;
  for (size_t i = 0; i < session.kernels.size() && !searches; ++i) {
    if (report.kernels[i].tally.cases == 0 && report.kernels[i].obstacles.empty()) continue;
    print_kernel(report.kernels[i], &session.kernels[i].kernel, arguments);
    has_verdicts = true;
  }
  report.architecture = session.architecture();
  if (has_verdicts || report.errors.empty()) print_summary(report, arguments);
  if (report.exit_status() == 0 && arguments.command == "minimize")
    fmt::print("The input does not fail, so there is nothing to shrink.\n");
  if (report.exit_status() == 0 && arguments.command == "trace") fmt::print("No output holds a NaN or an Inf.\n");
}

Outcome outcome_of_program(Worker& worker, const Arguments& arguments, uint64_t seed) {
  std::vector<std::string> words = arguments.operands;
  words.insert(words.begin(), arguments.session.build.source.string());
  const auto [fault, status, log] = worker.run_program(words, seed);
  if (fault) return *fault;
  if (status == 0) return {};
  if (std::optional<Outcome> missing = missing_symbol_outcome(status, log)) return *missing;
  return {Verdict::Fail, {FindingKind::Crash, "The program " + describe_status(status) + '.', "", 0, ""}, {}};
}

}  // namespace

int check_command(Arguments arguments) {
  SessionOptions& options = arguments.session;
  const bool traces = arguments.command == "trace";
  // Both need what only the emulator can see.
  if (options.device == DeviceChoice::Auto && (traces || arguments.command == "fuzz"))
    options.device = DeviceChoice::Emulator;
  if (traces && options.device == DeviceChoice::Gpu)
    throw Error("trace follows values through the emulator, so it cannot use --device gpu");
  if (traces) options.nan_inf.mode = NanInfCheck::Mode::FromAnyInputs;
  Report report;
  report.seed = arguments.seed.value_or(arguments.command == "fuzz" ? random_seed() : 1);
  try {
    Session session(options);
    catch_interruptions();
    session.fill_in(report);
    check(session, arguments, report);
  } catch (const Error& error) {
    report.errors.emplace_back(error.what());
  } catch (const Unavailable& lack) {
    fmt::print(stderr, "warpcheck: could not check: {}\n", lack.what());
    report.was_interrupted = true;
  }
  return finish(report, arguments);
}

int run_command(const Arguments& arguments) {
  Worker worker({compile(arguments.session.build, arguments.session.on_compiling)});
  Report report;
  report.seed = arguments.seed.value_or(0);
  report.device = name_of(Device::Emulator);
  KernelReport& entry = report.kernels.emplace_back();
  entry.name = arguments.session.build.source.filename().string();
  entry.op = kNoOperator;
  entry.judges_values = false;
  const Clock::time_point start = Clock::now();
  const Outcome outcome = outcome_of_program(worker, arguments, report.seed);
  entry.seconds = seconds_since(start);
  entry.tally.add(outcome, false);
  note_reason(outcome, entry);
  if (outcome.verdict == Verdict::Fail)
    entry.findings.push_back({outcome.finding, {}, fmt::format("seed {}", report.seed), "", report.device});
  print_kernel(entry, nullptr, arguments);
  return finish(report, arguments);
}

}  // namespace warpcheck
