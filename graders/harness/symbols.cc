#include "harness/symbols.h"

#include <climits>
#include <cstdlib>
#include <sstream>

#include "support/files.h"
#include "support/process.h"

namespace kata::grader {
namespace {

bool IsCandidates(const Place& place) {
  for (const char* foreign :
       {"/include/c++/", "/include/absl/", "/include/gtest/", "/usr/include/", "/lib/gcc/",
        "/lib/clang/", "/katas/include/kata/", "/graders/sim/"}) {
    if (place.file.find(foreign) != std::string::npos) return false;
  }
  const bool adapter =
      place.file.find("/graders/") != std::string::npos &&
      (place.file.ends_with("/adapter.cc") || place.file.ends_with("/interface.h"));
  return place.line > 0 && !adapter;
}

}  // namespace

std::string Place::Short() const {
  return file.substr(file.rfind('/') + 1) + ":" + std::to_string(line);
}

std::string Place::Code() const {
  static std::map<std::string, std::vector<std::string>> sources;
  if (!sources.contains(file)) sources[file] = Lines(ReadFile(file).value_or(""));
  const std::vector<std::string>& lines = sources[file];
  return line > 0 && line <= static_cast<int>(lines.size()) ? Trim(lines[line - 1]) : "";
}

Frames FramesOf(const sim::Stack& stack) { return {stack.frames, stack.frames + stack.size}; }

Symbols::Symbols(const std::string& module, const std::set<std::uint64_t>& offsets) {
  if (offsets.empty()) return;
  Command command = {.arguments = {"addr2line", "--addresses", "--functions", "--demangle",
                                   "--inlines", "--exe=" + module}};
  for (const std::uint64_t offset : offsets) {
    command.arguments.push_back((std::ostringstream() << std::hex << offset).str());
  }
  // An address, then two lines for each function at it.
  std::istringstream answer(RunCommand(command).output);
  std::vector<Place>* places = nullptr;
  std::map<std::string, std::string> real_paths;
  for (std::string first, second; std::getline(answer, first);) {
    if (first.starts_with("0x")) {
      places = &places_[std::stoull(first, nullptr, 16)];
    } else if (places != nullptr && !first.starts_with("addr2line:") &&
               std::getline(answer, second)) {
      const std::size_t colon = second.rfind(':');
      const std::string file = second.substr(0, colon);
      // The command compiles the candidate's file through a link.
      if (!real_paths.contains(file)) real_paths[file] = RealPath(file);
      places->push_back({first, real_paths[file], std::atoi(second.c_str() + colon + 1)});
    }
  }
}

const std::vector<Place>& Symbols::At(std::uint64_t offset) const {
  static const std::vector<Place> kNowhere;
  const auto found = places_.find(offset);
  return found == places_.end() ? kNowhere : found->second;
}

Place Symbols::InSolution(const Frames& frames) const {
  for (const std::uint64_t frame : frames) {
    for (const Place& place : At(frame)) {
      if (IsCandidates(place)) return place;
    }
  }
  return {};
}

bool Symbols::CallsAnAtomic(const Frames& frames) const {
  bool atomic = false;
  for (const std::uint64_t frame : frames) {
    for (const Place& place : At(frame)) {
      if (IsCandidates(place)) return atomic;
      atomic = place.Short().starts_with("atomic");
      if (!atomic) return false;
    }
  }
  return false;
}

}  // namespace kata::grader
