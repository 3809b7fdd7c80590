// From addresses to the candidate's source lines.

#ifndef GRADERS_HARNESS_SYMBOLS_H_
#define GRADERS_HARNESS_SYMBOLS_H_

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "sim/record.h"

namespace kata::grader {

struct Place {
  std::string function;
  std::string file;
  int line = 0;  // Zero if the place is not known.

  std::string Short() const;  // "pool.h:12"
  std::string Code() const;   // That line of the file, trimmed.
};

using Frames = std::vector<std::uint64_t>;
Frames FramesOf(const sim::Stack& stack);

// Looking up takes tens of milliseconds, however few the addresses, so ask for them all at once.
class Symbols {
 public:
  Symbols(const std::string& module, const std::set<std::uint64_t>& offsets);

  // The inlined functions at an offset, innermost first.
  const std::vector<Place>& At(std::uint64_t offset) const;

  // The innermost place in the candidate's own files.
  Place InSolution(const Frames& frames) const;

  // Whether that place calls a std::atomic itself, and not through a stop token or the like.
  bool CallsAnAtomic(const Frames& frames) const;

 private:
  std::map<std::uint64_t, std::vector<Place>> places_;
};

}  // namespace kata::grader

#endif  // GRADERS_HARNESS_SYMBOLS_H_
