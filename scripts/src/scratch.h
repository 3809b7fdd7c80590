#ifndef SCRIPTS_SRC_SCRATCH_H_
#define SCRIPTS_SRC_SCRATCH_H_

#include <string>

namespace kata::cli {

// A folder of this run's own, within the build folder. It goes with this object. Those that an
// interrupted run leaves go a day later.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  std::string Path(const std::string& name) const { return folder_ + "/" + name; }

 private:
  std::string folder_;
};

// Removes what in `folder` has not changed for so many days.
void SweepOlderThan(const std::string& folder, int days);

}  // namespace kata::cli

#endif  // SCRIPTS_SRC_SCRATCH_H_
