#include "support/io.h"

// The C library's iconv.h. In a conda environment, the plain name finds GNU libiconv's first.
#include <netinet/../iconv.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <system_error>

#include "support/text.h"

namespace softwarp {
namespace {

[[noreturn]] void fail(std::string_view verb, const std::string& path, int error) {
  throw InputError(text("cannot {} {}: {}", verb, path, std::generic_category().message(error)));
}

// iconv takes the byte order from the mark at the start.
std::string utf16_to_utf8(std::string_view bytes) {
  std::string result(2 * bytes.size(), '\0');
  char* from = const_cast<char*>(bytes.data());
  char* to = result.data();
  size_t unread = bytes.size();
  size_t room = result.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (std::bit_cast<intptr_t>(converter) == -1) fail("decode", "UTF-16", errno);
  iconv(converter, &from, &unread, &to, &room);
  iconv_close(converter);
  if (unread != 0) throw InputError(text("the text is not valid UTF-16 at byte {}", bytes.size() - unread));
  result.resize(result.size() - room);
  return result;
}

// Returns errno's value on failure, else 0.
int write_whole(const std::string& path, std::string_view contents) {
  FILE* file = std::fopen(path.c_str(), "we");
  if (!file) return errno;
  const int error = std::fwrite(contents.data(), 1, contents.size(), file) == contents.size() ? 0 : errno;
  return std::fclose(file) == 0 ? error : errno;
}

}  // namespace

void tell_user(std::string_view message) {
  const std::string line = text("softwarp: {}\n", message);
  std::fwrite(line.data(), 1, line.size(), stderr);
}

void print_output(std::string_view output) {
  if (std::fwrite(output.data(), 1, output.size(), stdout) != output.size() || std::fflush(stdout) != 0)
    fail("write", "the output", errno);
}

std::string read_file(const std::string& path, std::optional<Limit> limit) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "re"), std::fclose);
  struct stat status{};
  if (!file || fstat(fileno(file.get()), &status) != 0) fail("read", path, errno);
  if (!limit && !S_ISREG(status.st_mode)) limit = kPipedSize;  // it may never end
  if (limit) limit->check(status.st_size, path);
  std::string contents;
  std::array<char, 1 << 14> buffer{};
  while (const size_t count = std::fread(buffer.data(), 1, buffer.size(), file.get())) {
    if (limit) limit->check(contents.size() + count, path);
    contents.append(buffer.data(), count);
  }
  if (std::ferror(file.get())) fail("read", path, errno);
  return contents;
}

std::string normalize_text(std::string_view bytes) {
  std::string decoded;
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
    decoded = utf16_to_utf8(bytes);
    bytes = decoded;
  }
  while (bytes.starts_with("\xEF\xBB\xBF")) bytes.remove_prefix(3);
  if (bytes.ends_with('\x1A')) bytes.remove_suffix(1);  // DOS's end-of-file mark

  std::string result = replace_all(bytes, "\r\n", "\n");
  std::ranges::replace(result, '\r', '\n');
  return result;
}

void replace_file(const std::string& path, std::string_view contents) {
  // A pipe or a device such as /dev/stdout has to be written in place.
  struct stat status{};
  if (stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode)) {
    if (const int error = write_whole(path, contents)) fail("write", path, error);
    return;
  }
  const std::unique_ptr<char, void (*)(void*)> resolved(realpath(path.c_str(), nullptr), std::free);
  const std::string target = resolved ? resolved.get() : path;
  const std::string draft = text("{}.{}.tmp", target, getpid());
  int error = write_whole(draft, contents);
  if (error == 0 && std::rename(draft.c_str(), target.c_str()) != 0) error = errno;
  if (error != 0) {
    unlink(draft.c_str());
    fail("write", path, error);
  }
}

void check_writable(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode)) {
    if (S_ISDIR(status.st_mode)) fail("write", path, EISDIR);
    return;
  }
  const std::string folder = path.substr(0, path.rfind('/') + 1) + ".";
  if (access(folder.c_str(), W_OK) != 0) fail("write", path, errno);
}

}  // namespace softwarp
