#include "search/campaign.hpp"

#include <fmt/core.h>

#include <chrono>
#include <map>

#include "runner/installation.hpp"
#include "search/recipe.hpp"

namespace warpcheck {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int64_t kDefaultCases = 1000;
constexpr int64_t kFewestDefaultCases = 100;
// A contract whose smallest case is large gets fewer cases: about this much work in all.
constexpr int64_t kDefaultWork = 40'000'000;
constexpr double kDefaultFuzzSeconds = 10;
constexpr int64_t kBatch = 50;
// Each crash costs a new process and each hang a whole budget, so a search can afford only so many.
constexpr int64_t kPatience = 400;
constexpr int64_t kCostOfAHang = 100;

struct Deadline {
  std::optional<double> seconds;
  Clock::time_point start = Clock::now();

  // 0 for no limit, and negative once it has passed.
  double left() const {
    return seconds ? std::nextafter(*seconds - std::chrono::duration<double>(Clock::now() - start).count(), -1.0) : 0;
  }
};

// What one batch, or one fuzzing job, has met.
struct Part {
  Campaign found;
  int64_t cost = 0;

  // Returns where the worker stopped.
  Reply run(Session& session, Worker& worker, const Request& request) {
    Reply reply;
    try {
      reply = worker.call(request, [&](const Reply& event) { found.events.push_back(event); });
    } catch (const Interrupted&) {
      cost = kPatience;
    }
    session.note(reply);
    found.tally += worker.tally();
    found.failing.insert(reply.failing.begin(), reply.failing.end());
    if (reply.outcome.verdict == Verdict::Fail) found.failing.insert(reply.index);
    if (reply.outcome.verdict != Verdict::Pass)
      cost += reply.outcome.finding.kind != FindingKind::Hang ? 1
              : reply.outcome.finding.symptom == "timeout"    ? kPatience
                                                              : kCostOfAHang;
    return reply;
  }
};

void merge(Campaign& whole, Campaign&& part) {
  whole.tally += part.tally;
  whole.failing.merge(part.failing);
  for (Reply& event : part.events) {
    const auto is_alike = [&](const Reply& known) { return sort_of(known.outcome) == sort_of(event.outcome); };
    if (std::ranges::none_of(whole.events, is_alike)) whole.events.push_back(std::move(event));
  }
}

class Batches {
 public:
  explicit Batches(int64_t cases) : cases_(cases) {}

  std::optional<int64_t> take() {
    const std::lock_guard lock(mutex_);
    return next_ < cases_ && cost_ < kPatience ? std::optional(std::exchange(next_, next_ + kBatch)) : std::nullopt;
  }

  // Batches after the one at which patience ran out are dropped, however far the other workers had got.
  void finish(int64_t first, Part part) {
    const std::lock_guard lock(mutex_);
    waiting_[first] = std::move(part);
    for (; cost_ < kPatience && waiting_.contains(merged_); merged_ += kBatch) {
      cost_ += waiting_[merged_].cost;
      merge(whole_, std::move(waiting_[merged_].found));
      waiting_.erase(merged_);
    }
  }

  void abandon() {
    const std::lock_guard lock(mutex_);
    next_ = cases_;
  }

  Campaign result() {
    whole_.stopped_early = cost_ >= kPatience && !interruption_requested;
    return std::move(whole_);
  }

 private:
  std::mutex mutex_;
  int64_t cases_;
  int64_t next_ = 0;
  int64_t merged_ = 0;
  int64_t cost_ = 0;
  std::map<int64_t, Part> waiting_;
  Campaign whole_;
};

Campaign run_batches(Session& session, Crew& crew, Request request, int64_t cases, const Deadline& deadline) {
  Batches batches(cases);
  run_jobs(crew, [&](size_t, Worker& worker) {
    try {
      for (std::optional<int64_t> first; deadline.left() >= 0 && (first = batches.take());) {
        Request own = request;
        own.last = std::min(*first + kBatch, cases);
        Part part;
        for (own.first = *first;
             own.first < own.last && part.cost < kPatience && (own.seconds = deadline.left()) >= 0;) {
          own.first = part.run(session, worker, own).index + 1;
        }
        batches.finish(*first, std::move(part));
      }
    } catch (...) {
      batches.abandon();
      throw;
    }
  });
  return batches.result();
}

// The fuzzer's own inputs, which the next run starts from. They are not fixtures, and live in the cache.
Path working_corpus(const Session& session, const Kernel& kernel) {
  std::string key = fmt::format("{}\n{}\n{}", std::filesystem::absolute(session.options.build.source).string(),
                                std::filesystem::absolute(session.options.corpus).string(), kernel.name());
  Path folder = cache_folder() / "fuzz" / hash_of(key);
  std::filesystem::create_directories(folder);
  return folder;
}

Campaign run_fuzzers(Session& session, Crew& crew, const Request& request, std::optional<int64_t> cases,
                     const Deadline& deadline) {
  const auto jobs = static_cast<int64_t>(crew.workers.size());
  std::vector<Part> parts(jobs);
  run_jobs(crew, [&](size_t job, Worker& worker) {
    Part& part = parts[job];
    const int64_t share = cases ? (*cases + static_cast<int64_t>(job)) / jobs : INT64_MAX;
    Request own = request;
    own.last = share;
    // Each restart needs a new seed, or it would walk into the same crash.
    for (uint64_t start = 0; own.first < share && (deadline.seconds || part.cost < kPatience) &&
                             !interruption_requested && (own.seconds = deadline.left()) >= 0;
         ++start) {
      own.seed = Random(request.seed, start * jobs + job).next();
      part.run(session, worker, own);
      own.first = part.found.tally.cases + part.found.tally.skipped;
    }
  });
  Campaign whole;
  for (Part& part : parts) {
    whole.stopped_early |= !deadline.seconds && part.cost >= kPatience && !interruption_requested;
    merge(whole, std::move(part.found));
  }
  return whole;
}

}  // namespace

Campaign run_campaign(Session& session, Crew& crew, const SelectedKernel& kernel, const SearchOptions& options) {
  Request request{.kind = Request::Kind::Test,
                  .kernel = kernel.index,
                  .options = {session.options.nan_inf, {}},
                  .seed = options.seed};
  request.options.is_rationed = kernel.least_work < kWorkOfTier[2];
  if (options.engine == SearchOptions::Engine::LibFuzzer) {
    request.kind = Request::Kind::Fuzz;
    request.arguments = {working_corpus(session, kernel.kernel).string()};
    return run_fuzzers(session, crew, request, options.cases,
                       {options.cases ? options.seconds : options.seconds.value_or(kDefaultFuzzSeconds)});
  }
  const int64_t by_default =
      std::clamp(kDefaultWork / std::max<int64_t>(kernel.least_work, 1), kFewestDefaultCases, kDefaultCases);
  return run_batches(session, crew, request, options.cases.value_or(options.seconds ? INT64_MAX - kBatch : by_default),
                     {options.seconds});
}

}  // namespace warpcheck
