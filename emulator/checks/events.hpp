// The Observer interface: all that the emulator tells its checks.
//
// An observer is a struct with a static `on` for each event that it wants, and a line in observers.hpp:
//
//   struct ZeroStoreCheck {
//     static void on(const Writing& event);
//   };
//
// It reports a fault with raise_fault(), or with stop() if the kernel cannot go on. It keeps its state in the
// `attached` member of a device, block, warp or region, and never changes a defined value. Events come whatever the
// Settings say, so each observer tests its own setting. A name in "-ing" is sent before the fact, and one in "-ed"
// after it.
#pragma once

#include <array>
#include <span>

#include "emulator/device/async_operation.hpp"
#include "emulator/device/matrix.hpp"
#include "emulator/device/state.hpp"

namespace warpcheck::emulator {

// ---- Starts ----

// Control::begin() has set new Settings.
struct CaseStarted {
  Device& device;
};

struct LaunchStarted {
  Launch& launch;
};

// Comes before those of its warps.
struct BlockStarted {
  Launch& launch;
  Block& block;
};

struct WarpStarted {
  Warp& warp;
};

// Its last thread has exited.
struct BlockEnded {
  Launch& launch;
  Block& block;
};

// ---- Instructions ----

// Only while the warp is observed.
struct Executing {
  Warp& warp;
  const Instruction& instruction;
  Mask active;  // the lanes that have reached it
  Mask lanes;   // those of them that its guard lets through; maybe none
};

// Only while the warp is observed, and only for Flow::Next.
struct Executed {
  Warp& warp;
  const Instruction& instruction;
  Mask lanes;
};

// For every other Flow, whether or not the warp is observed.
struct Branching {
  Warp& warp;
  const Instruction& instruction;
  Mask active;
  Mask taken;
};

// ---- Memory ----

// The register's values are about to be used as addresses.
struct Addressing {
  Warp& warp;
  const Instruction& instruction;
  Slot slot;
  Mask lanes;
  const Region* region;  // that the first of them is in or near; maybe null
  Intent intent;
};

// A lane's address is outside its extent, misaligned, or read-only. If no observer ends the launch, the access is made
// all the same where its bytes exist, and otherwise goes nowhere.
struct AccessRefused {
  Warp& warp;
  const Instruction& instruction;
  const AddressOperand& operand;
  const Extent& extent;
  Intent intent;
  int lane;
  uint64_t address;
};

// A load or an asynchronous copy.
struct Reading {
  Warp& warp;
  const Instruction& instruction;
  const Access& access;
};

// Comes after the first load of a series. Unless an observer sets `is_followed`, the others take a quick way, and send
// only SeriesContinued.
struct SeriesStarted {
  Warp& warp;
  LoadSeries& series;
  bool& is_followed;
};

// A load has read the words that lie `shift` bytes past those of its series' first.
struct SeriesContinued {
  Warp& warp;
  const Instruction& instruction;
  const LoadSeries& series;
  uint32_t shift;
};

// A store, an atomic or an asynchronous copy.
struct Writing {
  Warp& warp;
  const Instruction& instruction;
  const Access& access;
  const uint8_t* values;  // what each lane stores, lane after lane; null for an atomic
};

// Comes before the Reading of a strong load. An observer may give some lanes another value that the model allows.
struct ChoosingValues {
  static constexpr size_t kMaxBytesPerLane = 16;

  struct Choice {
    Mask lanes = 0;
    uint8_t bytes[kLanes][kMaxBytesPerLane];
  };

  Warp& warp;
  const Instruction& instruction;
  const Access& access;
  Choice& choice;
};

// ---- Where values go, when it is not from a lane's inputs to its outputs ----

// Comes before a matrix instruction. Unless an observer sets `is_followed`, it takes a quick way and sends no more.
struct MixingLanes {
  Warp& warp;
  const Instruction& instruction;
  bool& is_followed;
};

// Element i of the access goes to output i.
struct Loading {
  Warp& warp;
  const Instruction& instruction;
  const Access& access;
};

// Input 1 + i went to element i of the access.
struct Stored {
  Warp& warp;
  const Instruction& instruction;
  const Access& access;
};

// An atomic combines its last input with memory. What memory held goes to its output, if it has one.
struct Updating {
  Warp& warp;
  const Instruction& instruction;
  const Access& access;
  bool overwrites;  // the new value owes nothing to the old one
};

// One lane's step of that atomic.
struct LaneUpdated {
  Warp& warp;
  const Instruction& instruction;
  const Access& access;
  int lane;
  uint64_t before;
  uint64_t after;
};

struct AsyncCopyFetched {
  Warp& warp;
  PendingCopy& copy;
  const Access& source;
};

struct AsyncCopyLanded {
  const PendingCopy& copy;
  const Access& target;
};

// An argument or a result moved between two offsets in Warp::frames.
struct ArgumentPassed {
  Warp& warp;
  uint64_t to;
  uint64_t from;
  uint64_t bytes;
};

// A function has started, and may read this register before it writes it.
struct RegisterUnset {
  Warp& warp;
  const Instruction& first_use;
  Slot slot;
  Mask lanes;
};

struct RegisterCopied {
  Warp& warp;
  Slot to;
  Slot from;
  Mask lanes;
};

// Each lane's output 0 comes from input 0 of another lane, which its input 1 chose.
struct Shuffling {
  Warp& warp;
  const Instruction& instruction;
  Mask lanes;
  const int32_t* sources;  // for each lane
  Mask unserved;           // the lanes whose source takes no part
};

// A vote, a match or a reduction made the outputs of these lanes from input 0 of them all.
struct LanesCombined {
  Warp& warp;
  const Instruction& instruction;
  Mask lanes;
  bool mixes;  // if not, a result keeps each lane's part in a bit of its own
};

// A barrier gave these lanes the tally of the block's votes, or an mbarrier its state.
struct VotesDelivered {
  Warp& warp;
  Slot slot;
  Mask lanes;
};

// Every lane of the register was put together from halves of two others.
struct HalvesGathered {
  using Sources = std::array<std::array<RegisterLane, 2>, kLanes>;

