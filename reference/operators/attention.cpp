// Attention, as of ONNX opset 24. Each logit gets the bound of its dot product; those bound the probabilities, and
// those the weighted sum. The result holds for a kernel that materialises the scores and for one that works online.
#include "reference/functions.hpp"
#include "reference/operators/attention_shapes.hpp"
#include "reference/operators/elementwise.hpp"
#include "reference/operators/families.hpp"
#include "reference/operators/matrix_product.hpp"
#include "reference/operators/movement.hpp"
#include "reference/operators/softmax.hpp"

namespace warpcheck {
namespace {

using namespace attention;

AttributeValue default_scale(const Case& c) {
  return 1 / std::sqrt(static_cast<double>(Layout::of(c).value().query.size));
}

// The past tokens and then the new ones, as [batch, heads, tokens, size].
Tensor with_past(const Case& c, const Layout& layout, const Heads& recent, Input recent_input, Input past_input) {
  const Heads all = layout.present(recent);
  const Heads past{recent.batch, recent.count, layout.past, recent.size, false};
  Tensor joined = Tensor::zeros(c.input(recent_input).dtype, all.shape());
  for (int64_t at = 0, count = joined.size(); at < count; ++at) {
    const int64_t token = at / all.size % all.tokens;
    const int64_t head = at / all.size / all.tokens;
    const bool is_past = token < layout.past;
    const int64_t from =
        (is_past ? past : recent).position(head / all.count, head % all.count, is_past ? token : token - layout.past);
    joined.set_bits(at, c.input(is_past ? past_input : recent_input).bits(from + at % all.size));
  }
  return joined;
}

class Evaluator {
 public:
  Evaluator(const Case& c, std::span<Expected> expected)
      : case_(c),
        expected_(expected),
        layout_(Layout::of(c).value()),
        keys_(with_past(c, layout_, layout_.key, kKey, kPastKey)),
        values_(with_past(c, layout_, layout_.value, kValue, kPastValue)),
        scale_(parameter(std::get<double>(c.has("scale") ? c.attributes.at("scale") : default_scale(c)))),
        softcap_(parameter(c.real("softcap"))),
        is_causal_(c.integer("is_causal") != 0),
        scores_mode_(c.has_output(kScores) ? c.integer("qk_matmul_output_mode") : -1) {
    if (!c.has_input(kMask)) return;
    Shape shape = layout_.scores();
    shape.back() = c.input(kMask).shape.back();
    mask_ = broadcast_to(c.input(kMask), shape);
  }

  void run() {
    if (case_.has_output(kPresentKey)) expected_[kPresentKey].value = keys_;
    if (case_.has_output(kPresentValue)) expected_[kPresentValue].value = values_;
    expected_[kY].make_room_for_bounds();
    if (scores_mode_ >= 0) expected_[kScores].make_room_for_bounds();
    const Heads& query = layout_.query;
    parallel_for(query.batch * query.count, element_count(layout_.scores()) * (query.size + layout_.value.size),
                 [&](int64_t first, int64_t last) {
                   for (int64_t head = first; head < last; ++head) run_head(head / query.count, head % query.count);
                 });
  }

 private:
  struct Row {
    int64_t index;              // among all rows of scores
    std::vector<Bound> logits;  // with the bias
    std::vector<bool> is_masked;
    std::vector<Bound> weights;
    bool may_be_nan = false;  // a masked key is NaN or Inf, which a kernel may or may not skip
  };

