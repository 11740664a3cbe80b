#include "formats/report.hpp"

namespace warpcheck {

void Tally::add(const Outcome& outcome, bool is_ordinary) {
  if (outcome.verdict != Verdict::Pass && outcome.verdict != Verdict::Fail) {
    ++skipped;
    return;
  }
  const int64_t fails = outcome.verdict == Verdict::Fail ? 1 : 0;
  *this += {1,
            fails,
            0,
            outcome.elements,
            outcome.elements_judged,
            is_ordinary ? 1 : 0,
            is_ordinary ? fails : 0,
            outcome.checks_skipped,
            outcome.elements > 0 && outcome.elements_judged == 0 ? 1 : 0};
}

Tally& Tally::operator+=(const Tally& other) {
  for (const auto count :
       {&Tally::cases, &Tally::failed, &Tally::skipped, &Tally::elements, &Tally::elements_judged,
        &Tally::ordinary_cases, &Tally::ordinary_failed, &Tally::checks_skipped, &Tally::cases_not_judged}) {
    this->*count += other.*count;
  }
  return *this;
}

Status KernelReport::status() const {
  if (!findings.empty()) return Status::Fail;
  return tally.cases == 0 || !obstacles.empty() || judged_nothing() ? Status::Unchecked : Status::Pass;
}

int Report::exit_status() const {
  if (!errors.empty()) return 2;
  const auto any = [&](auto test) { return std::ranges::any_of(kernels, test); };
  if (any([](const KernelReport& kernel) { return kernel.status() == Status::Fail; })) return 1;
  const bool is_blocked = any([&](const KernelReport& kernel) {
    return kernel.status() == Status::Unchecked &&
           (every_kernel_must_run || kernel.tally.cases > 0 || !kernel.obstacles.empty());
  });
  return was_interrupted || is_blocked ||
                 !any([](const KernelReport& kernel) { return kernel.status() == Status::Pass; })
             ? 3
             : 0;
}

}  // namespace warpcheck
