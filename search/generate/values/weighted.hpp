// A choice among the rows of a table, each in proportion to its `weight`.
//
// A row owns the next `weight` tickets, so the order and the weights of a table are part of what a seed means.
#pragma once

#include <array>
#include <cstdint>
#include <iterator>

#include "core/random.hpp"

namespace warpcheck {

template <class Choice>
struct Weighted {
  int64_t weight;
  Choice choice;
};

template <class Table>
constexpr int64_t total_weight(const Table& table) {
  int64_t total = 0;
  for (const auto& row : table) total += row.weight;
  return total;
}

// The ticket must be below the total weight.
template <class Table>
constexpr const auto& row_with_ticket(const Table& table, int64_t ticket) {
  auto row = std::begin(table);
  while (ticket >= row->weight) {
    ticket -= row->weight;
    ++row;
  }
  return *row;
}

// For a table of Weighted rows.
template <class Table>
auto pick_weighted(const Table& table, Random& random) {
  const int64_t ticket = random.below(total_weight(table));
  return row_with_ticket(table, ticket).choice;
}

// The choice that each ticket of a constant table stands for.
template <const auto& Table>
inline constexpr auto kChoiceByTicket = [] {
  std::array<decltype(Table[0].choice), total_weight(Table)> choices{};
  for (int64_t ticket = 0; ticket < std::ssize(choices); ++ticket)
    choices[ticket] = row_with_ticket(Table, ticket).choice;
  return choices;
}();

// The same draw with no search, for a table that every case draws from.
template <const auto& Table>
auto pick_weighted(Random& random) {
  return random.pick(kChoiceByTicket<Table>);
}

}  // namespace warpcheck
