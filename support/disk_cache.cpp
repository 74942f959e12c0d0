// A file holds its whole key, the object and a checksum. So a clash of names or a damaged file is only a
// miss.
#include "support/disk_cache.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <vector>

#include "support/io.h"
#include "support/text.h"

namespace softwarp {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kSuffix = ".softwarp-code";
constexpr size_t kHashLength = 16;

std::string hash_of(std::string_view bytes) { return text("{:016x}", std::hash<std::string_view>{}(bytes)); }

}  // namespace

// The linker puts a hash of the whole file, its build ID, in the first page.
std::string DiskCache::identity_of(const fs::path& library) {
  std::string page(4096, '\0');
  std::ifstream(library, std::ios::binary).read(page.data(), std::ssize(page));
  return hash_of(page);
}

// Whoever can write there can make us run their code.
bool DiskCache::is_private() const {
  struct stat status{};
  return options_.bytes != 0 && stat(options_.folder.c_str(), &status) == 0 && S_ISDIR(status.st_mode) &&
         status.st_uid == geteuid() && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

fs::path DiskCache::path_of(const std::string& key) const {
  return fs::path(options_.folder) / hash_of(key).append(kSuffix);
}

std::optional<std::string> DiskCache::find(const std::string& name) const {
  const std::string key = build_ + name + '\0';
  const fs::path path = path_of(key);
  std::error_code ignored;
  if (!is_private() || !fs::is_regular_file(path, ignored)) return std::nullopt;
  std::string contents;
  try {
    contents = read_file(path);
  } catch (const InputError&) {
    return std::nullopt;
  }
  if (contents.size() < key.size() + kHashLength || !contents.starts_with(key)) return std::nullopt;
  std::string object = contents.substr(key.size(), contents.size() - key.size() - kHashLength);
  if (!contents.ends_with(hash_of(object))) return std::nullopt;
  fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
  return object;
}

void DiskCache::keep(const std::string& name, const std::string& object) const {
  const std::string key = build_ + name + '\0';
  if (options_.folder.empty() || key.size() + object.size() + kHashLength > options_.bytes) return;
  std::error_code ignored;
  fs::create_directories((fs::path(options_.folder) / "").parent_path().parent_path(), ignored);
  mkdir(options_.folder.c_str(), S_IRWXU);
  if (!is_private()) return;

  const fs::path path = path_of(key);
  std::string draft = path.string() + ".XXXXXX";
  const int file = mkstemp(draft.data());  // which only its owner can read
  if (file < 0) return;
  const std::string contents = key + object + hash_of(object);
  const bool is_whole = write(file, contents.data(), contents.size()) == std::ssize(contents);
  if (close(file) != 0 || !is_whole || rename(draft.c_str(), path.c_str()) != 0) unlink(draft.c_str());
  // Trimming reads the whole folder, so after the first time it waits for a part of the limit.
  const uint64_t part = (options_.bytes / 16) + 1;
  const uint64_t before = kept_.fetch_add(contents.size());
  if (before == 0 || before / part != (before + contents.size()) / part) trim();
}

// Those unused for longest go first, and so in time do drafts that a process left behind.
void DiskCache::trim() const {
  struct Entry {
    fs::file_time_type used;
    uint64_t size;
    fs::path path;
  };
  std::vector<Entry> entries;
  std::error_code error;
  for (fs::directory_iterator file(options_.folder, error); !error && file != fs::directory_iterator();
       file.increment(error)) {
    if (file->path().filename().string().find(kSuffix) != kHashLength) continue;
    std::error_code is_gone;
    const uint64_t size = file->file_size(is_gone);
    if (!is_gone) entries.push_back({file->last_write_time(is_gone), size, file->path()});
  }
  std::ranges::sort(entries, std::greater{}, &Entry::used);
  uint64_t total = 0;
  for (const Entry& entry : entries) {
    total += entry.size;
    if (total > options_.bytes) fs::remove(entry.path, error);
  }
}

}  // namespace softwarp
