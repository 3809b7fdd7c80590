// The katas, as their folders and statements describe them.

#ifndef SCRIPTS_SRC_CATALOG_H_
#define SCRIPTS_SRC_CATALOG_H_

#include <string>
#include <vector>

namespace kata::cli {

struct Kata {
  std::string name;
  std::string summary;
  std::string difficulty;
  int minutes = 0;

  std::string Statement() const;  // Paths.
  std::string Skeleton() const;
  std::string Reference() const;
  std::string Walkthrough() const;
  std::string Attempt() const;  // In the work folder; it may not exist.

  std::string ClassName() const;  // "WorkerPool"
  std::vector<std::string> Hints() const;
  std::string FollowUps() const;
};

// The shortest first, which is the suggested order.
std::vector<Kata> AllKatas();

// Ignores case, hyphens and underscores. Refuses any other name, with the list.
Kata FindKata(const std::string& name);

// The files of a folder that end in `suffix`, sorted. None if there is no such folder.
std::vector<std::string> FilesIn(const std::string& folder, const std::string& suffix);

}  // namespace kata::cli

#endif  // SCRIPTS_SRC_CATALOG_H_
