#include "runner/judge/values.hpp"

#include <fmt/core.h>

#include "reference/nan_bits.hpp"
#include "reference/registry.hpp"
#include "runner/binding/kernel_choices.hpp"
#include "runner/judge/match.hpp"
#include "runner/outcomes.hpp"

namespace warpcheck {
namespace {

// A bound takes eight times the room of a float, so no more of them than this are held at once.
constexpr int64_t kElementsInASlice = 1 << 21;

const Stated& stated_for(const RunOptions& options, size_t output) {
  static const Stated nothing;
  return output < options.stated.size() ? options.stated[output] : nothing;
}

std::vector<Accepted> accept_each(const std::vector<std::vector<int64_t>>& indices) {
  std::vector<Accepted> elements;
  for (const std::vector<int64_t>& tied : indices) elements.push_back({.exact = {tied.begin(), tied.end()}});
  return elements;
}

}  // namespace

std::vector<Expected> ValueJudge::expect(const Case& test_case, std::span<const Slot> results) const {
  if (callbacks_.has_reference()) return callbacks_.reference(test_case);
  if (kernel_.op == nullptr) return {};
  return evaluate(*kernel_.op, test_case, kernel_.contract.numerics, results, std::move(spare_));
}

void ValueJudge::judge(const Case& test_case, const RunOptions& options, const std::vector<Slot>& outputs,
                       Outcome& outcome, const std::vector<Slot>* others) const {
  const bool is_partial =
      std::ranges::any_of(outputs, [](const Slot& output) { return output && !output->unknown.empty(); });
  // These need all of the outputs at once.
  const bool has_only_check = kernel_.op == nullptr && !callbacks_.has_reference();
  if (is_partial && (has_only_check || kernel_.contract.numerics.any_tie || kernel_.leaves_order_open(test_case))) {
    for (const Slot& output : outputs) outcome.elements += output ? elements_to_count(*output) : 0;
    return;
  }
  if (!is_partial && others == nullptr && can_judge_in_slices(test_case, options))
    return judge_in_slices(test_case, options, outputs, outcome);
  const auto ask_oracle = [&] { return expect(test_case, outputs); };
  std::vector<Expected> oracle = expect_with_kernels_ties(kernel_, outputs, std::cref(ask_oracle));
  std::vector<Expected> matched;
  if (others != nullptr) matched = expected_from_other(kernel_, test_case, *others, oracle);
  const std::vector<Expected>& expected = others != nullptr ? matched : oracle;
  std::vector<Slot> in_oracle_order;
  if (kernel_.leaves_order_open(test_case)) {
    in_oracle_order = outputs;
    kernel_.arrange(test_case, in_oracle_order);
  }
  const std::vector<Slot>& arranged = in_oracle_order.empty() ? outputs : in_oracle_order;
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (!outputs[i]) continue;
    const Tensor& actual = *arranged[i];
    if (!expected.empty()) {
      judge_output(test_case, options, arranged, i, expected[i], outcome);
    } else if (stated_for(options, i).data) {
      judge_output(test_case, options, arranged, i, Expected(actual), outcome);
    } else {
      outcome.elements += actual.size();
      if (callbacks_.has_check()) outcome.elements_judged += actual.size();
    }
  }
  if (others != nullptr) say_who_gave_what(kernel_, arranged, matched, oracle, outcome);
  if (outcome.verdict == Verdict::Pass && !is_partial) judge_by_check(test_case, outputs, outcome);
  if (std::ranges::all_of(oracle, &Tensor::is_worth_keeping, &Expected::value)) spare_ = std::move(oracle);
}

bool ValueJudge::can_judge_in_slices(const Case& test_case, const RunOptions& options) const {
  const bool is_by_oracle = kernel_.op != nullptr && !callbacks_.has_reference() && !stated_for(options, 0).data;
  return is_by_oracle && kernel_.op->spares_unwanted && test_case.has_output(0) &&
         test_case.output(0).size() > 2 * kElementsInASlice;
}

// It stops at the first slice that is wrong.
void ValueJudge::judge_in_slices(const Case& test_case, const RunOptions& options, const std::vector<Slot>& outputs,
                                 Outcome& outcome) const {
  const int64_t slices = test_case.output(0).size() / kElementsInASlice;
  const int64_t elements_before = outcome.elements;
  const bool had_passed = outcome.verdict == Verdict::Pass;
  for (int64_t slice = 0; slice < slices && outcome.verdict == Verdict::Pass; ++slice) {
    std::vector<Slot> wanted = test_case.outputs;
    for (Slot& output : wanted) {
      if (!output) continue;
      const int64_t count = output->size();
      output->unknown.assign(count, true);
      std::fill(output->unknown.begin() + count * slice / slices,
                output->unknown.begin() + count * (slice + 1) / slices, false);
    }
    const std::vector<Expected> expected = expect(test_case, wanted);
    outcome.elements = elements_before;
    for (size_t i = 0; i < outputs.size(); ++i) {
      if (outputs[i]) judge_output(test_case, options, outputs, i, expected[i], outcome);
    }
    if (had_passed && outcome.verdict == Verdict::Fail && slice + 1 < slices)
      outcome.finding.message +=
          fmt::format(" That is in the first {}%, and the rest was not compared.", 100 * (slice + 1) / slices);
  }
  if (outcome.verdict == Verdict::Pass) judge_by_check(test_case, outputs, outcome);
}

