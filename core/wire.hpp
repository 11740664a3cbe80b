// Copies values between two processes of one build. A struct lists its members once, for both directions:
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

// `Sink` has append(const char* bytes, size_t count), as std::string does.
template <class Sink>
class WireWriter {
 public:
  explicit WireWriter(Sink& sink) : sink_(sink) {}

  template <class... T>
  void operator()(const T&... values) {
    (write(values), ...);
  }

 private:
  void write_bytes(const void* bytes, size_t count) { sink_.append(static_cast<const char*>(bytes), count); }

  template <class T>
  void write(const T& value) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      write_bytes(&value, sizeof(T));
    } else {
      // fields() also serves the reader, so it is not const.
      const_cast<T&>(value).fields(*this);
    }
  }

  void write(const std::string& text) {
    write(text.size());
    write_bytes(text.data(), text.size());
  }

  template <class T>
  void write(const std::vector<T>& list) {
    write(list.size());
    if constexpr (std::is_trivially_copyable_v<T>) {
      if (!list.empty()) write_bytes(list.data(), list.size() * sizeof(T));
    } else {
      for (const T& item : list) write(item);
    }
  }

  template <class T>
  void write(const std::optional<T>& maybe) {
    write(static_cast<uint8_t>(maybe.has_value()));
    if (maybe) write(*maybe);
  }

  template <class Key, class T, class Order>
  void write(const std::map<Key, T, Order>& map) {
    write(map.size());
    for (const auto& [key, value] : map) {
      write(key);
      write(value);
    }
  }

  template <class... T>
  void write(const std::variant<T...>& choice) {
    write(choice.index());
    std::visit([this](const auto& alternative) { this->write(alternative); }, choice);
  }

  Sink& sink_;
};

// Throws std::runtime_error for bytes that end too soon, or that hold an impossible length or alternative.
class WireReader {
 public:
  explicit WireReader(std::string_view bytes) : bytes_(bytes) {}

  template <class... T>
  void operator()(T&... values) {
    (read(values), ...);
  }

 private:
  // Every item takes a byte at least, so a damaged count is caught before it is allocated.
  void require_items(size_t count) const {
    if (count > bytes_.size()) throw std::runtime_error("a message between processes was cut short");
  }

  void read_bytes(void* to, size_t count) {
    require_items(count);
    std::memcpy(to, bytes_.data(), count);
    bytes_.remove_prefix(count);
  }

  template <class T>
  T next() {
    T value{};
    read(value);
    return value;
  }

  size_t next_length() {
    const auto length = next<size_t>();
    require_items(length);
    return length;
  }

  template <class T>
  void read(T& value) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      read_bytes(&value, sizeof(T));
    } else {
      value.fields(*this);
    }
  }

  void read(std::string& text) {
    text.resize(next_length());
    read_bytes(text.data(), text.size());
  }

  template <class T>
  void read(std::vector<T>& list) {
    list.resize(next_length());
    if constexpr (std::is_trivially_copyable_v<T>) {
      if (!list.empty()) read_bytes(list.data(), list.size() * sizeof(T));
    } else {
      for (T& item : list) read(item);
    }
  }

  template <class T>
  void read(std::optional<T>& maybe) {
    const auto has_value = next<uint8_t>();
    maybe.reset();
    if (has_value != 0) maybe = next<T>();
  }

  template <class Key, class T, class Order>
  void read(std::map<Key, T, Order>& map) {
    const size_t length = next_length();
    for (size_t i = 0; i < length; ++i) {
      const auto key = next<Key>();
      read(map[key]);
    }
  }

  template <class... T>
  void read(std::variant<T...>& choice) {
    const auto index = next<size_t>();
    read_alternative<0>(choice, index);
  }

  template <size_t Candidate, class... T>
  void read_alternative(std::variant<T...>& choice, size_t index) {
    if constexpr (Candidate == sizeof...(T)) {
      throw std::runtime_error("a message between processes is of no known kind");
    } else if (index == Candidate) {
      auto& alternative = choice.template emplace<Candidate>();
      read(alternative);
    } else {
      read_alternative<Candidate + 1>(choice, index);
    }
  }

  std::string_view bytes_;
};

// Appends the values to `sink`.
template <class Sink, class... T>
void pack(Sink& sink, const T&... values) {
  WireWriter<Sink> write(sink);
  write(values...);
}

template <class T>
T unpack(std::string_view bytes) {
  T value{};
  WireReader read(bytes);
  read(value);
  return value;
}

}  // namespace warpcheck
