#include <algorithm>
#include <array>
#include <bit>
#include <optional>
#include <utility>

#include "emulator/ptx/lexer.hpp"
#include "emulator/ptx/operand_parser.hpp"
#include "emulator/ptx/syntax.hpp"

namespace warpcheck::emulator::ptx {
namespace {

constexpr uint64_t kMaxVariableBytes = uint64_t{1} << 32;

std::optional<Space> space_named(std::string_view word) {
  if (word == ".reg") return Space::Register;
  if (word == ".global") return Space::Global;
  if (word == ".shared") return Space::Shared;
  if (word == ".local") return Space::Local;
  if (word == ".param") return Space::Param;
  if (word == ".const") return Space::Const;
  return std::nullopt;
}

uint64_t bytes_in(std::string_view type) {
  if (type == "pred" || type.ends_with("ref")) return 1;
  if (type.ends_with("128")) return 16;
  if (type.ends_with("64")) return 8;
  if (type.ends_with("32") || type.ends_with("16x2")) return 4;
  if (type.ends_with("16")) return 2;
  return type.ends_with('8') ? 1 : 0;
}

// nvcc reaches the toolkit's headers through its own "bin/..".
bool is_library_path(std::string_view path) {
  return path.find("/bin/../") != std::string_view::npos || path.starts_with("/usr/include/") ||
         path.starts_with("/usr/lib/") || path.starts_with("/usr/local/cuda");
}

class Parser {
 public:
  explicit Parser(std::string_view text) : lexer_(text) { read_file_table(text); }

  Module module() {
    lexer_.expect(".version");
    lexer_.next();
    while (!lexer_.at_end()) top_level();
    if (module_.target.empty()) lexer_.fail("a .target");
    return std::move(module_);
  }

 private:
  // The table comes last in the text, but each .loc needs it.
  void read_file_table(std::string_view text) {
    for (size_t at = text.find(".file"); at != std::string_view::npos; at = text.find(".file", at + 1)) {
      Lexer line(text.substr(at, text.find('\n', at) - at));
      if (!line.take(".file") || !line.at_number()) continue;
      const auto index = static_cast<uint32_t>(line.integer());
      if (line.peek().size() >= 2) module_.files[index] = line.peek().substr(1, line.peek().size() - 2);
    }
  }

  void top_level() {
    if (lexer_.take(".target")) {
      module_.target = lexer_.name();
      while (lexer_.take(",")) lexer_.name();
    } else if (lexer_.take(".address_size")) {
      lexer_.expect("64");
    } else if (lexer_.take(".file")) {
      lexer_.integer();
      lexer_.next();
      while (lexer_.take(",")) lexer_.integer();
    } else if (lexer_.take(".section")) {
      skip_past("}");
    } else if (lexer_.take(".pragma") || lexer_.take(".alias")) {
      skip_past(";");
    } else {
      definition();
    }
  }

  void skip_past(std::string_view token) {
    while (lexer_.next() != token) {
    }
  }

  void definition() {
    const bool is_extern = lexer_.take(".extern");
    while (lexer_.take(".visible") || lexer_.take(".weak") || lexer_.take(".common")) {
    }
    if (lexer_.peek() == ".entry" || lexer_.peek() == ".func") return function();
    for (Variable& variable : declaration()) {
      variable.is_extern = is_extern;
      module_.variables[variable.name] = variable;
    }
  }

  // The space, alignment and type that the names of one declaration share.
  Variable variable_kind() {
    const std::optional<Space> space = space_named(lexer_.peek());
    if (!space) lexer_.fail("a declaration");
    Variable variable;
    variable.space = *space;
    lexer_.next();
    uint64_t lanes = 1;
    bool pointee = false;  // after .ptr, an alignment is that of what is pointed at
    while (lexer_.at_directive()) {
      const std::string_view word = lexer_.next().substr(1);
      if (word == "align") {
        const uint64_t alignment = lexer_.integer();
        if (!std::has_single_bit(alignment) || alignment > kMaxVariableBytes)
          lexer_.fail("a sound alignment before this");
        if (!pointee) variable.alignment = alignment;
      } else if (word == "attribute") {
        skip_past(")");
      } else if (word == "v2" || word == "v4") {
        lanes = word[1] - '0';
      } else if (bytes_in(word) != 0) {
        variable.type = word;
      }
      pointee |= word == "ptr";
    }
    if (variable.type.empty()) lexer_.fail("a type");
    variable.element_bytes = bytes_in(variable.type);
    variable.bytes = variable.element_bytes * lanes;
    variable.alignment = std::max(variable.alignment, variable.bytes);
    return variable;
  }

  Variable named(Variable variable) {
    variable.name = lexer_.name();
    if (lexer_.take("<")) {
      variable.register_count = lexer_.integer();
      lexer_.expect(">");
    }
    while (lexer_.take("[")) {
      const uint64_t length = lexer_.at_number() ? lexer_.integer() : 0;
      if (length >= kMaxVariableBytes || variable.bytes * length >= kMaxVariableBytes)
        lexer_.fail("an array under 4 GiB");
      variable.bytes *= length;
      lexer_.expect("]");
    }
    if (lexer_.take("=")) variable.initializer = parse_initializer(lexer_);
    variable.bytes = std::max<uint64_t>(variable.bytes, variable.initializer.size() * variable.element_bytes);
    return variable;
  }

