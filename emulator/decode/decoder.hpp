// Turns a function's statements into Instructions. An opcode's definition asks the decoder for the modifiers and
// operands that it understands, and emits one or more instructions. A modifier that nobody asked for makes the
// statement unsupported, so none is ever ignored by accident.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "emulator/decode/linker.hpp"
#include "emulator/decode/scopes.hpp"
#include "emulator/decode/type.hpp"

namespace warpcheck::emulator {

// A register, and a constant to add to it.
struct Address {
  Slot slot;
  int64_t offset;
};

class Decoder {
 public:
  Decoder(Linker& linker, FunctionCode& function);
  void decode_function();

  // Modifiers.
  std::string_view opcode() const { return std::string_view(statement_->text).substr(0, statement_->text.find('.')); }
  bool has(std::string_view modifier) const;
  bool take(std::string_view modifier);
  // The index of the first modifier left that is among the choices, or -1.
  int take_one_of(std::initializer_list<std::string_view> choices);
  // For hints, such as cache policies, that cannot change a result.
  void drop_prefixed(std::string_view prefix);
  size_t type_count() const { return types_.size(); }
  const Type& type(size_t index = 0) const;

  // Operands. A register wider than the type is narrowed on the way in, and extended on the way out.
  size_t operand_count() const { return statement_->operands.size(); }
  const ptx::Operand& operand(size_t index) const;
  Slot source(const ptx::Operand& operand, const Type& type);
  Slot source(size_t index, const Type& type) { return source(operand(index), type); }
  Slot target(const ptx::Operand& operand, const Type& type);
  Slot target(size_t index, const Type& type) { return target(operand(index), type); }
  // The elements of a {vector} or a d|p pair; a single operand is its own one element.
  std::vector<const ptx::Operand*> elements(size_t index) const;
  std::vector<Slot> sources(size_t index, const Type& type);
  std::vector<Slot> targets(size_t index, const Type& type);
  Address address(size_t index, Space space);
  uint64_t immediate(size_t index) const;
  Slot temporary(const Type& type) { return linker_.new_register({type.bank(), false, true}); }
  Slot constant(const Type& type, uint64_t bits) { return linker_.constant(type.bank(), bits); }
  Slot carry_flag();
  Symbol symbol(const std::string& name, Symbol::Kind kind);
  std::optional<Symbol> find(const std::string& name) { return scopes_.find(name); }

  // The instruction takes the statement's guard. The reference is valid until the next call on the decoder.
  Instruction& emit(Handler run, const std::vector<Slot>& outputs, const std::vector<Slot>& inputs);
  Instruction& emit_flow(Flow flow, const std::vector<Slot>& inputs = {});
  void emit_unsupported(const std::string& why);
  // Keeps a message for Instruction::detail.
  uint32_t message(std::string text);
  uint32_t new_label() { return scopes_.new_label(); }
  void place_label(uint32_t label) { function_.labels[label] = static_cast<uint32_t>(function_.code.size()); }
  // Branches around the rest of the statement, in place of guarding each of its instructions.
  void guard_by_branch();

  Linker& linker() { return linker_; }
  FunctionCode& function() { return function_; }
  [[noreturn]] static void unsupported(const std::string& why = {}) { throw Unsupported(why); }

 private:
  struct Extension {
    Slot to, from;
    bool is_signed;
  };

  void decode_statement();
  void decode_instruction();
  Slot fit(Slot slot, const Type& type);
  uint64_t address_of(const Symbol& symbol, bool generic);

  Linker& linker_;
  FunctionCode& function_;
  Scopes scopes_;
  Slot carry_flag_ = 0;

  const ptx::Statement* statement_ = nullptr;
  std::vector<std::string_view> modifiers_;
  std::vector<Type> types_;
  Slot guard_ = 0;
  Mask guard_flip_ = 0;
  std::vector<Extension> extensions_;
  std::optional<uint32_t> skip_label_;
};

}  // namespace warpcheck::emulator
