// Which file a verb is about.

#ifndef SCRIPTS_SRC_TARGET_H_
#define SCRIPTS_SRC_TARGET_H_

#include <string>

#include "catalog.h"

namespace kata::cli {

struct Target {
  Kata kata;
  std::string file;    // Absolute, as the user named it.
  std::string source;  // What is compiled: the same, unless the file is a wrong solution's patch.
  bool own = false;    // It is the working copy, or the skeleton where there is none.

  // The words that name it in a command: "worker_pool /tmp/pool.h".
  std::string Words() const;
};

// An empty `file` means the user's own. Refuses one that cannot be read.
Target FindTarget(const Kata& kata, const std::string& file, bool reference = false);

}  // namespace kata::cli

#endif  // SCRIPTS_SRC_TARGET_H_
