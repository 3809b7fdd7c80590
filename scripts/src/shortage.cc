#include "shortage.h"

#include <algorithm>
#include <csignal>
#include <initializer_list>
#include <new>
#include <system_error>

#include "support/files.h"

namespace kata::cli {
namespace {

constexpr char kMoreProcesses[] = "Raise `ulimit -u`, or close other programs.";
constexpr char kMoreMemory[] =
    "Use a shell with `ulimit -v unlimited` and `ulimit -d unlimited`, or close other programs.";

bool ContainsAny(const std::string& text, std::initializer_list<const char*> parts) {
  return std::any_of(parts.begin(), parts.end(),
                     [&](const char* part) { return Contains(text, part); });
}

// Without the lines about a place in the code, or that quote it: these may hold any words.
std::string ToolsOwnLines(const std::string& output) {
  std::string own;
  bool quoting = false;
  for (const std::string& line : Lines(output)) {
    const std::size_t colon = line.find(": ");
    const bool place = colon != std::string::npos && colon > 0 && line[colon - 1] >= '0' &&
                       line[colon - 1] <= '9' && line.find(':') < colon;
    // g++ puts a quoted line after "NUMBER | ", and clang 14 right below the place.
    if (!place && !quoting && !Contains(line, " | ")) own += line + "\n";
    quoting = place;
  }
  return own;
}

}  // namespace

std::string Shortage(const std::string& tool, const Command& command, const Finished& run) {
  if (run.status == 0) return "";
  const std::string said = ToolsOwnLines(run.output);
  if (Contains(said, "Resource temporarily unavailable"))
    return "the system refused to start a process or a thread for " + tool + ". " + kMoreProcesses;
  // The kernel kills a process when memory runs out, and also at its limit of processor time.
  const bool out_of_time = command.cpu_seconds != 0 && run.cpu_seconds > command.cpu_seconds - 1;
  const bool killed =
      run.status == 128 + SIGKILL || ContainsAny(said, {"Killed signal", "[Killed]", ": Killed"});
  const bool refused = ContainsAny(
      said, {"Cannot allocate memory", "out of memory", "memory exhausted", "std::bad_alloc"});
  if ((killed && !out_of_time) || (refused && command.memory_bytes == 0))
    return tool + " ran out of memory. " + kMoreMemory;
  return "";
}

std::string WithRemedy(const std::exception& error) {
  std::string message = error.what();
  const auto* system = dynamic_cast<const std::system_error*>(&error);
  const std::error_code code = system == nullptr ? std::error_code() : system->code();
  if (code == std::errc::resource_unavailable_try_again) return message + ". " + kMoreProcesses;
  if (code == std::errc::not_enough_memory ||
      dynamic_cast<const std::bad_alloc*>(&error) != nullptr)
    return std::string("the command ran out of memory. ") + kMoreMemory;
  return message;
}

std::string SanitizerRemedy(const std::string& output) {
  if (!ContainsAny(output,
                   {"unexpected memory mapping", "incompatible memory layout", "ADDR_NO_RANDOMIZE",
                    "can not mmap the shadow memory", "failed to allocate"})) {
    return "";
  }
  return "ThreadSanitizer cannot lay out its memory. It needs `ulimit -v unlimited`, and with this "
         "kernel it may need address randomisation off, which a container can forbid. Run "
         "`sudo sysctl vm.mmap_rnd_bits=28` on the host, or start the container with "
         "`--security-opt seccomp=unconfined`.";
}

}  // namespace kata::cli
