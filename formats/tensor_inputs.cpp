#include "formats/tensor_inputs.hpp"

#include <fmt/core.h>

#include "core/error.hpp"
#include "core/text.hpp"

namespace warpcheck {
namespace {

constexpr size_t kMostKeysShown = 12;

std::string list_keys(const std::vector<StoredTensor>& tensors) {
  std::vector<std::string> keys;
  for (const StoredTensor& stored : tensors) {
    if (keys.size() <= kMostKeysShown) keys.push_back(keys.size() < kMostKeysShown ? stored.name : "...");
  }
  return keys.empty() ? "nothing" : join(keys, ", ");
}

class Dealer {
 public:
  explicit Dealer(const Kernel& kernel) : kernel_(kernel) {
    std::ranges::copy_if(kernel.inputs, std::back_inserter(places_), &Argument::is_present);
    dealt_.resize(places_.size());
  }

  // Deals what has a name, and keeps the rest for the places that are left.
  void add(const TensorOperand& operand, const std::vector<StoredTensor>& tensors) {
    if (!operand.input.empty()) {
      const std::optional<size_t> place = place_of(operand.input);
      if (!place) fail(fmt::format("there is no input '{}'", operand.input));
      const auto same =
          std::ranges::find_if(tensors, [&](const StoredTensor& stored) { return place_of(stored.name) == place; });
      if (same == tensors.end() && tensors.size() != 1) fail_to_choose(operand, tensors);
      return deal(*place, operand, same != tensors.end() ? *same : tensors[0]);
    }
    bool has_names = false;
    for (const StoredTensor& stored : tensors) {
      const std::optional<size_t> place = operand.key.empty() ? place_of(stored.name) : std::nullopt;
      if (place) deal(*place, operand, stored);
      has_names |= place.has_value();
    }
    for (size_t i = 0; i < tensors.size() && !has_names; ++i) {
      // numpy.savez gives these names to arrays that have none. The order of other names means nothing.
      if (tensors.size() > 1 && tensors[i].name != fmt::format("arr_{}", i)) fail_to_choose(operand, tensors);
      unnamed_.emplace_back(&operand, &tensors[i]);
    }
  }

  std::vector<NamedTensor> finish() {
    for (const auto& [operand, stored] : unnamed_) {
      const auto free = std::ranges::find(dealt_, false, &Slot::has_value);
      if (free == dealt_.end()) fail(operand->file.string() + " is one tensor too many");
      deal(free - dealt_.begin(), *operand, *stored);
    }
    std::vector<NamedTensor> inputs;
    for (size_t i = 0; i < places_.size(); ++i) {
      if (!dealt_[i]) fail("no file gives " + places_[i].name);
      inputs.push_back({places_[i].name, std::move(*dealt_[i])});
    }
    return inputs;
  }

 private:
  std::optional<size_t> place_of(const std::string& name) const {
    for (size_t i = 0; i < places_.size(); ++i) {
      if (lower_case(places_[i].name) == lower_case(name)) return i;
    }
    return places_.size() == 1 && lower_case(name) == "x" ? std::optional<size_t>(0) : std::nullopt;
  }

  [[noreturn]] void fail(const std::string& why) const {
    std::vector<std::string> names;
    for (const Argument& place : places_) names.push_back(place.name);
    throw Error(fmt::format("{}. The kernel '{}' takes ({}): give them in that order, or as NAME=FILE", why,
                            kernel_.name(), join(names, ", ")));
  }

  [[noreturn]] void fail_to_choose(const TensorOperand& operand, const std::vector<StoredTensor>& tensors) const {
    fail(fmt::format("{} holds {}; choose one as FILE:KEY", operand.file.string(), list_keys(tensors)));
  }

  void deal(size_t place, const TensorOperand& operand, const StoredTensor& stored) {
    if (!stored.fault.empty())
      throw Error(fmt::format("{}, tensor '{}': {}", operand.file.string(), stored.name, stored.fault));
    if (dealt_[place]) fail(places_[place].name + " is given twice");
    dealt_[place] = stored.tensor;
    const DType wanted = places_[place].dtype;
    if (stored.is_raw && wanted != DType::Bool && bytes_of(wanted) == bytes_of(stored.tensor.dtype))
      dealt_[place]->dtype = wanted;
  }

