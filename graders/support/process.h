// Runs another program. No shell is involved, so an argument may hold any character.

#ifndef GRADERS_SUPPORT_PROCESS_H_
#define GRADERS_SUPPORT_PROCESS_H_

#include <string>
#include <vector>

namespace kata {

struct Command {
  std::vector<std::string> arguments;    // The program first; it is looked up in PATH.
  std::vector<std::string> environment;  // "NAME=value" sets a variable, and "NAME" unsets it.
  std::string directory;

  enum class Streams {
    kCaptured,     // No input. Both outputs go to Finished::output.
    kOutputOnly,   // Likewise, but errors go where ours do.
    kInteractive,  // It shares our terminal.
  };
  Streams streams = Streams::kCaptured;

  bool fixed_addresses = false;  // Without address randomisation, where the system allows that.
  int cpu_seconds = 0;           // Limits on each of its processes, unless zero.
  long memory_bytes = 0;
};

struct Finished {
  int status = 0;  // The exit status; 127 if it could not start; 128 plus a signal's number.
  std::string output;
  double cpu_seconds = 0;  // With that of the children that it waited for.
};

// A program under way. Unless it is interactive, it and its children end when this object does,
// and when this process is interrupted or terminated.
class Process {
 public:
  explicit Process(const Command& command);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  // Whether it has ended, without waiting.
  bool Ended() const;
  Finished Wait();

 private:
  int pid_;
  int output_;
  bool grouped_;
};

inline Finished RunCommand(const Command& command) { return Process(command).Wait(); }

// Adds to what happens, in a signal handler, before an interrupted process dies.
void OnInterrupt(void (*clean_up)());

}  // namespace kata

#endif  // GRADERS_SUPPORT_PROCESS_H_
