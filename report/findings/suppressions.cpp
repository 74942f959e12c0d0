#include "report/findings/suppressions.h"

#include <fnmatch.h>

#include <algorithm>
#include <iomanip>
#include <sstream>

#include "report/model/kernel_names.h"
#include "support/io.h"
#include "support/text.h"

namespace softwarp::report {
namespace {

bool matches(const std::string& pattern, const std::string& name) {
  return !name.empty() && fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
}

bool matches_kernel(const std::string& pattern, const std::string& kernel) {
  return pattern == kernel || matches(pattern, kernel) || matches(pattern, bare_name(kernel));
}

}  // namespace

Suppressions::Suppressions(const std::string& path) {
  constexpr Limit kSize{1 << 20, "bytes of suppressions"};
  const std::string contents = path.empty() ? "" : normalize_text(read_file(path, kSize));
  for (size_t number = 1; const std::string_view line : split(contents, '\n')) {
    try {
      if (!trim(line).empty() && !trim(line).starts_with('#')) rules_.push_back(read_rule(line));
    } catch (const InputError& error) {
      throw InputError(text("{}:{}: {}", path, number, error.what()));
    }
    ++number;
  }
}

Suppressions::Rule Suppressions::read_rule(std::string_view line) {
  Rule rule;
  const std::map<std::string, std::string*, std::less<>> fields = {
      {"kind", &rule.kind}, {"kernel", &rule.kernel}, {"file", &rule.file}};
  std::istringstream words{std::string(line)};
  for (std::string key; (words >> std::ws).peek() != '#' && std::getline(words, key, '=');) {
    const auto field = fields.find(trim(key));
    if (field == fields.end() || words.eof())
      throw InputError(text("expected kind=, kernel= or file=, not '{}'", trim(key)));
    if (!field->second->empty())
      throw InputError(text("{} stands twice; give each its own line", field->first));
    if (!(words >> std::quoted(*field->second)) || field->second->empty())
      throw InputError(text("{}= needs a pattern", field->first));
  }
  if (!rule.kind.empty() &&
      std::ranges::none_of(kind_names(), [&](const std::string& kind) { return matches(rule.kind, kind); }))
    throw InputError(
        text("no kind of finding is called '{}'{}", rule.kind, suggestion(rule.kind, kind_names())));
  return rule;
}

// Where the memory was allocated says nothing about whose bug it is.
bool Suppressions::cover(const Defect& defect) const {
  return std::ranges::any_of(rules_, [&](const Rule& rule) {
    bool has_kernel = rule.kernel.empty() || matches_kernel(rule.kernel, defect.kernel);
    bool has_file = rule.file.empty();
    for (const Defect::Event& event : defect.events) {
      if (event.action == "allocated" && defect.kind != Defect::Kind::Leak) continue;
      has_kernel = has_kernel || matches_kernel(rule.kernel, event.kernel);
      has_file = has_file || matches(rule.file, event.file) || matches("*/" + rule.file, event.file);
    }
    return has_kernel && has_file && (rule.kind.empty() || matches(rule.kind, name_of(defect.kind)));
  });
}

}  // namespace softwarp::report
