// Functions of the program that hear why calls fail.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

namespace softwarp::core {

uint64_t add_error_listener(std::function<void(std::string message)> listener);
// False if there is none with that handle.
bool remove_error_listener(uint64_t handle);
void tell_error_listeners(const std::string& message);

}  // namespace softwarp::core
