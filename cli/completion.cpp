#include "cli/completion.h"

#include "sim/device/profile.h"
#include "sim/tools/profile/metrics.h"
#include "support/text.h"

namespace softwarp::cli {
namespace {

template <class Map>
std::vector<std::string> keys_of(const Map& map) {
  std::vector<std::string> keys;
  keys.reserve(map.size());
  for (const auto& [key, value] : map) keys.push_back(key);
  return keys;
}

std::vector<std::string> values_for(const std::string& option, std::string_view form) {
  if (option == "--device") return device::builtin_names();
  if (option == "--metric" || option == "--fail-if") return profiler::metric_names();
  if (option == "--set") {
    std::vector<std::string> keys = device::key_names();
    for (std::string& key : keys) key += '=';
    return keys;
  }
  if (form.find('|') == std::string_view::npos) return {};
  const std::vector<std::string_view> choices = split(form, '|');
  return {choices.begin(), choices.end()};
}

std::vector<std::string> candidates(const Vocabulary& vocabulary, std::span<const std::string> words) {
  if (words.size() == 1)
    return words[0].starts_with('-') ? std::vector<std::string>{"--help", "--version"} : keys_of(vocabulary);
  const auto command = vocabulary.find(words[0]);
  if (command == vocabulary.end()) return {};
  const auto& options = command->second;
  const bool starts_program = words[0] != "kernel" && options.contains("--engine");
  for (size_t i = 1; i + 1 < words.size(); ++i) {
    if (starts_program && (words[i] == "--" || !words[i].starts_with('-')))
      return {};  // the rest is the program's
    const auto option = options.find(words[i]);
    if (option == options.end() || option->second.empty()) continue;
    if (++i + 1 == words.size()) return values_for(option->first, option->second);
  }
  if (words.back().starts_with('-')) return keys_of(options);
  return words[0] == "devices" ? device::builtin_names() : std::vector<std::string>{};
}

}  // namespace

std::vector<std::string> completions(const Vocabulary& vocabulary, std::span<const std::string> words) {
  if (words.empty()) return {};
  std::vector<std::string> found = candidates(vocabulary, words);
  std::erase_if(found, [&](const std::string& word) { return !word.starts_with(words.back()); });
  return found;
}

}  // namespace softwarp::cli
