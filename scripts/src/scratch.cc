#include "scratch.h"

#include <sys/stat.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <filesystem>

#include "catalog.h"
#include "context.h"

namespace kata::cli {

Scratch::Scratch() : folder_(BuildFolder() + "/scratch") {
  std::error_code seen_below;
  std::filesystem::create_directories(folder_, seen_below);
  SweepOlderThan(folder_, 1);
  folder_ += "/XXXXXX";
  if (mkdtemp(folder_.data()) == nullptr) {
    throw Refusal("cannot write in " + BuildFolder() + ": " + std::strerror(errno) +
                  ". Make room there, or make it writable");
  }
}

Scratch::~Scratch() {
  std::error_code swept_later;
  std::filesystem::remove_all(folder_, swept_later);
}

void SweepOlderThan(const std::string& folder, int days) {
  for (const std::string& path : FilesIn(folder, "")) {
    struct stat status = {};
    std::error_code swept_later;
    if (lstat(path.c_str(), &status) == 0 &&
        std::time(nullptr) - status.st_mtime > days * 86'400L) {
      std::filesystem::remove_all(path, swept_later);
    }
  }
}

}  // namespace kata::cli
