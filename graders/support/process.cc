#include "support/process.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <system_error>

#include "support/files.h"

namespace kata {
namespace {

constexpr int kInterrupts[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE};

volatile std::sig_atomic_t groups[16];  // The process groups under way.
void (*volatile clean_ups[4])();

// SIGTERM first, so that the compiler and ninja take their half-written files away.
void EndGroup(int pid) {
  kill(-pid, SIGTERM);
  for (int waited = 0; waited < 1000 && waitpid(pid, nullptr, WNOHANG) == 0; ++waited) usleep(2000);
  kill(-pid, SIGKILL);
}

void Interrupted(int signal) {
  for (const int pid : groups) {
    if (pid != 0) EndGroup(pid);
  }
  for (const auto clean_up : clean_ups) {
    if (clean_up != nullptr) clean_up();
  }
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void CatchInterrupts() {
  for (const int signal : kInterrupts) {
    if (std::signal(signal, Interrupted) == SIG_IGN && signal == SIGHUP)
      std::signal(signal, SIG_IGN);
  }
}

void ReplaceGroup(int from, int to) {
  for (volatile std::sig_atomic_t& group : groups) {
    if (group != from) continue;
    group = to;
    return;
  }
}

void Limit(int resource, rlim_t most) {
  const rlimit limit = {most, most};
  if (most != 0) setrlimit(resource, &limit);
}

[[noreturn]] void Become(const Command& command, int output) {
  for (const int signal : kInterrupts) std::signal(signal, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  if (command.streams != Command::Streams::kInteractive) {
    setpgid(0, 0);
    std::signal(SIGTTOU, SIG_IGN);  // It is not in the foreground, and may show progress.
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(output, STDOUT_FILENO);
    if (command.streams == Command::Streams::kCaptured) dup2(output, STDERR_FILENO);
  }
  for (const std::string& setting : command.environment) {
    Contains(setting, "=") ? putenv(const_cast<char*>(setting.c_str())) : unsetenv(setting.c_str());
  }
  if (command.fixed_addresses) personality(personality(0xffffffff) | ADDR_NO_RANDOMIZE);
  Limit(RLIMIT_CPU, command.cpu_seconds);
  Limit(RLIMIT_AS, command.memory_bytes);
  std::vector<char*> arguments;
  arguments.reserve(command.arguments.size() + 1);
  for (const std::string& argument : command.arguments)
    arguments.push_back(const_cast<char*>(argument.c_str()));
  arguments.push_back(nullptr);
  if (command.directory.empty() || chdir(command.directory.c_str()) == 0)
    execvp(arguments[0], arguments.data());
  std::fprintf(stderr, "cannot run %s: %s\n", arguments[0], std::strerror(errno));
  _exit(127);
}

}  // namespace

Process::Process(const Command& command)
    : output_(memfd_create("output", MFD_CLOEXEC)),
      grouped_(command.streams != Command::Streams::kInteractive) {
  fcntl(output_, F_SETFL, O_APPEND);
  std::signal(SIGCHLD, SIG_DFL);
  if (grouped_) CatchInterrupts();
  std::fflush(nullptr);
  // No interrupt may fall between the fork and the note of its group.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, &before);
  pid_ = output_ < 0 ? -1 : fork();
  const int error = errno;
  if (pid_ == 0) Become(command, output_);
  if (pid_ > 0 && grouped_) {
    setpgid(pid_, pid_);
    ReplaceGroup(0, pid_);
  }
  sigprocmask(SIG_SETMASK, &before, nullptr);
  if (pid_ < 0)
    throw std::system_error(error, std::generic_category(), "cannot start " + command.arguments[0]);
}

Process::~Process() {
  if (pid_ > 0 && grouped_) {
    EndGroup(pid_);
    waitpid(pid_, nullptr, 0);
    ReplaceGroup(pid_, 0);
  }
  close(output_);
}

bool Process::Ended() const {
  siginfo_t info = {};
  return waitid(P_PID, pid_, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

Finished Process::Wait() {
  // Ctrl-C belongs to an interactive program, such as gdb, while it runs.
  const auto handler = grouped_ ? nullptr : std::signal(SIGINT, SIG_IGN);
  int status = 0;
  rusage usage = {};
  while (wait4(pid_, &status, 0, &usage) < 0 && errno == EINTR) {
  }
  if (grouped_) {
    kill(-pid_, SIGKILL);  // Whatever it left behind.
    ReplaceGroup(pid_, 0);
  } else {
    std::signal(SIGINT, handler);
  }
  pid_ = 0;
  timeval used = {};
  timeradd(&usage.ru_utime, &usage.ru_stime, &used);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
          ReadFile("/proc/self/fd/" + std::to_string(output_)).value_or(""),
          used.tv_sec + used.tv_usec / 1e6};
}

void OnInterrupt(void (*clean_up)()) {
  CatchInterrupts();
  for (auto& slot : clean_ups) {
    if (slot != nullptr && slot != clean_up) continue;
    slot = clean_up;
    return;
  }
}

}  // namespace kata
