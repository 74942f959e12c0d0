// Structures as bytes and back, for a cache that only this build of softwarp reads.
#pragma once

#include <boost/pfr/core.hpp>
#include <cstring>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "support/io.h"

namespace softwarp {

// Calls visit(field) for each. A structure with a base class needs a version of its own.
template <class T>
struct Fields {
  static void each(T& structure, auto visit) { boost::pfr::for_each_field(structure, visit); }
};

// One function serves both directions, so they cannot differ. Pointers and views come back meaningless.
template <bool kReads>
class Record {
 public:
  explicit Record(std::string_view to_read = {}) : unread_(to_read) {}
  const std::string& written() const { return written_; }

  template <class T>
  void operator()(T& value) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      bytes(&value, sizeof value);
    } else if constexpr (requires { value.use_count(); }) {
      value.reset();
    } else if constexpr (requires { value.has_value(); }) {
      if (count(value.has_value()) != 0) (*this)(value ? *value : value.emplace());
    } else if constexpr (requires { typename T::mapped_type; }) {
      std::vector<std::pair<typename T::key_type, typename T::mapped_type>> pairs(value.begin(), value.end());
      (*this)(pairs);
      value.insert(pairs.begin(), pairs.end());
    } else if constexpr (requires { value.second; }) {
      (*this)(value.first);
      (*this)(value.second);
    } else if constexpr (requires { value.resize(0); }) {
      value.resize(count(value.size()));
      if constexpr (std::is_trivially_copyable_v<typename T::value_type>) {
        bytes(value.data(), value.size() * sizeof(typename T::value_type));
      } else {
        for (auto& element : value) (*this)(element);
      }
    } else {
      Fields<T>::each(value, [this](auto& field) { (*this)(field); });
    }
  }

 private:
  uint32_t count(uint32_t value) { return (*this)(value), value; }

  void bytes(void* first, size_t size) {
    if constexpr (kReads) {
      if (unread_.copy(static_cast<char*>(first), size) != size)
        throw InputError("a cached record is cut short");
      unread_.remove_prefix(size);
    } else {
      written_.append(static_cast<const char*>(first), size);
    }
  }

  std::string_view unread_;
  std::string written_;
};

template <class T>
std::string to_record(T value) {
  Record<false> record;
  record(value);
  return record.written();
}

template <class T>
T from_record(std::string_view bytes) {
  T value{};
  Record<true>{bytes}(value);
  return value;
}

}  // namespace softwarp
