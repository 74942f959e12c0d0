#include "support/source_files.h"

#include <filesystem>

#include "support/io.h"
#include "support/text.h"

namespace softwarp {

const std::vector<std::string>& SourceFiles::lines_of(const std::string& file) {
  constexpr uintmax_t kLargestSource = 16 << 20;
  const auto [entry, is_new] = files_.try_emplace(file);
  std::error_code ignored;
  if (!is_new || std::filesystem::file_size(file, ignored) > kLargestSource) return entry->second;
  try {
    const std::string contents = normalize_text(read_file(file));
    for (const std::string_view line : split(contents, '\n')) entry->second.emplace_back(line);
  } catch (const InputError&) {
    entry->second.clear();
  }
  return entry->second;
}

std::string SourceFiles::line(const std::string& file, size_t number) {
  const std::vector<std::string>& lines = lines_of(file);
  return number - 1 < lines.size() ? lines[number - 1] : "";
}

}  // namespace softwarp