void ValueJudge::judge_output(const Case& test_case, const RunOptions& options, const std::vector<Slot>& outputs,
                              size_t output, const Expected& expected, Outcome& outcome) const {
  const Tensor& actual = *outputs[output];
  const std::string& name = kernel_.outputs[output].name;
  const Numerics& numerics = kernel_.contract.numerics;
  const Stated& stated = stated_for(options, output);
  const bool had_passed = outcome.verdict == Verdict::Pass;
  const size_t earlier_mismatches = outcome.other_mismatches.size();
  compare(name, actual, expected, numerics, stated, outcome, integer_symptom_of(kernel_, test_case, outputs, output));
  for (size_t i = earlier_mismatches; i < outcome.other_mismatches.size(); ++i)
    outcome.other_mismatches[i].output = static_cast<int64_t>(output);
  if (had_passed && outcome.verdict == Verdict::Fail) {
    outcome.finding.output = static_cast<int64_t>(output);
    if (options.maps_errors) outcome.errors = map_errors(name, actual, expected, numerics, stated);
  }
  if (outcome.verdict == Verdict::Pass && kernel_.contract.keeps_nan_bits)
    judge_nan_bits(test_case, output, actual, expected.value, outcome);
}

void ValueJudge::judge_nan_bits(const Case& test_case, size_t output, const Tensor& actual, const Tensor& expected,
                                Outcome& outcome) const {
  KeptNans kept(kernel_, test_case, expected);
  const int64_t count = actual.size();
  for (int64_t at = 0; at < count; ++at) {
    if (!std::isnan(actual.value(at)) || !expected.is_known(at)) continue;
    const std::vector<uint64_t>& allowed = kept.at(at);
    if (allowed.empty() || std::ranges::binary_search(allowed, actual.bits(at))) continue;
    const std::string& name = kernel_.outputs[output].name;
    const std::string message =
        fmt::format("{} is the NaN {}; expected {}, since the contract says .keeps_nan_bits().",
                    format_element(name, actual.shape, at), format_bits(actual.dtype, actual.bits(at)),
                    format_bits(actual.dtype, allowed[0]));
    fail(outcome, finding_of(FindingKind::Mismatch, message, name + " NaN bits"));
    return;
  }
}

void ValueJudge::judge_by_check(const Case& test_case, const std::vector<Slot>& outputs, Outcome& outcome) const {
  const std::optional<std::string> why = callbacks_.check(test_case, outputs);
  if (!why) return;
  const std::string ending = why->empty() ? "." : ": " + *why;
  const std::string message = "The kernel's .check() rejects the outputs" + ending;
  fail(outcome, finding_of(FindingKind::Mismatch, message, check_symptom(*why)));
}

std::vector<std::vector<Accepted>> ValueJudge::accepted(const Case& test_case, const RunOptions& options,
                                                        const std::vector<Slot>* others) const {
  const Numerics& numerics = kernel_.contract.numerics;
  std::vector<std::vector<Accepted>> accepted(test_case.outputs.size());
  const bool can_list_ties = kernel_.op != nullptr && kernel_.op->tied_indices && !callbacks_.has_reference();
  if (numerics.any_tie && can_list_ties) return {accept_each(kernel_.op->tied_indices(test_case, numerics))};
  // What is right for one element then depends on what the kernel chose for others.
  if (numerics.any_tie || kernel_.leaves_order_open(test_case)) return accepted;
  std::vector<Expected> expected = expect(test_case);
  if (others != nullptr) expected = expected_from_other(kernel_, test_case, *others, expected);
  for (size_t i = 0; i < accepted.size(); ++i) {
    if (!test_case.has_output(i)) continue;
    const Stated& stated = stated_for(options, i);
    if (!expected.empty()) {
      accepted[i] = accepted_values(expected[i], numerics, stated);
      if (kernel_.contract.keeps_nan_bits) accept_only_kept_nans(test_case, expected[i].value, accepted[i]);
    } else if (stated.data) {
      accepted[i] = accepted_values(Expected(test_case.output(i)), numerics, stated);
    }
  }
  return accepted;
}

void ValueJudge::accept_only_kept_nans(const Case& test_case, const Tensor& expected,
                                       std::vector<Accepted>& elements) const {
  KeptNans kept(kernel_, test_case, expected);
  for (int64_t at = 0; at < std::ssize(elements); ++at) {
    Accepted& element = elements[at];
    if (!element.any_nan || kept.at(at).empty()) continue;
    element.any_nan = false;
    std::erase_if(element.exact, [&](uint64_t bits) { return std::isnan(value_of(expected.dtype, bits)); });
    std::ranges::copy(kept.at(at), std::back_inserter(element.exact));
  }
}

}  // namespace warpcheck
