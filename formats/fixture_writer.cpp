// Written by hand and not through a JSON library, so that a tensor's values share lines and keep their own digits.
#include <fmt/core.h>

#include <map>

#include "core/text.hpp"
#include "formats/fixture.hpp"
#include "formats/json_text.hpp"

namespace warpcheck {
namespace {

constexpr int64_t kLongestPlainList = 64;
constexpr int64_t kLongestList = 4096;
constexpr size_t kValuesPerLine = 8;

std::string element_text(DType type, uint64_t bits) {
  const double value = value_of(type, bits);
  if (std::isnan(value) && bits != bits_of(type, kNaN)) return '"' + format_bits(type, bits) + '"';
  // Many JSON readers keep only 53 bits of a number.
  const bool needs_quotes = !std::isfinite(value) || (!is_float(type) && std::abs(value) >= 0x1p53);
  return needs_quotes ? '"' + format_value(type, bits) + '"' : format_value(type, bits);
}

std::string list_text(const std::vector<std::string>& items) {
  if (items.size() <= kValuesPerLine) return '[' + join(items, ", ") + ']';
  std::string text = "[";
  for (size_t i = 0; i < items.size(); ++i)
    text += (i == 0 ? "" : ",") + std::string(i % kValuesPerLine == 0 ? "\n            " : " ") + items[i];
  return text + "\n          ]";
}

// The element that most of the tensor holds, if one does (Boyer and Moore's vote).
uint64_t commonest(const Tensor& tensor) {
  uint64_t leader = 0;
  for (int64_t i = 0, lead = 0, count = tensor.size(); i < count; ++i) {
    if (lead == 0) leader = tensor.bits(i);
    lead += tensor.bits(i) == leader ? 1 : -1;
  }
  return leader;
}

std::string data_text(const Tensor& tensor) {
  const int64_t count = tensor.size();
  const uint64_t fill = commonest(tensor);
  int64_t others = 0;
  for (int64_t i = 0; i < count; ++i) others += tensor.bits(i) != fill;
  const bool is_sparse = count > kLongestPlainList && others <= std::min(count / 4, kLongestList);
  if (!is_sparse && count > kLongestList) {
    std::string digits;
    for (const uint8_t byte : tensor.bytes) digits += {"0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]};
    return fmt::format(R"({{"kind": "hex", "bytes": "{}"}})", digits);
  }
  std::vector<std::string> positions;
  std::vector<std::string> values;
  for (int64_t i = 0; i < count; ++i) {
    if (is_sparse && tensor.bits(i) == fill) continue;
    positions.push_back(std::to_string(i));
    values.push_back(element_text(tensor.dtype, tensor.bits(i)));
  }
  if (!is_sparse) return fmt::format(R"({{"kind": "values", "values": {}}})", list_text(values));
  return fmt::format(R"({{"kind": "sparse", "fill": {}, "positions": {}, "values": {}}})",
                     element_text(tensor.dtype, fill), list_text(positions), list_text(values));
}

// The entries of an object, one to a line.
std::string block(const std::vector<std::string>& entries, size_t indent) {
  const std::string inner = '\n' + std::string(indent + 2, ' ');
  return entries.empty() ? "{}" : '{' + inner + join(entries, ',' + inner) + '\n' + std::string(indent, ' ') + '}';
}

std::string tensors_text(const std::vector<NamedTensor>& tensors, bool are_inputs) {
  std::vector<std::string> entries;
  for (const auto& [name, tensor, stated, overwrites] : tensors) {
    std::vector<std::string> fields{
        fmt::format(R"("dtype": "{}", "shape": {})", name_of(tensor.dtype), format_shape(tensor.shape))};
    if (tensor.offset != 0) fields[0] += fmt::format(R"(, "offset": {})", tensor.offset);
    if (!tensor.strides.empty()) fields[0] += R"(, "strides": )" + format_shape(tensor.strides);
    if (!overwrites.empty()) fields[0] += R"(, "in_place": )" + quote_json(overwrites);
    if (are_inputs || stated.data) fields.push_back(R"("data": )" + data_text(are_inputs ? tensor : *stated.data));
    if (stated.tolerance) fields.push_back(fmt::format(R"("tolerance": {})", *stated.tolerance));
    if (!stated.allow_nan) fields.emplace_back(R"("allowNaN": false)");
    entries.push_back(quote_json(name) + ": " + (fields.size() == 1 ? '{' + fields[0] + '}' : block(fields, 8)));
  }
  return block(entries, 6);
}

std::string attributes_text(const AttributeMap& attributes) {
  std::vector<std::string> entries;
  for (const auto& [name, value] : attributes) {
    std::string text = format_attribute(value);
    if (const auto* string = std::get_if<std::string>(&value)) text = quote_json(*string);
    if (const auto* real = std::get_if<double>(&value))
      text = std::isfinite(*real) ? format_value(DType::Float64, std::bit_cast<uint64_t>(*real)) : '"' + text + '"';
    entries.push_back(quote_json(name) + ": " + text);
  }
  return block(entries, 6);
}

std::string case_text(const Fixture& fixture) {
  std::vector<std::string> entries{R"("name": )" + quote_json(fixture.name)};
  if (!fixture.provenance.empty()) entries.push_back(R"("provenance": )" + attributes_text(fixture.provenance));
  if (!fixture.expected_failures.empty())
    entries.push_back(R"("expected_failures": )" + format_expected_failures(fixture.expected_failures));
  if (fixture.skip_reason) entries.push_back(R"("skipGpu": )" + quote_json(*fixture.skip_reason));
  entries.push_back(R"("attributes": )" + attributes_text(fixture.attributes));
  entries.push_back(fmt::format(R"("schedule": {})", fixture.schedule));
  if (fixture.checks_nan_inf) entries.emplace_back(R"("check_nan_inf": true)");
  entries.push_back(R"("inputs": )" + tensors_text(fixture.inputs, true));
  entries.push_back(R"("outputs": )" + tensors_text(fixture.outputs, false));
  return block(entries, 4);
}

std::string file_text(const std::string& op, const std::string& cases) {
  return block({fmt::format(R"("format_version": {})", kFixtureVersion), R"("op": )" + quote_json(op),
                "\"cases\": [\n    " + cases + "\n  ]"},
               0) +
         '\n';
}

}  // namespace

std::string format_fixture(const Fixture& fixture) { return file_text(fixture.op, case_text(fixture)); }

std::string format_fixtures(const std::vector<Fixture>& fixtures) {
  std::vector<std::string> lines;
  for (const Fixture& fixture : fixtures) {
    std::string& line = lines.emplace_back();
    for (const std::string& part : split(case_text(fixture), '\n'))
      line.append(line.ends_with(',') ? " " : "").append(trim(part));
  }
  return file_text(fixtures.at(0).op, join(lines, ",\n    "));
}

std::string format_expected_failures(const std::vector<ExpectedFailure>& failures) {
  std::vector<std::string> entries;
  for (const auto& [kernel, kind, reason] : failures) {
    entries.push_back(fmt::format(R"({{"kernel": {}, {}"reason": {}}})", quote_json(kernel),
                                  kind ? fmt::format(R"("kind": "{}", )", name_of(*kind)) : "", quote_json(reason)));
  }
  return '[' + join(entries, ", ") + ']';
}

}  // namespace warpcheck