  std::vector<Variable> declaration() {
    const Variable kind = variable_kind();
    std::vector<Variable> variables;
    do {
      variables.push_back(named(kind));
    } while (lexer_.take(","));
    lexer_.expect(";");
    return variables;
  }

  std::vector<Variable> parameter_list() {
    std::vector<Variable> list;
    if (!lexer_.take("(")) return list;
    while (!lexer_.take(")")) {
      list.push_back(named(variable_kind()));
      if (lexer_.peek() != ")") lexer_.expect(",");
    }
    return list;
  }

  void function() {
    Function result;
    result.is_kernel = lexer_.next() == ".entry";
    result.results = parameter_list();
    result.name = lexer_.name();
    result.parameters = parameter_list();
    while (lexer_.at_directive()) tuning_directive(result);
    if (!lexer_.take(";")) body(result);
    Function& entry = module_.functions[result.name];
    if (!entry.is_defined) entry = std::move(result);
  }

  void tuning_directive(Function& result) {
    const std::string_view word = lexer_.next();
    if (word == ".pragma") return skip_past(";");
    std::vector<uint64_t> numbers;
    while (lexer_.at_number()) {
      numbers.push_back(lexer_.integer());
      lexer_.take(",");
    }
    numbers.resize(3, 1);
    if (word == ".maxntid") result.max_threads = numbers[0] * numbers[1] * numbers[2];
    if (word == ".reqntid") result.required_threads = numbers;
  }

  void body(Function& result) {
    lexer_.expect("{");
    result.is_defined = true;
    source_ = {};
    for (size_t depth = 1; depth > 0;) {
      if (lexer_.take(".loc")) {
        location();
      } else if (lexer_.take(".pragma")) {
        skip_past(";");
      } else if (!lexer_.take(";")) {
        Statement next = statement();
        depth += (next.kind == Statement::Kind::Open) - (next.kind == Statement::Kind::Close);
        if (depth > 0) result.body.push_back(std::move(next));
      }
    }
  }

  std::array<uint64_t, 3> position() { return {lexer_.integer(), lexer_.integer(), lexer_.integer()}; }

  // Keeps the innermost line of the user's own code: a library's line takes that of the place it was inlined at.
  void location() {
    const std::array<uint64_t, 3> here = position();
    const auto file = module_.files.find(static_cast<uint32_t>(here[0]));
    SourceLine line{static_cast<uint32_t>(here[0]), static_cast<uint32_t>(here[1]),
                    file == module_.files.end() || is_library_path(file->second)};
    while (lexer_.take(",")) {
      if (!lexer_.take("inlined_at")) {
        lexer_.expect("function_name");
        parse_operand(lexer_);
      } else if (const auto caller = resolved_.find(position()); line.in_library && caller != resolved_.end()) {
        line = caller->second;
      }
    }
    if (line.line != 0) source_ = line;  // line 0 marks code that belongs to no one line
    resolved_[here] = source_;
  }

  Statement statement() {
    Statement result;
    result.source = source_;
    if (lexer_.peek() == "{" || lexer_.peek() == "}") {
      result.kind = lexer_.next() == "{" ? Statement::Kind::Open : Statement::Kind::Close;
      return result;
    }
    if (lexer_.at_directive()) {
      result.kind = Statement::Kind::Declaration;
      result.variables = declaration();
      return result;
    }
    if (lexer_.take("@")) {
      result.guard_negated = lexer_.take("!");
      result.guard = lexer_.name();
    }
    result.text = lexer_.name();
    if (lexer_.take(":")) return labelled(std::move(result));
    while (lexer_.at_directive()) result.text += lexer_.next();
    result.operands = operands();
    return result;
  }

  Statement labelled(Statement label) {
    label.kind = Statement::Kind::Label;
    if (lexer_.take(".callprototype")) {
      label.kind = Statement::Kind::Prototype;
      parameter_list();
      lexer_.name();
      label.variables = parameter_list();
      skip_past(";");
    } else if (lexer_.take(".branchtargets") || lexer_.take(".calltargets")) {
      label.kind = Statement::Kind::Targets;
      label.operands = operands();
    }
    return label;
  }

  std::vector<Operand> operands() {
    std::vector<Operand> list;
    while (!lexer_.take(";")) {
      list.push_back(parse_operand(lexer_));
      if (lexer_.peek() != ";") lexer_.expect(",");
    }
    return list;
  }

  Lexer lexer_;
  Module module_;
  SourceLine source_;
  std::map<std::array<uint64_t, 3>, SourceLine> resolved_;
};

}  // namespace

Module parse(std::string_view text) { return Parser(text).module(); }

}  // namespace warpcheck::emulator::ptx
