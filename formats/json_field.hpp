#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "core/error.hpp"
#include "core/tensor.hpp"
#include "core/text.hpp"

namespace warpcheck {

// A JSON value that knows where it is, so that every complaint about it can say so.
class Field {
 public:
  // `context` names the file and the case, and must outlive the field.
  Field(const nlohmann::json& json, const std::string& context, std::string path = {})
      : json_(json), context_(context), path_(std::move(path)) {}

  const nlohmann::json& json() const { return json_; }

  [[noreturn]] void fail(const std::string& why) const {
    throw Error(context_ + (path_.empty() ? "" : ", " + path_) + ": " + why);
  }

  [[noreturn]] void fail_as(const std::string& wanted) const {
    fail("expected " + wanted + ", found " + excerpt(json_));
  }

  static std::string excerpt(const nlohmann::json& json) {
    if (json.is_structured()) return json.is_array() ? "a list" : "an object";
    const std::string text = json.dump(-1, ' ', true);
    return text.size() > 40 ? text.substr(0, 40) + "..." : text;
  }

  const nlohmann::json& object() const {
    if (!json_.is_object()) fail_as("an object");
    return json_;
  }

  const nlohmann::json& list() const {
    if (!json_.is_array()) fail_as("a list");
    return json_;
  }

  // A null counts as absent.
  std::optional<Field> find(const std::string& key) const {
    const auto entry = object().find(key);
    if (entry == json_.end() || entry->is_null()) return std::nullopt;
    return Field(*entry, context_, path_.empty() ? key : path_ + '.' + key);
  }

  Field operator[](const std::string& key) const {
    std::optional<Field> field = find(key);
    if (!field) fail("'" + key + "' is missing");
    return *field;
  }

  Field at(size_t index) const { return {list().at(index), context_, path_ + '[' + std::to_string(index) + ']'}; }

  const std::string& text() const {
    if (!json_.is_string()) fail_as("a string");
    return json_.get_ref<const std::string&>();
  }

  bool flag() const {
    if (!json_.is_boolean()) fail_as("true or false");
    return json_.get<bool>();
  }

  // Spreadsheets and some scripts write numbers in quotes.
  double number() const {
    const std::optional<double> quoted = json_.is_string() ? parse_number<double>(trim(text())) : std::nullopt;
    if (quoted && std::isfinite(*quoted)) return *quoted;
    if (!json_.is_number()) fail_as("a number");
    return json_.get<double>();
  }

  int64_t integer(int64_t lo, int64_t hi) const {
    const std::optional<int64_t> quoted = json_.is_string() ? parse_number<int64_t>(trim(text())) : std::nullopt;
    if (quoted && *quoted >= lo && *quoted <= hi) return *quoted;
    const bool is_whole = json_.is_number() && number() == std::trunc(number()) && std::abs(number()) <= 0x1p63;
    const Integer value = !is_whole                    ? 0
                          : json_.is_number_float()    ? static_cast<Integer>(number())
                          : json_.is_number_unsigned() ? Integer{json_.get<uint64_t>()}
                                                       : json_.get<int64_t>();
    if (!is_whole || value < lo || value > hi) {
      fail_as(lo == INT64_MIN ? "a whole number"
                              : "a whole number from " + std::to_string(lo) + " to " + std::to_string(hi));
    }
    return static_cast<int64_t>(value);
  }

 private:
  const nlohmann::json& json_;
  const std::string& context_;
  std::string path_;
};

// JSON as people save it. Throws an Error that starts with `context`.
nlohmann::json parse_json(std::string_view text, const std::string& context);

// A tensor's type, shape, offset and strides, with no bytes.
Tensor read_tensor_layout(const Field& tensor);
// The tensor with the elements that a "data" field gives.
Tensor read_tensor_data(const Field& data, const Tensor& layout);

}  // namespace warpcheck
