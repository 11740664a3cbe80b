#include "search/supervisor.hpp"

#include <fmt/core.h>

#include <set>

#include "formats/corpus.hpp"
#include "search/campaign.hpp"

namespace warpcheck {
namespace {

// Of more sorts of failure than this, the rest wait for a later run.
constexpr size_t kMaxPursued = 12;

std::optional<Failure> failure_in(Reply reply, const Case& sent) {
  if (reply.outcome.verdict != Verdict::Fail) return std::nullopt;
  return Failure{reply.test_case.value_or(sent), std::move(reply.outcome.finding)};
}

bool is_reported(const KernelReport& report, const Failure& failure, Device device) {
  return std::ranges::any_of(report.findings, [&](const ReportedFinding& known) {
    return known.device == name_of(device) && known.finding.kind == failure.finding.kind &&
           (known.finding.identity() == failure.finding.identity() || known.test_case == failure.test_case);
  });
}

void save(const Session& session, const Kernel& kernel, ReportedFinding& found, KernelReport& report) {
  Fixture fixture = fixture_of(found.test_case, kernel);
  fixture.checks_nan_inf = found.finding.kind == FindingKind::NanInf;
  fixture.provenance = {{"kernel", kernel.name()},
                        {"kind", std::string(name_of(found.finding.kind))},
                        {"message", found.finding.message},
                        {"origin", found.origin}};
  if (!found.finding.file.empty()) fixture.provenance["location"] = found.finding.location();
  // The finding is reported even if it cannot be saved.
  ReportedFinding& entry = report.findings.emplace_back(std::move(found));
  entry.fixture = save_fixture(session.options.corpus, fixture).string();
}

void pursue_all(Session& session, Worker& worker, const SelectedKernel& kernel, const SearchOptions& options,
                const Campaign& campaign, KernelReport& report) {
  std::set<std::string> seen;
  for (const Reply& event : campaign.events) {
    note_reason(event.outcome, report);
    if (event.outcome.verdict != Verdict::Fail || !seen.insert(sort_of(event.outcome)).second) continue;
    if (seen.size() > kMaxPursued) {
      report.notes.emplace_back("There were more sorts of failure than are shown. Mend these, and run again.");
      break;
    }
    const Finding& finding = event.outcome.finding;
    const std::string origin = fmt::format("case {}, seed {}", event.index, options.seed);
    if (pursue(session, worker, kernel, {event.test_case.value(), finding}, {session.options.nan_inf, {}}, origin,
               report))
      continue;
    report.obstacles.push_back(
        fmt::format("A failure ({}) did not recur in a fresh process, so it cannot be replayed. The launcher may keep "
                    "state between calls. It was {}: {}",
                    origin, name_of(finding.kind), finding.message));
  }
}

// Both devices ran the same cases.
void compare_verdicts(const Campaign& emulated, const Campaign& real, KernelReport& report) {
  std::vector<int64_t> differing;
  std::ranges::set_symmetric_difference(emulated.failing, real.failing, std::back_inserter(differing));
  if (differing.empty()) return;
  const auto only_real = std::ranges::count_if(differing, [&](int64_t index) { return real.failing.contains(index); });
  report.notes.push_back(
      fmt::format("The devices' verdicts differ on {} cases, first on case {}: {} fail only on the GPU, and {} only on "
                  "the emulator.",
                  differing.size(), differing[0], only_real, differing.size() - only_real));
}

}  // namespace

void note_reason(const Outcome& outcome, KernelReport& report) {
  std::vector<std::string>& list = outcome.verdict == Verdict::Unsupported ? report.obstacles : report.notes;
  const auto first_line = [](const std::string& text) { return text.substr(0, text.find('\n')); };
  if (!outcome.reason.empty() && std::ranges::count(list, first_line(outcome.reason), first_line) == 0)
    list.push_back(outcome.reason);
}

bool pursue(Session& session, Worker& worker, const SelectedKernel& kernel, const Failure& failure,
            const RunOptions& options, const std::string& origin, KernelReport& report) {
  const auto run_fresh = [&](const Case& test_case, bool explains, bool prepares) {
    RunOptions chosen = options;
    chosen.explains = explains;
    worker.retire();
    return failure_in(session.run(worker, kernel, test_case, chosen, prepares), test_case);
  };
  ReportedFinding found{failure.finding, failure.test_case, origin, "", name_of(worker.device())};
  Failure best = failure;
  int64_t runs = 0;
  try {
    const std::optional<Failure> confirmed = run_fresh(failure.test_case, false, false);
    if (!confirmed) return false;
    best = *confirmed;
    shrink(
        kernel.kernel, [&](const Case& c) { return failure_in(session.run(worker, kernel, c, options, true), c); },
        best, runs);
    std::optional<Failure> last = run_fresh(best.test_case, true, false);
    if (!last || last->finding.kind != best.finding.kind) {
      // State that the launcher keeps has misled the shrinker, so each run now gets a process of its own.
      best = *confirmed;
      shrink(
          kernel.kernel, [&](const Case& c) { return run_fresh(c, false, true); }, best, runs);
      last = run_fresh(best.test_case, true, false);
    }
    if (last) best = std::move(*last);
    if (best.test_case != failure.test_case)
      found.origin += fmt::format(", shrunk from {} in {} runs", format_shapes(failure.test_case), runs);
  } catch (const Interrupted&) {
    found.origin += ", not fully shrunk";
  }
  if (is_reported(report, best, worker.device())) return true;
  found.finding = std::move(best.finding);
  found.test_case = std::move(best.test_case);
  save(session, kernel.kernel, found, report);
  return true;
}

void search(Session& session, const SelectedKernel& kernel, const SearchOptions& options, KernelReport& report) {
  std::vector<Campaign> campaigns;
  for (Crew& crew : session.crews) {
    const Campaign& campaign = campaigns.emplace_back(run_campaign(session, crew, kernel, options));
    if (campaigns.size() == 1) report.tally += campaign.tally;
    if (campaign.stopped_early)
      report.obstacles.emplace_back("The search stopped early, because so many cases crashed or hung.");
    pursue_all(session, crew.workers[0], kernel, options, campaign, report);
    if (interruption_requested) throw Interrupted{};
  }
  if (campaigns.size() == 2 && options.engine == SearchOptions::Engine::RapidCheck && !options.seconds)
    compare_verdicts(campaigns[0], campaigns[1], report);
}

}  // namespace warpcheck
