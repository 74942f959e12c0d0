// Fills the templates in templates/. They escape every value, so a user's text stays text. The pages have no
// scripts, and load nothing.
#pragma once

#include <string>

#include <nlohmann/json.hpp>

namespace softwarp::report::html {

using Data = nlohmann::json;

// `page` is a template's file name. `data` has the page's `title`, and whatever else that template names.
std::string render(const std::string& page, const Data& data);

// A length on the page, to a tenth of a pixel.
std::string pixels(double length);

}  // namespace softwarp::report::html
