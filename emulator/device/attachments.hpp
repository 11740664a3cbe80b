// State that an observer keeps with a device, a block, a warp or a region, whose own type knows nothing of it.
//
//   struct BankConflicts { uint64_t count = 0; };
//   ++warp.attached.get<BankConflicts>().count;
#pragma once

#include <algorithm>
#include <atomic>
#include <memory>
#include <vector>

namespace warpcheck::emulator {

// Holds at most one value of each type. A reference to it stays valid until clear().
class Attachments {
 public:
  Attachments() = default;
  Attachments(Attachments&&) = default;
  Attachments& operator=(Attachments&&) = default;

  // Null if there is none.
  template <class State>
  const State* find() const {
    return state_or_null<State>();
  }

  // Makes one on first use.
  template <class State>
  State& get() {
    State* const known = state_or_null<State>();
    return known != nullptr ? *known : add<State>();
  }

  void clear() { entries_.clear(); }

  template <class State>
  void keep_only() {
    const size_t kept = slot_of<State>();
    if (entries_.size() > kept) entries_.resize(kept + 1);
    for (size_t slot = 0; slot < std::min(kept, entries_.size()); ++slot) entries_[slot].reset();
  }

 private:
  struct Entry {
    virtual ~Entry() = default;
  };

  template <class State>
  struct EntryOf final : Entry {
    State state{};
  };

  // Types are numbered as they are first used.
  template <class State>
  static size_t slot_of() {
    static const size_t slot = type_count_++;
    return slot;
  }

  template <class State>
  State* state_or_null() const {
    const size_t slot = slot_of<State>();
    if (slot >= entries_.size() || entries_[slot] == nullptr) return nullptr;
    return &static_cast<EntryOf<State>&>(*entries_[slot]).state;
  }

  template <class State>
  [[gnu::noinline]] State& add() {
    auto entry = std::make_unique<EntryOf<State>>();
    State& state = entry->state;
    const size_t slot = slot_of<State>();
    if (slot >= entries_.size()) entries_.resize(slot + 1);
    entries_[slot] = std::move(entry);
    return state;
  }

  static inline std::atomic<size_t> type_count_ = 0;
  std::vector<std::unique_ptr<Entry>> entries_;  // by slot
};

}  // namespace warpcheck::emulator
