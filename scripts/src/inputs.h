// The files that decide what compiling a solution gives, and whether they have changed.

#ifndef SCRIPTS_SRC_INPUTS_H_
#define SCRIPTS_SRC_INPUTS_H_

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace kata::cli {

// Whether it is a header of the compiler, the system or Abseil.
bool IsLibraryHeader(const std::string& path);

// The files in a make rule, as a compiler that ran in `folder` wrote it. The paths are absolute.
std::vector<std::string> Prerequisites(const std::string& rule,
                                       const std::filesystem::path& folder);

// Whether the file has changed in any way since `built` was written, whatever its modification
// time.
bool ChangedSince(const std::string& file, const std::string& built);

// Differs after any change to the file, without reading it.
std::string Stamp(const std::string& file);

// The state of some files at one moment: the contents of the user's, and the stamps of library
// headers, which are too many to read.
//
// A compiler does not report where it looked in vain, yet a new file there changes the result. So
// this also holds every place where an #include or __has_include of the user's files could lead.
class Inputs {
 public:
  Inputs() = default;
  // Headers are sought in `folders`, beside the file that names them, and in the environment's
  // paths.
  Inputs(const std::vector<std::string>& files, std::vector<std::string> folders);

  std::string Digest() const;

  // Whether every file that both hold is the same in both. One may hold more only because a
  // compiler has named more since.
  bool Agrees(const Inputs& other) const;

  // The files that this holds and `other` does not.
  std::vector<std::string> Beyond(const Inputs& other) const;

 private:
  void Add(const std::string& file);

  std::vector<std::string> folders_;
  std::map<std::string, std::string> states_;  // By path.
};

}  // namespace kata::cli

#endif  // SCRIPTS_SRC_INPUTS_H_
