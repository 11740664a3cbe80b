#include "emulator/decode/scopes.hpp"

#include <charconv>

namespace warpcheck::emulator {

using Kind = ptx::Statement::Kind;

Scopes::Scopes(Linker& linker, FunctionCode& function) : linker_(linker), function_(function) {
  open(0);
  const ptx::Function& source = *function.source;
  for (const ptx::Variable& result : source.results) declare(result);
  for (uint32_t i = 0; i < source.parameters.size(); ++i) {
    const ptx::Variable& parameter = source.parameters[i];
    if (source.is_kernel) {
      scopes_.back().names[parameter.name] = {Symbol::Kind::Memory, 0, &parameter, i, true};
    } else {
      declare(parameter);
    }
  }
}

uint32_t Scopes::new_label() {
  function_.labels.push_back(0);
  return static_cast<uint32_t>(function_.labels.size() - 1);
}

void Scopes::open(size_t first) {
  Scope& scope = scopes_.emplace_back();
  const std::vector<ptx::Statement>& body = function_.source->body;
  int64_t depth = 0;
  for (size_t i = first; i < body.size() && depth >= 0; ++i) {
    const ptx::Statement& statement = body[i];
    depth += (statement.kind == Kind::Open) - (statement.kind == Kind::Close);
    if (depth != 0) continue;
    if (statement.kind == Kind::Label) scope.names[statement.text] = {Symbol::Kind::Label, new_label()};
    if (statement.kind == Kind::Prototype || statement.kind == Kind::Targets) {
      scope.names[statement.text] = {.kind = Symbol::Kind::Statement, .statement = &statement};
    }
  }
}

Symbol Scopes::new_register(const ptx::Variable& variable) {
  const Bank bank = variable.type == "pred" ? Bank::Predicate : variable.bytes == 8 ? Bank::Wide : Bank::Narrow;
  return {Symbol::Kind::Register, linker_.new_register({bank, false, false}), &variable};
}

void Scopes::declare(const ptx::Variable& variable) {
  Scope& scope = scopes_.back();
  if (variable.space == Space::Register) {
    // Vector and 128-bit registers stay unknown, so an instruction that uses one is reported as unsupported.
    if (variable.bytes != variable.element_bytes || variable.bytes > 8) return;
    if (variable.register_count != 0) {
      scope.register_ranges[variable.name] = &variable;
    } else {
      scope.names[variable.name] = new_register(variable);
    }
    return;
  }
  Symbol symbol{Symbol::Kind::Memory, 0, &variable};
  if (variable.space == Space::Local || variable.space == Space::Param) {
    std::vector<MemoryVariable>& locals = linker_.program().locals;
    symbol.index = static_cast<uint32_t>(locals.size());
    locals.push_back({"", 0, variable.bytes});
    function_.locals.push_back(symbol.index);
  }
  scope.names[variable.name] = symbol;
}

std::optional<Symbol> Scopes::find(const std::string& name) {
  const size_t digits = name.find_last_not_of("0123456789") + 1;
  uint64_t number = UINT64_MAX;
  std::from_chars(name.data() + digits, name.data() + name.size(), number);
  for (auto scope = scopes_.rbegin(); scope != scopes_.rend(); ++scope) {
    if (const auto known = scope->names.find(name); known != scope->names.end()) return known->second;
    const auto range = scope->register_ranges.find(std::string_view(name).substr(0, digits));
    if (range != scope->register_ranges.end() && number < range->second->register_count) {
      return scope->names[name] = new_register(*range->second);
    }
  }
  const auto& variables = linker_.program().module->variables;
  const auto variable = variables.find(name);
  if (variable == variables.end() || variable->second.space == Space::Register) return std::nullopt;
  if (variable->second.space == Space::Local || variable->second.space == Space::Param) return std::nullopt;
  return Symbol{Symbol::Kind::Memory, 0, &variable->second};
}

}  // namespace warpcheck::emulator