  Warp& warp;
  Slot target;
  const Sources& sources;
};

// The outputs hold A * B + C.
struct MatricesMultiplied {
  Warp& warp;
  const Instruction& instruction;
  const InputMatrix& a;
  const InputMatrix& b;  // transposed
  const InputMatrix& c;
  std::span<const ProductElement> product;
  Format format;  // of the product; Bits for integers
};

// ---- Synchronisation ----

struct ArrivingAtBarrier {
  Warp& warp;
  const Instruction& instruction;
  Mask lanes;
  const Barrier& barrier;
  uint32_t expected;  // the count of threads that these lanes give; 0 for the whole block
};

// The member mask is the instruction's last input.
struct ArrivingAtCollective {
  Warp& warp;
  const Instruction& instruction;
  Mask lanes;
};

// Every living thread of the block has met at a barrier.
struct BlockSynced {
  Launch& launch;
  Block& block;
};

// These lanes have met at __syncwarp(), or at a matrix instruction.
struct LanesSynced {
  Warp& warp;
  Mask lanes;
};

// These lanes have met at a shuffle, a vote, a match or a reduction, which orders no memory.
struct LanesExchanged {
  Warp& warp;
  Mask lanes;
};

// The instruction says what it releases and acquires.
struct Fenced {
  Warp& warp;
  const Instruction& instruction;
  Mask lanes;
};

// What is ordered before these lanes is now visible to the async proxy.
struct ProxyFenced {
  Warp& warp;
  Mask lanes;
};

// A place where threads meet without all of their block: a named barrier, an mbarrier, or a cluster's barrier. It is
// known by any address that stays the same while it is in use.
using MeetingPlace = const void*;

// Nobody has arrived there yet.
struct MeetingOpened {
  Launch& launch;
  MeetingPlace place;
};

struct ArrivedAtMeeting {
  Warp& warp;
  Mask lanes;
  MeetingPlace place;
  bool releases;  // if not, only what a fence has released is passed on
};

// A phase is complete. Later arrivals belong to the next.
struct MeetingCompleted {
  Launch& launch;
  MeetingPlace place;
};

// These lanes have seen that the latest complete phase is complete.
struct LeftMeeting {
  Warp& warp;
  Mask lanes;
  MeetingPlace place;
  bool acquires;  // if not, it takes a fence
};

// The mbarrier is a meeting place, and the lane has opened it.
struct MbarrierInitialized {
  Warp& warp;
  const Instruction& instruction;
  int lane;
  MbarrierPlace barrier;
};

// Comes before any other operation on it.
struct UsingMbarrier {
  Warp& warp;
  const Instruction& instruction;
  Mask lanes;
  MbarrierPlace barrier;
};

// ---- Asynchronous operations (device/async_operation.hpp) ----

// The operation is about to touch these bytes.
struct AsyncAccessing {
  const AsyncOperation& operation;
  Region& region;
  uint32_t offset;
  uint32_t bytes;
  Intent intent;  // Update for a reduction, which is atomic
  // For a plain write, if it is known: whether it leaves these bytes of the region as they are.
  using LeavesUnchanged = std::function<bool(uint32_t offset, uint32_t bytes)>;
  LeavesUnchanged leaves_unchanged = {};
};

// The operation will arrive at its mbarrier when it completes. For AsyncKind::Copy, that is all the lanes' copies so
// far.
struct AsyncArrivalQueued {
  const AsyncOperation& operation;
};

// The first of those in the mbarrier's queue has completed.
struct AsyncArrived {
  Launch& launch;
  MeetingPlace place;
};

// The lanes' operations of this kind since their last commit now form a group, which may be empty.
struct AsyncGroupCommitted {
  Warp& warp;
  Mask lanes;
  AsyncKind kind;
};

// All but the latest `left_pending` of the lanes' groups are complete.
struct AsyncGroupsAwaited {
  Warp& warp;
  Mask lanes;
  AsyncKind kind;
  uint32_t left_pending;
  bool only_reads = false;  // their writes may still be under way
};

// ---- Programmatic dependent launch ----

// These lanes have run griddepcontrol.wait.
struct PredecessorAwaited {
  Warp& warp;
  Mask lanes;
};

// Some lane has run griddepcontrol.launch_dependents.
struct DependentsTriggered {
  Warp& warp;
};

// ---- The host ----

// One side of a copy.
struct MemoryPlace {
  Region* region;  // null for the host's own memory
  uint64_t offset;

  bool is_on_device() const { return region != nullptr && !is_host_address(region->address); }
};

struct HostCopying {
  Device& device;
  MemoryPlace to;
  MemoryPlace from;
  uint64_t bytes;
};

struct HostFilled {
  MemoryPlace to;
  uint64_t bytes;
};

}  // namespace warpcheck::emulator
