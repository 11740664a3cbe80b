#include "reference/operators/attention_shapes.hpp"

namespace warpcheck::attention {
namespace {

bool past_fits(const Case& c, const Layout& layout) {
  if (!c.has_input(kPastKey) && !c.has_input(kPastValue)) return true;
  const auto fits = [&](Input input, const Heads& recent) {
    return c.has_input(input) && c.input(input).shape == Shape{recent.batch, recent.count, layout.past, recent.size};
  };
  return fits(kPastKey, layout.key) && fits(kPastValue, layout.value) && !c.has_input(kLengths);
}

// The mask broadcasts over all but its last axis, which may be short: the rest is masked.
bool mask_fits(const Case& c, const Layout& layout) {
  if (!c.has_input(kMask)) return true;
  Shape mask = c.input(kMask).shape;
  if (mask.empty() || mask.back() > layout.keys()) return false;
  mask.back() = layout.keys();
  return broadcast(mask, layout.scores()) == layout.scores();
}

}  // namespace

std::optional<Layout> Layout::of(const Case& test_case) {
  const Case& c = test_case;
  const auto heads = [&](Input input, const char* attribute) -> std::optional<Heads> {
    const int64_t count = c.has(attribute) ? c.integer(attribute) : 0;
    const std::optional<Heads> found = Heads::of(c.input(input).shape, count);
    return found && (count == 0 || found->count == count) ? found : std::nullopt;
  };
  const std::optional<Heads> q = heads(kQuery, "q_num_heads");
  const std::optional<Heads> k = heads(kKey, "kv_num_heads");
  const std::optional<Heads> v = heads(kValue, "kv_num_heads");
  if (!q || !k || !v || q->is_flat != k->is_flat || q->is_flat != v->is_flat) return std::nullopt;
  if (q->batch != k->batch || q->batch != v->batch || q->size != k->size || k->tokens != v->tokens ||
      k->count != v->count)
    return std::nullopt;
  if (q->size == 0 || k->count == 0 || q->count == 0 || q->count % k->count != 0) return std::nullopt;
  Layout layout{*q, *k, *v};
  if (c.has_input(kPastKey) && c.input(kPastKey).rank() == 4) layout.past = c.input(kPastKey).shape[2];
  if (!past_fits(c, layout) || !mask_fits(c, layout)) return std::nullopt;
  if (c.has_input(kLengths) && c.input(kLengths).shape != Shape{q->batch}) return std::nullopt;
  return layout;
}

Shapes draw_shapes(ShapeSource& source) {
  const Case& draft = source.draft;
  const bool is_flat = source.rank == 3 && draft.has("q_num_heads") && draft.has("kv_num_heads");
  const int64_t keys = source.size();
  const int64_t queries = source.size();
  const int64_t size = std::max<int64_t>(source.size(), 1);
  const int64_t batch = source.size();
  const int64_t value_size = source.random.one_in(3) ? source.size() : size;
  const int64_t past = draft.has_input(kPastKey) ? source.size() : 0;
  int64_t key_heads = draft.has("q_num_heads") ? draft.integer("q_num_heads") : source.random.between(1, 2);
  if (draft.has("kv_num_heads")) key_heads = draft.integer("kv_num_heads");
  const int64_t query_heads =
      draft.has("q_num_heads") ? draft.integer("q_num_heads") : key_heads * source.random.pick({1, 1, 2, 3});

  Shape mask = source.broadcastable({batch, query_heads});
  const bool is_short = source.varies_broadcasting && source.random.one_in(8) && past + keys > 2;
  mask.insert(mask.end(), {queries, is_short ? source.random.between(2, past + keys) : past + keys});
  return {Heads{batch, query_heads, queries, size, is_flat}.shape(),
          Heads{batch, key_heads, keys, size, is_flat}.shape(),
          Heads{batch, key_heads, keys, value_size, is_flat}.shape(),
          mask,
          {batch, key_heads, past, size},
          {batch, key_heads, past, value_size},
          {batch}};
}

}  // namespace warpcheck::attention
