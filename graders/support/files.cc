#include "support/files.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <system_error>

namespace kata {

std::optional<std::string> ReadFile(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) return std::nullopt;
  std::ostringstream text;
  text << file.rdbuf();
  return text.str();
}

Draft::Draft(const std::string& path, const std::string& text, Durability durability)
    : path_(path), draft_(path + ".part" + std::to_string(getpid())), durability_(durability) {
  std::error_code error;
  std::filesystem::create_directories(std::filesystem::absolute(path).parent_path(), error);
  if (error) Fail(error.value());
  std::FILE* file = std::fopen(draft_.c_str(), "we");
  bool written = file != nullptr && std::fwrite(text.data(), 1, text.size(), file) == text.size() &&
                 std::fflush(file) == 0 &&
                 (durability == Durability::kCache || fsync(fileno(file)) == 0);
  if (file != nullptr && std::fclose(file) != 0) written = false;
  if (!written) Fail(errno);
}

Draft::~Draft() { unlink(draft_.c_str()); }

void Draft::Commit() const {
  if (rename(draft_.c_str(), path_.c_str()) != 0) Fail(errno);
  if (durability_ == Durability::kCache) return;
  // The new name must reach the disk before whatever the caller replaces next.
  const int folder =
      open(std::filesystem::absolute(path_).parent_path().c_str(), O_RDONLY | O_CLOEXEC);
  fsync(folder);
  close(folder);
}

void Draft::Fail(int error) const {
  unlink(draft_.c_str());
  throw std::system_error(error, std::generic_category(), "cannot write " + path_);
}

void WriteFile(const std::string& path, const std::string& text, Durability durability) {
  Draft(path, text, durability).Commit();
}

std::string RealPath(const std::string& path) {
  std::error_code error;
  const std::filesystem::path real = std::filesystem::canonical(path, error);
  return error ? path : real.string();
}

std::vector<std::string> Lines(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) {
    if (line.ends_with('\r')) line.pop_back();
    lines.push_back(line);
  }
  return lines;
}

std::string Trim(const std::string& text) {
  const std::size_t begin = text.find_first_not_of(" \t\r\n");
  return begin == std::string::npos
             ? ""
             : text.substr(begin, text.find_last_not_of(" \t\r\n") + 1 - begin);
}

void ReplaceAll(std::string& text, const std::string& from, const std::string& to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
}

bool Contains(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

}  // namespace kata
