// Device code that a host library has registered or loaded. A module is parsed, and a kernel decoded, on first use.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "emulator/api/device_code.hpp"
#include "emulator/execution/scheduler.hpp"
#include "emulator/ptx/syntax.hpp"

namespace warpcheck::emulator {

class LoadedModule {
 public:
  LoadedModule(Heap& heap, DeviceCode code) : heap_(heap), code_(std::move(code)) {}
  LoadedModule(Heap& heap, ptx::Module parsed) : heap_(heap), parsed_(std::move(parsed)) {}

  bool is_parsed() const { return parsed_.has_value(); }
  // Such as 12090, as far as the version of its PTX tells. Nothing if it has no PTX that can be read.
  std::optional<int> toolkit_version() const;

  // These throw Unsupported or ptx::SyntaxError.
  const ptx::Module& syntax();
  // Its PTX, as an image that cuModuleLoadData takes.
  std::string text() const { return join_texts(texts_of(code_)); }
  // A global or constant variable, which is allocated and initialised when it is first asked for.
  Region& variable(const std::string& name, MemoryKind kind = MemoryKind::Device);
  std::unique_ptr<Program> link(const std::string& kernel_name);
  // Gives its variables their first values again.
  void reset_variables();

  // An unloaded module is kept, since findings point into its programs.
  int load_count = 1;

 private:
  uint64_t address_of(const std::string& name);
  uint64_t initial_bits(const ptx::Operand& value, const ptx::Variable& declared);
  void initialize(Region& region, const ptx::Variable& declared);

  Heap& heap_;
  DeviceCode code_;
  std::optional<ptx::Module> parsed_;
  std::map<std::string, Region*> variables_;
};

// What cudaFuncSetAttribute has set.
struct KernelAttributes {
  std::optional<uint64_t> dynamic_shared_limit = {};
  std::optional<int> preferred_carveout = {};  // the percentage of shared memory that it would keep from the cache
  Dim3 required_cluster = {0, 0, 0};
  bool allows_large_clusters = false;
};

// A kernel, with what is kept from one of its launches to the next.
struct LoadedKernel {
  LoadedModule* module = nullptr;
  std::string name;
  std::unique_ptr<Program> linked = {};
  BlockPool pool = {};
  // Each launch uses these again: see Launch.
  Region parameters = {};
  Region nowhere = {};
  FlowCounts counts = {};
  KernelAttributes attributes = {};

  const Program& program() {
    if (!linked) linked = module->link(name);
    return *linked;
  }
};

}  // namespace warpcheck::emulator
