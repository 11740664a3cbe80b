// Copies values between two processes of one build. A struct lists its members once:
//
//   void fields(auto& visit) { visit(name, shape); }
//
// The bytes are never stored, so they have no version. Every case passes through here, so there are no streams.
#pragma once

#include <cstdint>
#include <cstring>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>
#include <vector>

namespace warpcheck {

// `Bytes` moves raw bytes one way or the other; the walk over a value is the same for both.
template <class Bytes>
class Wire {
 public:
  explicit Wire(Bytes bytes) : bytes_(bytes) {}

  template <class... T>
  void operator()(T&... values) {
    (move(values), ...);
  }

 private:
  size_t length(size_t count) {
    move(count);
    return count;
  }

  template <class T>
  void move(T& value) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      bytes_.move(&value, sizeof(T));
    } else {
      value.fields(*this);
    }
  }

  void move(std::string& text) {
    text.resize(length(text.size()));
    bytes_.move(text.data(), text.size());
  }

  template <class T>
  void move(std::vector<T>& list) {
    list.resize(length(list.size()));
    if constexpr (std::is_trivially_copyable_v<T>) {
      if (!list.empty()) bytes_.move(list.data(), list.size() * sizeof(T));
    } else {
      for (T& item : list) move(item);
    }
  }

  template <class T>
  void move(std::optional<T>& maybe) {
    if (length(maybe ? 1 : 0) == 0) return;
    if (!maybe) maybe.emplace();
    move(*maybe);
  }

  template <class Key, class T, class Order>
  void move(std::map<Key, T, Order>& map) {
    const size_t count = length(map.size());
    auto entry = map.begin();
    for (size_t i = 0; i < count; ++i) {
      Key key = Bytes::kReads ? Key{} : (entry++)->first;
      move(key);
      move(map[key]);
    }
  }

  template <class... T>
  void move(std::variant<T...>& choice) {
    const size_t wanted = length(choice.index());
    size_t index = 0;
    ((index++ == wanted ? move(Bytes::kReads ? choice.template emplace<T>() : std::get<T>(choice)) : void()), ...);
  }

  Bytes bytes_;
};

struct WireSink {
  static constexpr bool kReads = false;
  std::string* bytes;
  void move(const void* from, size_t count) const { bytes->append(static_cast<const char*>(from), count); }
};

struct WireSource {
  static constexpr bool kReads = true;
  std::string_view bytes;
  void move(void* to, size_t count) {
    if (count > bytes.size()) throw std::runtime_error("a message between processes was cut short");
    std::memcpy(to, bytes.data(), count);
    bytes.remove_prefix(count);
  }
};

// Appends to `bytes`.
template <class... T>
void pack(std::string& bytes, const T&... values) {
  Wire(WireSink{&bytes})(const_cast<T&>(values)...);
}

template <class T>
T unpack(std::string_view bytes) {
  T value{};
  Wire(WireSource{bytes})(value);
  return value;
}

}  // namespace warpcheck
