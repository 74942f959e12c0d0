// The files in profiles/ and generations/, compiled in so that the libraries need nothing beside them.
#pragma once

#include <span>

#include "support/embedded_file.h"

namespace softwarp::device {

std::span<const EmbeddedFile> profile_files();
std::span<const EmbeddedFile> generation_files();

}  // namespace softwarp::device
