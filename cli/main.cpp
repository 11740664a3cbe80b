#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/status_line.hpp"
#include "cli/terminal.hpp"

namespace warpcheck {
namespace {

int dispatch(Arguments arguments) {
  if (!arguments.is_quiet) {
    arguments.session.on_compiling = [source = arguments.session.build.source] {
      fmt::print(stderr, "Compiling {} ...\n", source.string());
    };
    arguments.session.on_progress = show_progress;
  }
  if (arguments.command == "init") return init_command(arguments);
  if (arguments.command == "export") return export_command(arguments);
  if (arguments.command == "report") return report_command(arguments);
  if (arguments.command.starts_with("corpus")) return corpus_command(arguments);
  if (arguments.command == "run") return run_command(arguments);
  if (arguments.command == "list") return list_command(arguments);
  if (arguments.command == "ops") return ops_command(arguments);
  if (arguments.command == "doctor") return doctor_command();
  return check_command(arguments);
}

}  // namespace
}  // namespace warpcheck

int main(int count, char** words) {
  using namespace warpcheck;
  try {
    std::variant<Arguments, int> parsed = parse_arguments(count, words);
    return parsed.index() == 0 ? dispatch(std::get<Arguments>(std::move(parsed))) : std::get<int>(parsed);
  } catch (const Unavailable& lack) {
    std::fprintf(stderr, "warpcheck: could not check: %s\n", lack.what());
    return 3;
  } catch (const std::exception& error) {
    print_error(error.what());
    return 2;
  }
}
