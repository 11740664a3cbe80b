// The worker program: loads a CUDA runtime and the user's library, and does as the supervisor asks.
#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <map>
#include <thread>

#include "core/error.hpp"
#include "core/wire.hpp"
#include "fuzz/driver.hpp"
#include "props/property.hpp"

namespace warpcheck {
namespace {

class Server {
 public:
  Server(const Request& load, Board& board) : board_(board), cuda_(load.device) {
    if (load.library.empty()) return;  // only the device is asked about
    board.progress.enter(Phase::Callback);
    bindings_ = Library(load.library, cuda_).bindings();
    board.progress.enter(Phase::Own);
  }

  Reply describe() const {
    Reply reply{.text = cuda_.device_name()};
    for (const LoadedBinding& binding : bindings_) reply.bindings.push_back(binding.text);
    return reply;
  }

  void serve(Request& request) {
    Harness& harness =
        harnesses_.try_emplace(request.kernel, cuda_, bindings_.at(request.kernel), board_.progress).first->second;
    Checker checker(harness, cuda_, board_, request);
    const auto finish = [&](Reply reply) {
      if (cuda_.control != nullptr) reply.architecture = cuda_.control->architecture();
      reply.is_spent |= checker.is_spent();
      send_reply(reply);
    };
    if (request.kind == Request::Kind::Fuzz) run_fuzzer(checker, request, finish);
    finish(request.kind == Request::Kind::Test ? check_property(checker, request)
                                               : checker.run(request.test_case, request.prepares));
  }

 private:
  Board& board_;
  Cuda cuda_;
  std::vector<LoadedBinding> bindings_;
  std::map<size_t, Harness> harnesses_;
};

// The program's first fault ends it. Checks are on before it loads, since its static constructors may use CUDA.
[[noreturn]] void run_program(Request& request) {
  const Cuda cuda(Device::Emulator);
  emulator::Settings settings;
  settings.checks = true;
  settings.schedule = request.seed;
  settings.on_fault = [](const emulator::Fault& fault) {
    std::fflush(nullptr);
    send_reply({.outcome = outcome_of(fault)});
    _exit(EXIT_FAILURE);
  };
  cuda.control->begin(settings);
  const auto program = reinterpret_cast<int (*)(int, char**, char**)>(Library(request.library, cuda).symbol("main"));
  if (program == nullptr)
    throw Error(request.arguments.at(0) +
                " has no main(). For a file of WARPCHECK_KERNEL bindings, use `warpcheck test`");
  std::vector<char*> arguments;
  for (std::string& argument : request.arguments) arguments.push_back(argument.data());
  arguments.push_back(nullptr);
  std::exit(program(static_cast<int>(request.arguments.size()), arguments.data(), environ));
}

void serve_requests() {
  Board& board = map_board(kBoardDescriptor);
  std::optional<Server> server;
  while (const std::optional<std::string> message = receive_message(kChannelDescriptor)) {
    auto request = unpack<Request>(*message);
    if (request.kind == Request::Kind::Program) run_program(request);
    if (request.kind == Request::Kind::Load) {
      std::signal(SIGINT, SIG_IGN);  // a terminal sends it to the whole group, and the supervisor deals with it
      std::setvbuf(stdout, nullptr, _IOLBF, 0);
      send_reply(server.emplace(request, board).describe());
    } else {
      server.value().serve(request);
    }
  }
}

// However the supervisor ends, and whatever the user's code is doing, the worker goes with it.
void die_with_supervisor() {
  std::thread([] {
    for (pollfd channel{kChannelDescriptor, POLLRDHUP, 0}; poll(&channel, 1, -1) <= 0;) {
    }
    _exit(EXIT_FAILURE);
  }).detach();
}

}  // namespace
}  // namespace warpcheck

int main() {
  using namespace warpcheck;
  if (fcntl(kChannelDescriptor, F_SETFD, FD_CLOEXEC) != 0 || fcntl(kBoardDescriptor, F_SETFD, FD_CLOEXEC) != 0) {
    std::fputs("warpcheck-worker is started by warpcheck, not by hand.\n", stderr);
    return 2;
  }
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  try {
    die_with_supervisor();
    serve_requests();
  } catch (const Unavailable& lack) {
    send_reply({.kind = Reply::Kind::Unavailable, .text = lack.what()});
  } catch (const std::exception& error) {
    send_reply({.kind = Reply::Kind::Error, .text = error.what()});
  }
  _exit(EXIT_FAILURE);
}