  const Kernel& kernel_;
  std::vector<Argument> places_;
  std::vector<Slot> dealt_;
  std::vector<std::pair<const TensorOperand*, const StoredTensor*>> unnamed_;
};

}  // namespace

std::optional<TensorOperand> parse_tensor_operand(const std::string& word) {
  std::error_code ignored;
  if (std::filesystem::exists(word, ignored))
    return is_tensor_file(word) && !std::filesystem::is_directory(word, ignored)
               ? std::optional(TensorOperand{"", word, ""})
               : std::nullopt;
  const size_t equals = word.find_first_of("=/.");
  const bool is_named = equals != std::string::npos && word[equals] == '=';
  const std::string input = is_named ? word.substr(0, equals) : "";
  const std::string rest = word.substr(is_named ? equals + 1 : 0);
  for (size_t colon = rest.find(':'); colon != std::string::npos; colon = rest.find(':', colon + 1)) {
    if (is_tensor_file(rest.substr(0, colon)))
      return TensorOperand{input, rest.substr(0, colon), rest.substr(colon + 1)};
  }
  return is_tensor_file(rest) ? std::optional(TensorOperand{input, rest, ""}) : std::nullopt;
}

std::pair<std::string, AttributeValue> parse_attribute(const std::string& word) {
  const size_t equals = word.find('=');
  if (equals == std::string::npos || equals == 0) throw Error(fmt::format("--attribute {}: expected name=value", word));
  std::string text(trim(word.substr(equals + 1)));
  if (text.size() >= 2 && text.find_first_of("[({") == 0 && text.find_last_of("])}") == text.size() - 1)
    text = text.substr(1, text.size() - 2) + ',';
  const std::string name(trim(word.substr(0, equals)));
  if (text.find(',') == std::string::npos) {
    if (const std::optional<int64_t> whole = parse_number<int64_t>(text)) return {name, *whole};
    if (const std::optional<double> real = parse_number<double>(text)) return {name, *real};
    if (lower_case(text) == "true" || lower_case(text) == "false") return {name, int64_t{lower_case(text) == "true"}};
    return {name, text};
  }
  Shape list;
  for (const std::string& part : split(text, ',')) {
    const std::optional<int64_t> whole = parse_number<int64_t>(trim(part));
    if (!whole && !trim(part).empty()) throw Error(fmt::format("--attribute {}: a list holds whole numbers", word));
    if (whole) list.push_back(*whole);
  }
  return {name, list};
}

TensorInputs::TensorInputs(const std::vector<TensorOperand>& operands) {
  for (const TensorOperand& operand : operands) {
    std::vector<StoredTensor> tensors = read_tensor_file(operand.file);
    if (!operand.key.empty() && std::ranges::count(tensors, operand.key, &StoredTensor::name) == 0)
      throw Error(
          fmt::format("{} has no tensor '{}'; it holds {}", operand.file.string(), operand.key, list_keys(tensors)));
    std::erase_if(tensors,
                  [&](const StoredTensor& stored) { return !operand.key.empty() && stored.name != operand.key; });
    sources_.emplace_back(operand, std::move(tensors));
  }
}

Fixture TensorInputs::fixture_for(const Kernel& kernel) const {
  Dealer dealer(kernel);
  for (const auto& [operand, tensors] : sources_) dealer.add(operand, tensors);
  Fixture fixture;
  fixture.file = description();
  fixture.op = kernel.op_name;
  fixture.inputs = dealer.finish();
  // A dump says nothing of attributes, so the kernel's own stand in for ONNX's defaults.
  for (const auto& [name, limit] : kernel.contract.attributes) {
    if (limit.choices.size() == 1) fixture.attributes[name] = limit.choices[0];
  }
  return fixture;
}

std::string TensorInputs::description() const {
  std::vector<std::string> files;
  for (const auto& [operand, tensors] : sources_) files.push_back(operand.file.string());
  return join(files, " ");
}

}  // namespace warpcheck
