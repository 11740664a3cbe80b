#include "formats/files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>
#include <xxhash.h>

#include <atomic>
#include <fstream>

#include "core/error.hpp"

namespace warpcheck {
namespace {

[[noreturn]] void fail(const Path& path, std::string_view verb, std::string_view why) {
  throw Error(fmt::format("cannot {} {}: {}", verb, path.string(), why));
}

// Returns errno, or 0.
int write_and_close(int file, std::string_view bytes, bool syncs) {
  if (file < 0) return errno;
  int error = 0;
  while (!bytes.empty() && error == 0) {
    const ssize_t written = write(file, bytes.data(), bytes.size());
    if (written >= 0) bytes.remove_prefix(written);
    if (written < 0 && errno != EINTR) error = errno;
  }
  if (error == 0 && syncs && fsync(file) != 0) error = errno;
  return close(file) != 0 && error == 0 ? errno : error;
}

}  // namespace

std::string read_file(const Path& path) {
  std::error_code error;
  const uintmax_t size = std::filesystem::file_size(path, error);
  if (error) fail(path, "read", error.message());
  if (size > kMaxFileBytes) fail(path, "read", "it is larger than 2 GiB");
  std::string bytes(size, '\0');
  std::ifstream stream(path, std::ios::binary);
  if (!stream.read(bytes.data(), static_cast<std::streamsize>(size)))
    fail(path, "read", std::generic_category().message(errno));
  return bytes;
}

void write_atomically(const Path& path, std::string_view bytes) {
  static std::atomic<uint64_t> serial = 0;
  std::error_code ignored;
  int error = 0;
  if (std::filesystem::is_other(path, ignored) || std::filesystem::is_symlink(path, ignored)) {
    // A device, a pipe or a link, such as /dev/stdout, must not be replaced.
    error = write_and_close(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666), bytes, false);
  } else {
    std::filesystem::create_directories(path.parent_path(), ignored);
    const Path draft = path.parent_path() / fmt::format(".{}.{}-{}.tmp", path.filename().string(), getpid(), serial++);
    error = write_and_close(open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666), bytes, true);
    if (error == 0 && std::rename(draft.c_str(), path.c_str()) != 0) error = errno;
    if (error != 0) std::filesystem::remove(draft, ignored);
  }
  if (error != 0) fail(path, "write", std::generic_category().message(error));
}

std::string hash_of(std::string_view bytes) { return fmt::format("{:016x}", XXH3_64bits(bytes.data(), bytes.size())); }

}  // namespace warpcheck