  void run_head(int64_t item, int64_t head) {
    const Heads& query = layout_.query;
    const int64_t count = layout_.keys();
    const int64_t key_head = head / (query.count / layout_.key.count);
    const int64_t first_key = layout_.present(layout_.key).position(item, key_head, 0);
    const RightMatrix keys(strided_copy(keys_, {query.size, count}, {1, query.size}, first_key).values(), query.size,
                           count);
    const int64_t first_value = layout_.present(layout_.value).position(item, key_head, 0);
    const std::vector<double> values =
        strided_copy(values_, {layout_.value.size, count}, {1, layout_.value.size}, first_value).values();
    std::vector<Dot> dots;
    for (int64_t token = 0; token < query.tokens; ++token) {
      const std::vector<double> q =
          strided_copy(case_.input(kQuery), {query.size}, {1}, query.position(item, head, token)).values();
      keys.multiply(q, dots);
      Row row{(item * query.count + head) * query.tokens + token, {}, {}, {}};
      for (int64_t key = 0; key < count; ++key) add_logit(row, dots[key], bias(row.index, item, token, key));
      weigh(row);
      for (int64_t key = 0; scores_mode_ == 3 && key < count; ++key)
        expected_[kScores].set(row.index * count + key, row.weights[key]);
      for (int64_t i = 0; i < layout_.value.size; ++i) {
        expected_[kY].set(layout_.y().position(item, head, token) + i,
                          weighted_sum(row, std::span(values).subspan(i * count, count)));
      }
    }
  }

  // -Inf for a key that this query may not see. The causal frontier is aligned to the last valid key.
  double bias(int64_t row, int64_t item, int64_t token, int64_t key) const {
    const bool has_lengths = case_.has_input(kLengths);
    const int64_t valid = has_lengths ? static_cast<int64_t>(case_.input(kLengths).integer(item)) : layout_.keys();
    double added = 0;
    if (mask_) {
      const int64_t width = mask_->shape.back();
      const double entry = key < width ? mask_->value(row * width + key) : 0;
      added = key >= width || (mask_->dtype == DType::Bool && entry == 0) ? -kInfinity
              : mask_->dtype == DType::Bool                               ? 0
                                                                          : entry;
    }
    const bool is_hidden =
        key >= valid || (is_causal_ && key > token + (has_lengths ? valid - layout_.query.tokens : layout_.past));
    return is_hidden ? -kInfinity : added;
  }

  void add_logit(Row& row, const Dot& dot, double added) const {
    // The scale, or its root, may be applied to each factor first.
    const Precision& precision = arithmetic().step;
    Bound score = with_error(dot.bound * scale_, 8 * (precision.roundoff * dot.magnitudes * magnitude(scale_) +
                                                      dot.terms * precision.underflow));
    if (dot.magnitudes * std::max(magnitude(scale_), 1.0) * 4 > precision.largest && has_finite(score))
      score.flags |= kAnySpecial;
    const Bound capped = softcap_.value > 0 ? softcap_ * tanh(score / softcap_) : score;
    const bool is_masked = added == -kInfinity;
    Bound logit = capped + exactly(added);
    if (is_masked) logit = hull(exactly(-kInfinity), logit);
    row.may_be_nan |= is_masked && (logit.flags & Bound::kNaN) != 0;
    const int64_t at = row.index * layout_.keys() + std::ssize(row.logits);
    // ONNX's text has mode 0 before the cap, and its reference implementation after.
    if (scores_mode_ >= 0 && scores_mode_ < 3)
      expected_[kScores].set(at, scores_mode_ == 0 ? hull(score, capped) : scores_mode_ == 1 ? capped : logit);
    row.logits.push_back(logit);
    row.is_masked.push_back(is_masked);
  }

  static void weigh(Row& row) {
    const size_t count = row.logits.size();
    double peak = -kInfinity;
    bool is_nan = false;
    bool is_wild = false;
    for (size_t key = 0; key < count; ++key) {
      if (row.is_masked[key]) continue;
      is_nan |= is_only_nan(row.logits[key]);
      is_wild |= row.logits[key].flags != 0 || magnitude(row.logits[key]) * 4 > arithmetic().step.largest;
      peak = std::max(peak, row.logits[key].hi);
    }
    row.weights.assign(count, is_nan    ? exactly(kNaN)
                              : is_wild ? anything()
                                        : also(exactly(0), row.may_be_nan ? Bound::kNaN : 0U));
    if (!is_nan && !is_wild && peak != -kInfinity) weigh_finite(row, peak);
  }

