#include "target.h"

#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>

#include "context.h"
#include "support/files.h"
#include "wrong.h"

namespace kata::cli {

std::string Target::Words() const {
  if (own) return kata.name;
  return kata.name + " " + (file == kata.Reference() ? "--reference" : Quoted(Shown(file)));
}

Target FindTarget(const Kata& kata, const std::string& file, bool reference) {
  namespace fs = std::filesystem;
  constexpr std::uintmax_t kMaxSize = 1 << 20;
  if (reference && !file.empty()) throw Refusal("give a file or --reference, not both");
  std::error_code missing;
  const std::string own = fs::exists(kata.Attempt(), missing) ? kata.Attempt() : kata.Skeleton();
  Target target = {kata, reference      ? kata.Reference()
                         : file.empty() ? own
                                        : fs::absolute(file).string()};
  // Not where it would take `..` back across a link.
  if (!Contains(target.file, "..")) target.file = fs::path(target.file).lexically_normal();
  const std::string name = Shown(target.file);
  if (access(target.file.c_str(), R_OK) != 0) {
    throw Refusal("cannot read " + name + ": " + std::strerror(errno) +
                  ". Check the path, or run " + Typed("start " + kata.name));
  }
  if (fs::is_directory(target.file)) {
    throw Refusal(name + " is a directory. Name the header in it, such as " +
                  (fs::path(name) / (kata.name + ".h")).string());
  }
  if (!fs::is_regular_file(target.file))
    throw Refusal(name + " is not an ordinary file. Save the solution in one");
  if (fs::file_size(target.file) > kMaxSize) {
    throw Refusal(name + " is larger than 1 MiB, the limit for a solution. Is it the right file?");
  }
  target.own = RealPath(target.file) == RealPath(own);
  target.source = target.file;
  if (target.file.ends_with(".patch")) {
    const std::string code = ReadWrongSolution(target.file).Code();
    target.source = BuildFolder() + "/patched/" + Digest(code) + "/" + kata.name + ".h";
    if (!fs::exists(target.source)) WriteFile(target.source, code);
  }
  return target;
}

}  // namespace kata::cli
