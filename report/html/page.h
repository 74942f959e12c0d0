// What every HTML report is built from. The pages have no scripts, and load nothing.
#pragma once

#include <string>
#include <string_view>

namespace softwarp::report::html {

// For text between tags, and in quoted attributes.
std::string escape(std::string_view raw);
// `body` is HTML already.
std::string page(std::string_view title, std::string_view body);
std::string figure(std::string_view drawing, std::string_view caption);

}  // namespace softwarp::report::html