  static void weigh_finite(Row& row, double peak) {
    const Arithmetic& rules = arithmetic();
    const size_t count = row.logits.size();
    std::vector<std::array<long double, 3>> exponentials(count);  // the least, the true and the greatest
    std::array<long double, 3> sums{};
    for (size_t key = 0; key < count; ++key) {
      if (row.is_masked[key]) continue;
      const Bound& logit = row.logits[key];
      // Fused kernels compute exp2(logit c - peak c), whose error grows with both.
      const long double slack =
          (shifted_exp_roundings(logit.lo, peak) + 4 * (magnitude(logit) + std::abs(peak))) * rules.step.roundoff;
      const auto exponential = [&](double x, long double shift) {
        return std::exp(std::clamp<long double>(x + shift - peak, -5000, 5000));
      };
      exponentials[key] = {exponential(logit.lo, -slack), exponential(logit.value, 0), exponential(logit.hi, slack)};
      for (size_t i = 0; i < sums.size(); ++i) sums[i] += exponentials[key][i];
    }
    const double stored = (rules.storage ? 2 * unit_roundoff(*rules.storage) : 0) + (rules.tf32 ? 0x1p-9 : 0);
    const long double factor =
        std::exp((normalizer_roundings(static_cast<int64_t>(count)) + 8) * rules.step.roundoff + stored);
    const double underflow = 4 * rules.step.underflow + (rules.storage ? smallest_subnormal(*rules.storage) : 0);
    for (size_t key = 0; key < count; ++key) {
      if (row.is_masked[key]) continue;
      const auto& [least, exact, greatest] = exponentials[key];
      row.weights[key] = {static_cast<double>(exact / sums[1]),
                          std::max(static_cast<double>(least / sums[2] / factor) - underflow, 0.0),
                          static_cast<double>(std::min(greatest / sums[0], 1.0L) * factor) + underflow,
                          row.weights[key].flags};
      // With an error that large in the exponent, such a kernel can lose the row altogether.
      if (std::abs(peak) * rules.step.roundoff > 1) row.weights[key] = anything(row.weights[key].value);
    }
  }

  static Bound weighted_sum(const Row& row, std::span<const double> values) {
    const Precision& precision = arithmetic().sum;
    long double sum = 0;
    long double error = 0;
    long double reach = 0;
    uint32_t flags = 0;
    double special = 0;
    for (size_t key = 0; key < values.size(); ++key) {
      const Bound& weight = row.weights[key];
      if (!has_finite(weight) || std::isinf(weight.hi)) return weight;
      flags |= weight.flags;
      if (!std::isfinite(values[key])) {
        flags |= Bound::kNaN;
        if (!row.is_masked[key]) special += values[key];
        continue;
      }
      const long double size = std::abs(values[key]);
      sum += weight.value * static_cast<long double>(values[key]);
      error += size * (std::max(weight.hi - weight.value, weight.value - weight.lo) +
                       4 * precision.roundoff * static_cast<double>(values.size() + 1) * weight.hi);
      if (weight.hi != 0) error += 4 * precision.underflow, reach += size;
    }
    if (special != 0) return also(exactly(special), flags);
    // An online kernel adds up the values before it divides.
    return also(around(sum, error), 2 * reach > precision.largest ? kAnySpecial : flags);
  }

