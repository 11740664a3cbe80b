#include "emulator/instructions/lanewise.hpp"

namespace warpcheck::emulator {
namespace {

void run_with_rounding(Warp& warp, const Instruction& instruction, Mask lanes) {
  const unsigned before = _mm_getcsr();
  _mm_setcsr((before & ~_MM_ROUND_MASK) | instruction.detail);
  instruction.inner(warp, instruction, lanes);
  _mm_setcsr(before);
}

std::vector<Slot> own_sources(Decoder& d, const Operation& operation) {
  std::vector<Slot> slots;
  for (const Type* type : operation.arguments) {
    if (type != nullptr) slots.push_back(d.source(slots.size() + 1, *type));
  }
  if (d.operand_count() != slots.size() + 1) Decoder::unsupported("its number of operands");
  return slots;
}

}  // namespace

Instruction& emit(Decoder& d, const Operation& operation, Slot target, const std::vector<Slot>& sources) {
  // A handler trusts its slots' widths, so malformed PTX must not get past here.
  for (size_t i = 0; i < operation.arguments.size() && operation.arguments[i] != nullptr; ++i) {
    if (i >= sources.size() || d.linker().bank_of(sources[i]) != operation.arguments[i]->bank())
      Decoder::unsupported("its operands");
  }
  if (d.linker().bank_of(target) != operation.result->bank()) Decoder::unsupported("its destination");
  Instruction& instruction = d.emit(operation.run, {target}, sources);
  instruction.result_format = operation.result->format;
  instruction.input_format = operation.arguments[0]->format;
  return instruction;
}

Instruction& emit(Decoder& d, const Operation& operation) {
  const std::vector<Slot> sources = own_sources(d, operation);
  return emit(d, operation, d.target(0, *operation.result), sources);
}

Slot compute(Decoder& d, const Operation& operation, const std::vector<Slot>& sources) {
  const Slot result = d.temporary(*operation.result);
  emit(d, operation, result, sources);
  return result;
}

Rounding take_rounding(Decoder& d) {
  return static_cast<Rounding>(std::max(d.take_one_of({"rn", "rz", "rm", "rp"}), 0));
}

void set_rounding(Instruction& instruction, Rounding rounding) {
  if (rounding == Rounding::Nearest) return;
  instruction.inner = std::exchange(instruction.run, run_with_rounding);
  instruction.detail = rounding == Rounding::Zero   ? _MM_ROUND_TOWARD_ZERO
                       : rounding == Rounding::Down ? _MM_ROUND_DOWN
                                                    : _MM_ROUND_UP;
}

Slot flushed(Decoder& d, Slot value) {
  return compute(d, lanewise([](float a) { return flush(a); }), {value});
}

void emit_float(Decoder& d, const Operation& operation, const std::vector<Slot>& sources) {
  const bool flushes = d.take("ftz");
  std::vector<Slot> inputs = sources.empty() ? own_sources(d, operation) : sources;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (flushes && *operation.arguments[i] == kF32) inputs[i] = flushed(d, inputs[i]);
  }
  std::vector<Operation> finishing;
  const bool is_single = *operation.result == kF32;
  if (flushes && is_single) finishing.push_back(lanewise([](float a) { return flush(a); }));
  if (d.take("sat") && operation.result->is_float()) {
    finishing.push_back(is_single ? lanewise([](float a) { return saturate(a); })
                                  : lanewise([](double a) { return saturate(a); }));
  }
  const Slot target = d.target(0, *operation.result);
  const Rounding rounding = take_rounding(d);
  set_rounding(emit(d, operation, target, inputs), rounding);
  for (const Operation& step : finishing) emit(d, step, target, {target});
}

}  // namespace warpcheck::emulator
