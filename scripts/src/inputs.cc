#include "inputs.h"

#include <sys/stat.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <ctime>
#include <sstream>
#include <utility>

#include "context.h"
#include "support/files.h"

namespace kata::cli {
namespace {

std::int64_t Nanoseconds(const timespec& time) {
  return std::int64_t{1'000'000'000} * time.tv_sec + time.tv_nsec;
}

// What stands in quotes or angle brackets after each `include`. A name too many does no harm.
std::vector<std::string> IncludedNames(const std::string& code) {
  const std::string word = "include";
  std::vector<std::string> names;
  for (std::size_t at = code.find(word); at != std::string::npos; at = code.find(word, at + 1)) {
    const std::size_t open = code.find_first_not_of(" \t(", at + word.size());
    if (open == std::string::npos || (code[open] != '"' && code[open] != '<')) continue;
    const std::size_t close = code.find_first_of(code[open] == '"' ? "\"\n" : ">\n", open + 1);
    names.push_back(code.substr(open + 1, close - open - 1));
  }
  return names;
}

}  // namespace

bool IsLibraryHeader(const std::string& path) {
  for (const char* part :
       {"/usr/include/", "/include/c++/", "/include/absl/", "/lib/gcc/", "/lib/clang/"}) {
    if (Contains(path, part)) return true;
  }
  return false;
}

std::vector<std::string> Prerequisites(const std::string& rule,
                                       const std::filesystem::path& folder) {
  std::vector<std::string> files(1);
  for (std::size_t i = rule.find(": ") + 1; i < rule.size(); ++i) {
    const char next = rule[i + 1];
    if ((rule[i] == '\\' && (next == ' ' || next == '#')) || (rule[i] == '$' && next == '$')) {
      files.back() += rule[++i];
    } else if ((rule[i] == '\\' && next == '\n') || rule[i] == ' ' || rule[i] == '\n') {
      if (!files.back().empty()) files.emplace_back();
    } else {
      files.back() += rule[i];
    }
  }
  files.pop_back();
  for (std::string& file : files) {
    if (!file.starts_with('/')) file = folder / file;
  }
  return files;
}

bool ChangedSince(const std::string& file, const std::string& built) {
  struct stat input = {};
  struct stat output = {};
  // A time in the future is from another clock, and would count as a change at every call.
  return stat(file.c_str(), &input) == 0 && stat(built.c_str(), &output) == 0 &&
         Nanoseconds(input.st_ctim) > Nanoseconds(output.st_mtim) &&
         input.st_ctime <= std::time(nullptr);
}

std::string Stamp(const std::string& file) {
  struct stat status = {};
  stat(file.c_str(), &status);
  return std::to_string(status.st_size) + "@" + std::to_string(Nanoseconds(status.st_ctim));
}

Inputs::Inputs(const std::vector<std::string>& files, std::vector<std::string> folders)
    : folders_(std::move(folders)) {
  for (const char* variable : {"CPATH", "CPLUS_INCLUDE_PATH"}) {
    const char* value = std::getenv(variable);
    if (value == nullptr || *value == '\0') continue;
    std::istringstream list(std::string(value) + ":");
    for (std::string folder; std::getline(list, folder, ':');)
      folders_.push_back(std::filesystem::absolute(folder.empty() ? "." : folder));
  }
  for (const std::string& file : files) Add(file);
}

void Inputs::Add(const std::string& file) {
  const auto [entry, is_new] = states_.try_emplace(file, "missing");
  struct stat status = {};
  if (!is_new || stat(file.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return;
  if (IsLibraryHeader(file)) {
    entry->second = Stamp(file);
    return;
  }
  const std::string code = ReadFile(file).value_or("unreadable");
  entry->second = cli::Digest(code);
  // A real path, or two headers that name each other through `..` would give ever longer ones.
  const std::filesystem::path beside = RealPath(std::filesystem::path(file).parent_path());
  for (const std::string& name : IncludedNames(code)) {
    Add(beside / name);
    for (const std::string& folder : folders_) Add(std::filesystem::path(folder) / name);
  }
}

std::string Inputs::Digest() const {
  std::string all;
  for (const std::string& folder : folders_) all += folder + "\n";
  for (const auto& [file, state] : states_) all += file + "\n" + state + "\n";
  return cli::Digest(all);
}

bool Inputs::Agrees(const Inputs& other) const {
  return std::all_of(states_.begin(), states_.end(), [&](const auto& entry) {
    const auto same_file = other.states_.find(entry.first);
    return same_file == other.states_.end() || same_file->second == entry.second;
  });
}

std::vector<std::string> Inputs::Beyond(const Inputs& other) const {
  std::vector<std::string> files;
  for (const auto& entry : states_) {
    if (!other.states_.contains(entry.first)) files.push_back(entry.first);
  }
  return files;
}

}  // namespace kata::cli