  const Case& case_;
  std::span<Expected> expected_;
  Layout layout_;
  Tensor keys_, values_;
  Slot mask_;
  Bound scale_, softcap_;
  bool is_causal_;
  int64_t scores_mode_;
};

AttributeSpec heads_attribute(const char* name, std::vector<int64_t> counts, AttributeValue (*implied)(const Case&)) {
  const auto draw = [choices = std::move(counts)](Random& random, int64_t rank) {
    return rank == 3 ? std::optional<AttributeValue>(random.pick(choices)) : std::nullopt;
  };
  return {name, int64_t{0}, draw, AttributeSpec::Kind::Plain, false, implied};
}

std::vector<AttributeSpec> attributes() {
  const auto draw_scale = [](Random& random, int64_t) {
    return random.one_in(2) ? std::optional<AttributeValue>(random.pick({1.0, 0.125, 0.01})) : std::nullopt;
  };
  return {flag_attribute("is_causal", 0),
          heads_attribute("q_num_heads", {1, 2, 4, 6},
                          [](const Case& c) { return AttributeValue(Layout::of(c).value().query.count); }),
          heads_attribute("kv_num_heads", {1, 1, 2},
                          [](const Case& c) { return AttributeValue(Layout::of(c).value().key.count); }),
          {"scale", 1.0, draw_scale, AttributeSpec::Kind::Plain, false, default_scale},
          real_attribute("softcap", {0, 0, 2, 50}),
          choice_attribute("qk_matmul_output_mode", {int64_t{0}, int64_t{1}, int64_t{2}, int64_t{3}}),
          ignored_attribute("softmax_precision")};
}

// Moderate queries and keys, and a float mask that is -Inf or finite.
void favour(Case& c) {
  for (const Input input : {kQuery, kKey, kPastKey}) {
    if (c.has_input(input))
      mend_values(
          c.input(input), [](double x) { return std::isnan(x) || std::abs(x) < 8; },
          [](double x) { return std::isinf(x) ? 1 : std::sin(x); });
  }
  if (c.has_input(kMask) && is_float(c.input(kMask).dtype)) {
    mend_values(
        c.input(kMask), [](double x) { return std::abs(x) < 100; }, [](double) { return -kInfinity; });
  }
}

}  // namespace

void add_attention(std::vector<Operator>& list) {
  Operator op{
      "Attention",
      {{"Q", kFloats},
       {"K", kFloats, kQuery},
       {"V", kFloats},
       Port{"attn_mask", kFloats | kBool}.optional(),
       Port{"past_key", kFloats, kKey}.optional(),
       Port{"past_value", kFloats, kValue}.optional(),
       Port{"nonpad_kv_seqlen", kIndices}.optional()},
      {Port{"Y", kFloats, kQuery}.loose(), Port{"present_key", kFloats, kKey}.optional(),
       Port{"present_value", kFloats, kValue}.optional(), Port{"qk_matmul_output", kFloats, kQuery}.loose().optional()},
      attributes(),
      "those of MatMul and Softmax, chained; with 16-bit tensors the probabilities may be rounded",
      "A fully masked row gives zeros. A NaN or Inf behind the mask may or may not spread. A row whose logits may "
      "overflow is not judged."};
  op.min_rank = 3;
  op.max_rank = 4;
  op.draw_shapes = draw_shapes;
  op.infer = [](const Case& c) -> std::optional<Shapes> {
    const std::optional<Layout> layout = Layout::of(c);
    if (!layout) return std::nullopt;
    return Shapes{layout->y().shape(), layout->present(layout->key).shape(), layout->present(layout->value).shape(),
                  layout->scores()};
  };
  op.work = [](const Case& c) {
    const Layout layout = Layout::of(c).value();
    return element_count({element_count(layout.scores()), layout.query.size + layout.value.size + 32});
  };
  op.evaluate = [](const Case& c, std::span<Expected> expected) { Evaluator(c, expected).run(); };
  op.prepare = [](Case& c) {
    if (c.has_input(kLengths)) wrap_into(c.input(kLengths), 0, Layout::of(c).value().keys());
  };
  op.is_valid = [](const Case& c) {
    return !c.has_input(kLengths) || all_within(c.input(kLengths), 0, Layout::of(c).value().keys());
  };
  op.favour = favour;
  list.push_back(op);
}

}  // namespace warpcheck
