// RotaryEmbedding, and Attention with an online softmax, so that the scores are never stored.
#include "launch.cuh"

// A tensor of [batch, heads, tokens, size], or of [batch, tokens, heads * size].
struct Heads {
  template <class Tensor>
  Heads(const Tensor& t, int64_t heads)
      : count(heads), tokens(t.dim(-2)), size(t.rank() == 4 ? t.dim(3) : t.dim(2) / heads), is_flat(t.rank() == 3) {}

  __device__ int64_t start(int64_t item, int64_t head, int64_t token) const {
    return (is_flat ? (item * tokens + token) * count + head : (item * count + head) * tokens + token) * size;
  }

  int64_t count, tokens, size;
  bool is_flat;
};

struct Rotate {
  const float *x, *cos, *sin;
  const int64_t* positions;
  float* y;
  Heads heads;
  int64_t pairs;
  bool interleaved;

  __device__ void operator()(int64_t vector, int lane) const {
    const int64_t token = vector / heads.count,
                  start = heads.start(token / heads.tokens, vector % heads.count, token % heads.tokens);
    for (int64_t pair = lane; pair < pairs; pair += kWarp) {
      const int64_t first = start + (interleaved ? 2 * pair : pair), second = first + (interleaved ? 1 : pairs);
      const float c = cos[positions[token] * pairs + pair], s = sin[positions[token] * pairs + pair];
      y[first] = c * x[first] - s * x[second];
      y[second] = s * x[first] + c * x[second];
    }
    for (int64_t i = 2 * pairs + lane; i < heads.size; i += kWarp) y[start + i] = x[start + i];
  }
};

void rotary(In<float> x, In<float> cos, In<float> sin, In<int64_t> positions, Out<float> y, const Attributes& a) {
  const Heads heads(x, a.get<int64_t>("num_heads"));
  for_rows(positions.size() * heads.count, Rotate{x.data(), cos.data(), sin.data(), positions.data(), y.data(), heads,
                                                  cos.dim(1), a.get<bool>("interleaved")});
}

// One warp makes 32 elements of one query's output. Its lanes score 32 keys at a time, and then each weighs one column.
template <class T>
struct Attend {
  const T *q, *k, *v;
  const bool* mask;
  T* y;
  Heads queries, keys, values, outputs;
  Strides mask_row;
  int64_t mask_width, pieces;
  float scale, softcap;
  bool is_causal;

  __device__ float score(const T* query, const T* key) const {
    float dot = 0;
    for (int64_t i = 0; i < queries.size; ++i) dot += float(query[i]) * float(key[i]);
    return softcap > 0 ? softcap * tanhf(dot * scale / softcap) : dot * scale;
  }

  __device__ void operator()(int64_t job, int lane) const {
    const int64_t row = job / pieces, column = job % pieces * kWarp + lane;
    const int64_t token = row % queries.tokens, head = row / queries.tokens % queries.count,
                  item = row / queries.tokens / queries.count;
    const int64_t key_head = head / (queries.count / keys.count),
                  visible = is_causal ? min(token + 1, mask_width) : mask_width;
    const bool* const allowed = mask + mask_row(row);
    float peak = -INFINITY, total = 0, sum = 0;
    for (int64_t base = 0; base < visible; base += kWarp) {
      const bool is_seen = base + lane < visible && allowed[base + lane];
      const float logit = is_seen
                              ? score(q + queries.start(item, head, token), k + keys.start(item, key_head, base + lane))
                              : -INFINITY;
      const float raised = fmaxf(peak, warp_max(logit)), shift = raised == -INFINITY ? 0 : raised;
      const float weight = expf(logit - shift), decay = expf(peak - shift);
      peak = raised;
      total = total * decay + warp_sum(weight);
      sum *= decay;
      for (unsigned seen = __ballot_sync(kAllLanes, is_seen); seen != 0; seen &= seen - 1) {
        const int other = __ffs(seen) - 1;
        const float share = T(__shfl_sync(kAllLanes, weight, other));  // rounded, as for a tensor core
        if (column < values.size) sum += share * float(v[values.start(item, key_head, base + other) + column]);
      }
    }
    if (column < values.size) y[outputs.start(item, head, token) + column] = total == 0 ? 0 : sum / total;
  }
};

template <class T>
void attention(In<T> q, In<T> k, In<T> v, In<bool> mask, Out<T> y, const Attributes& a) {
  if (y.size() == 0) return;
  const int64_t heads = a.get<int64_t>("q_num_heads"), key_heads = a.get<int64_t>("kv_num_heads");
  const Heads outputs(y, heads);
  const int64_t lengths[] = {q.dim(0), heads, outputs.tokens}, pieces = (outputs.size + kWarp - 1) / kWarp;
  Strides mask_row;
  for (int64_t axis = -4; axis < -1; ++axis)
    mask_row.add(lengths[axis + 4], -axis > mask.rank() || mask.dim(axis) == 1 ? 0 : mask.stride(axis));
  for_rows(y.size() / outputs.size * pieces,
           Attend<T>{q.data(), k.data(), v.data(), mask.data(), y.data(), Heads(q, heads), Heads(k, key_heads),
                     Heads(v, key_heads), outputs, mask_row, mask.dim(-1), pieces, a.get<float>("scale"),
                     a.get<float>("softcap"), a.get<bool>("is_causal")});
}

WARPCHECK_KERNEL(rotary, "RotaryEmbedding").name("rotary_f32");
WARPCHECK_KERNEL(attention<float>, "Attention").name("attention_f32");
WARPCHECK_KERNEL(attention<__half>, "Attention").name("attention_f16");
