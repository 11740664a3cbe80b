#include "emulator/checks/coverage.hpp"

#include <algorithm>
#include <map>

namespace warpcheck::emulator {
namespace {

using LineCounts = std::map<std::pair<uint32_t, uint32_t>, uint64_t>;  // by file and line

bool is_users(const ptx::Module& module, const ptx::SourceLine& source) {
  return !source.in_library && source.line != 0 && module.files.contains(source.file);
}

void add_points(const ptx::Module& module, const LineCounts& lines, std::vector<CoveragePoint>& points) {
  for (const auto& [place, count] : lines) points.push_back({module.files.at(place.first), place.second, 0, count});
}

}  // namespace

void add_coverage(const Program& program, const FlowCounts& counts, std::vector<CoveragePoint>& points) {
  std::vector<uint64_t> arrivals(program.code.size() + 1);
  arrivals[program.entry] = counts.threads;
  for (size_t pc = 0; pc < program.code.size(); ++pc) {
    if (program.code[pc].flow == Flow::Branch) arrivals[program.code[pc].detail] += counts.ways[pc].taken;
  }
  LineCounts lines;
  for (size_t pc = 0; pc < program.code.size(); ++pc) {
    const Instruction& instruction = program.code[pc];
    const bool leaves = instruction.flow != Flow::Next && instruction.flow != Flow::Collective &&
                        instruction.flow != Flow::Barrier && !instruction.calls;
    arrivals[pc + 1] += leaves ? counts.ways[pc].passed : arrivals[pc];
    if (!is_users(*program.module, instruction.source)) continue;
    uint64_t& count = lines[{instruction.source.file, instruction.source.line}];
    count = std::max(count, arrivals[pc]);
    if (!leaves || instruction.guard == 0) continue;
    const uint64_t branch = uint64_t{program.feedback_base} << 32 | 2 * (pc + 1);
    const std::string& file = program.module->files.at(instruction.source.file);
    points.push_back({file, instruction.source.line, branch, counts.ways[pc].taken});
    points.push_back({file, instruction.source.line, branch + 1, counts.ways[pc].passed});
  }
  add_points(*program.module, lines, points);
}

void add_lines(const ptx::Module& module, std::vector<CoveragePoint>& points) {
  LineCounts lines;
  for (const auto& [name, function] : module.functions) {
    for (const ptx::Statement& statement : function.body) {
      if (statement.kind == ptx::Statement::Kind::Instruction && is_users(module, statement.source))
        lines[{statement.source.file, statement.source.line}] = 0;
    }
  }
  add_points(module, lines, points);
}

}  // namespace warpcheck::emulator
