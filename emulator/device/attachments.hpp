// State that an observer keeps with a device, a block, a warp or a region, whose own type knows nothing of it.
//
//   struct BankConflicts { uint64_t count = 0; };
//   ++warp.attached.get<BankConflicts>().count;
#pragma once

#include <memory>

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

  void clear() { first_.reset(); }

  template <class State>
  void keep_only() {
    while (first_ != nullptr && first_->key != &type_key<State>) first_ = std::move(first_->next);
    if (first_ != nullptr) first_->next.reset();
  }

 private:
  // Only its address is used.
  template <class State>
  static inline char type_key = 0;

  // A list, since most owners hold one value or none, and many of them last for only one case.
  struct Entry {
    explicit Entry(const char* type) : key(type) {}
    virtual ~Entry() = default;

    const char* key;
    std::unique_ptr<Entry> next;
  };

  template <class State>
  struct EntryOf final : Entry {
    EntryOf() : Entry(&type_key<State>) {}

    State state{};
  };

  template <class State>
  State* state_or_null() const {
    for (Entry* entry = first_.get(); entry != nullptr; entry = entry->next.get()) {
      if (entry->key == &type_key<State>) return &static_cast<EntryOf<State>*>(entry)->state;
    }
    return nullptr;
  }

  template <class State>
  [[gnu::noinline]] State& add() {
    auto entry = std::make_unique<EntryOf<State>>();
    State& state = entry->state;
    std::unique_ptr<Entry>* end = &first_;
    while (*end != nullptr) end = &(*end)->next;
    *end = std::move(entry);
    return state;
  }

  std::unique_ptr<Entry> first_;
};

}  // namespace warpcheck::emulator
