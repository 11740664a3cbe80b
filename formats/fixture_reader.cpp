#include <fmt/core.h>

#include "formats/fixture.hpp"
#include "formats/json_field.hpp"
#include "formats/json_text.hpp"

namespace warpcheck {
namespace {

using Json = nlohmann::json;

AttributeValue read_attribute(const Field& field) {
  const Json& json = field.json();
  if (json.is_boolean()) return int64_t{field.flag()};
  if (json.is_number_float()) return field.number();
  if (json.is_number()) return field.integer(INT64_MIN, INT64_MAX);
  if (json.is_string()) {
    const std::string& text = field.text();
    if (text == "NaN" || text == "Infinity" || text == "-Infinity") return std::strtod(text.c_str(), nullptr);
    return text;
  }
  if (!json.is_array()) field.fail_as("a number, a string or a list of whole numbers");
  Shape list;
  for (size_t i = 0; i < json.size(); ++i) list.push_back(field.at(i).integer(INT64_MIN, INT64_MAX));
  return list;
}

// A few bytes of text can stand for a vast tensor, so its size is taken from the file's room before it is made.
Tensor read_data(const Field& data, const Tensor& layout, uint64_t& room) {
  const auto bytes = static_cast<uint64_t>(layout.size() * bytes_of(layout.dtype));
  if (bytes > room) data.fail("the file's tensors take more than 2 GiB in all");
  room -= bytes;
  return read_tensor_data(data, layout);
}

NamedTensor read_output(const std::string& name, const Field& field, bool has_wave_input, uint64_t& room) {
  NamedTensor output{name, read_tensor_layout(field)};
  if (const std::optional<Field> input = field.find("in_place")) output.overwrites = input->text();
  if (const std::optional<Field> data = field.find("data")) {
    if (has_wave_input)
      data->fail(
          "an input uses fillFloat32, whose formula is not published, so stated results cannot be trusted; list the "
          "input's values");
    output.stated.data = read_data(*data, output.tensor, room);
  }
  if (const std::optional<Field> tolerance = field.find("tolerance")) {
    if (tolerance->number() < 0) tolerance->fail_as("0 or more");
    output.stated.tolerance = tolerance->number();
  }
  if (const std::optional<Field> allowed = field.find("allowNaN")) output.stated.allow_nan = allowed->flag();
  return output;
}

std::optional<std::string> read_skip(const Field& skip) {
  if (skip.json().is_string()) return skip.text();
  const std::string unexplained = "the fixture marks it skipGpu";
  if (skip.json().is_boolean()) return skip.flag() ? std::optional(unexplained) : std::nullopt;
  return skip.find("reason") ? skip["reason"].text() : unexplained;
}

// A case's own "op" and "attributes" go before the file's.
void read_operator(const Field& field, Fixture& fixture) {
  if (const std::optional<Field> op = field.find("op")) fixture.op = op->text();
  if (const std::optional<Field> attributes = field.find("attributes")) {
    for (const auto& entry : attributes->object().items())
      fixture.attributes[entry.key()] = read_attribute((*attributes)[entry.key()]);
  }
}

ExpectedFailure read_expected_failure(const Field& field) {
  ExpectedFailure failure{field["kernel"].text(), std::nullopt, field["reason"].text()};
  if (trim(failure.reason).empty()) field["reason"].fail("say why the failure is expected");
  if (const std::optional<Field> kind = field.find("kind")) {
    failure.kind = parse_finding_kind(lower_case(trim(kind->text())));
    if (!failure.kind) kind->fail_as("a kind of finding, such as mismatch");
  }
  return failure;
}

void read_notes(const Field& field, Fixture& fixture) {
  if (const std::optional<Field> provenance = field.find("provenance"); provenance && provenance->json().is_object()) {
    for (const auto& entry : provenance->json().items()) {
      if (entry.value().is_string()) fixture.provenance[entry.key()] = entry.value().get<std::string>();
    }
  }
  const std::optional<Field> failures = field.find("expected_failures");
  for (size_t i = 0; failures && i < failures->list().size(); ++i)
    fixture.expected_failures.push_back(read_expected_failure(failures->at(i)));
}

Fixture read_case(const Json& json, Fixture fixture, uint64_t& room) {
  if (json.is_object() && json.contains("name") && json["name"].is_string()) fixture.name = json["name"];
  const std::string context = fixture.where();
  const Field field(json, context);
  read_operator(field, fixture);
  bool has_wave_input = false;
  const Field inputs = field["inputs"];
  for (const auto& entry : inputs.object().items()) {
    const Field input = inputs[entry.key()];
    fixture.inputs.push_back({entry.key(), read_data(input["data"], read_tensor_layout(input), room)});
    has_wave_input |= input["data"].json().is_object() && input["data"]["kind"].text() == "fillFloat32";
  }
  if (const std::optional<Field> outputs = field.find("outputs")) {
    for (const auto& entry : outputs->object().items())
      fixture.outputs.push_back(read_output(entry.key(), (*outputs)[entry.key()], has_wave_input, room));
  }
  read_notes(field, fixture);
  if (const std::optional<Field> schedule = field.find("schedule")) fixture.schedule = schedule->integer(0, UINT32_MAX);
  if (const std::optional<Field> skip = field.find("skipGpu")) fixture.skip_reason = read_skip(*skip);
  if (const std::optional<Field> checks = field.find("check_nan_inf")) fixture.checks_nan_inf = checks->flag();
  return fixture;
}

}  // namespace

Json parse_json(std::string_view text, const std::string& context) {
  try {
    return Json::parse(strict_json(text));
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    throw Error(fmt::format("{}: not valid JSON: {}", context, message.substr(message.find("] ") + 2, 200)));
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", context, error.what()));
  }
}

std::vector<Fixture> parse_fixtures(std::string_view text, const std::string& file, uint64_t room) {
  const Json document = parse_json(text, file);
  const Field top(document, file);
  if (const std::optional<Field> version = top.find("format_version");
      version && version->integer(1, INT32_MAX) > kFixtureVersion) {
    version->fail(fmt::format("this warpcheck reads up to version {}; the file needs a newer one", kFixtureVersion));
  }
  Fixture shared;
  shared.file = file;
  read_operator(top, shared);
  std::vector<Fixture> fixtures;
  for (const Json& json : top["cases"].list()) {
    shared.name = fmt::format("#{}", fixtures.size() + 1);
    fixtures.push_back(read_case(json, shared, room));
  }
  return fixtures;
}

}  // namespace warpcheck
