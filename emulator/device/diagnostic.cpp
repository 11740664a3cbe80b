#include "emulator/device/diagnostic.hpp"

#include <cxxabi.h>
#include <fmt/core.h>

#include <charconv>
#include <cstdlib>
#include <map>
#include <set>
#include <tuple>
#include <utility>

namespace warpcheck::emulator {
namespace {

std::string describe_index(uint64_t index, const Dim3& extent) {
  const Dim3 at = coordinates(index, extent);
  if (extent.z > 1) return fmt::format("({}, {}, {})", at.x, at.y, at.z);
  return extent.y > 1 ? fmt::format("({}, {})", at.x, at.y) : std::to_string(at.x);
}

// The kind, symptom, kernel and both places.
using FaultIdentity = std::tuple<FaultKind, std::string, std::string, std::string, int64_t, std::string, int64_t>;

FaultIdentity identity_of(const Fault& fault) {
  return {fault.kind, fault.symptom, fault.kernel, fault.file, fault.line, fault.other_file, fault.other_line};
}

// Attached to the device.
struct HeardFaults {
  std::map<FaultIdentity, bool> is_suppressed;
  std::set<FaultIdentity> gone_on_from;
};

}  // namespace

Fault fault_at(const Program& program, const ptx::SourceLine& source, FaultKind kind, std::string message) {
  const auto file = program.module->files.find(source.file);
  Fault fault{.kind = kind, .message = std::move(message), .kernel = program.name};
  if (file == program.module->files.end() || source.line == 0) return fault;
  fault.file = file->second;
  fault.line = source.line;
  return fault;
}

void set_other_place(Fault& fault, const Program& program, const ptx::SourceLine& source) {
  const Fault place = fault_at(program, source, {}, {});
  fault.other_file = place.file;
  fault.other_line = place.line;
}

std::string describe_line(const Program& program, const ptx::SourceLine& source) {
  const Fault place = fault_at(program, source, {}, {});
  if (place.file.empty()) return "an unknown line";
  return fmt::format("{}:{}", place.file.substr(place.file.rfind('/') + 1), place.line);
}

std::string describe_thread(const ThreadId& id, const Dim3& grid, const Dim3& block) {
  return fmt::format("block {}, thread {}", describe_index(id.block, grid), describe_index(id.thread, block));
}

std::string describe_thread(const Warp& warp, int lane) {
  return describe_thread({warp.block->index, warp.thread(lane)}, warp.launch->grid, warp.launch->block);
}

const Instruction& user_instruction(const Warp& warp, const Instruction& instruction, int lane) {
  const Program& program = warp.launch->program;
  const Instruction* at = &instruction;
  while (at->source.in_library) {
    const Slot return_slot = program.return_slots[at->function];
    if (return_slot == 0) return instruction;
    const uint32_t after_call = program.return_sites[warp.bits(return_slot, lane)];
    at = &program.code[after_call - 1];
  }
  return *at;
}

Fault fault_of_lane(const Warp& warp, const Instruction& instruction, int lane, FaultKind kind, const std::string& what,
                    const std::string& symptom) {
  const Launch& launch = *warp.launch;
  const ptx::SourceLine& source = user_instruction(warp, instruction, lane).source;
  const std::string thread = describe_thread(warp, lane);
  Fault fault = fault_at(
      launch.program, source, kind,
      fmt::format("{}\nIn {}, {}, at {}.", what, launch.program.name, thread, describe_line(launch.program, source)));
  fault.symptom = symptom;
  return fault;
}

void stop(const Warp& warp, const Instruction& instruction, int lane, FaultKind kind, const std::string& what,
          const std::string& symptom) {
  throw Stopped{fault_of_lane(warp, instruction, lane, kind, what, symptom)};
}

bool is_suppressed(Device& device, const Fault& fault) {
  if (!device.settings.is_suppressed) return false;
  const auto [answer, is_new] = device.attached.get<HeardFaults>().is_suppressed.emplace(identity_of(fault), false);
  if (is_new) answer->second = device.settings.is_suppressed(fault);
  return answer->second;
}

bool goes_on_from(Device& device, const Fault& fault) {
  if (is_suppressed(device, fault)) return true;
  if (!device.settings.keep_going) return false;
  const bool is_new = device.attached.get<HeardFaults>().gone_on_from.insert(identity_of(fault)).second;
  if (is_new) device.settings.keep_going(fault);
  return true;
}

void raise_fault(Device& device, Fault fault) {
  if (!goes_on_from(device, fault)) throw Stopped{std::move(fault)};
}

void forget_faults(Device& device) {
  HeardFaults& heard = device.attached.get<HeardFaults>();
  if (!heard.is_suppressed.empty() || !heard.gone_on_from.empty()) heard = {};
}

void stop_over_ration() { throw Stopped{{FaultKind::OverRation, "it took more than its ration of work"}}; }

std::string demangle(const std::string& symbol) {
  if (!symbol.starts_with("_Z")) return symbol;
  const std::unique_ptr<char, decltype(&std::free)> text(abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr),
                                                         &std::free);
  return text ? text.get() : symbol;
}

// Itanium C++ ABI 5.1.5: each name follows its length. An "L" before that marks a static function.
std::string qualified_name(std::string_view symbol) {
  if (!symbol.starts_with("_Z")) return {};
  const bool is_nested = symbol.starts_with("_ZN");
  std::string_view rest = symbol.substr(is_nested ? 3 : 2);
  std::string name;
  do {
    if (rest.starts_with('L')) rest.remove_prefix(1);
    size_t length = 0;
    const auto [start, error] = std::from_chars(rest.data(), rest.data() + rest.size(), length);
    rest.remove_prefix(start - rest.data());
    if (error != std::errc{} || length > rest.size()) break;
    const std::string_view part = rest.substr(0, length);
    if (!name.empty()) name += "::";
    name += part.starts_with("_GLOBAL__N") ? "(anonymous namespace)" : part;
    rest.remove_prefix(length);
  } while (is_nested);
  return name;
}

// The return type may be an enable_if or a decltype. Its operators leave brackets unpaired, so it is not parsed.
std::string kernel_signature(const std::string& symbol) {
  constexpr std::string_view kPlainReturnType = "void ";
  std::string signature = demangle(symbol);
  if (signature.starts_with(kPlainReturnType)) return signature.substr(kPlainReturnType.size());
  const size_t space = signature.find(" " + qualified_name(symbol) + "<");
  return space == std::string::npos ? signature : signature.substr(space + 1);
}

}  // namespace warpcheck::emulator
