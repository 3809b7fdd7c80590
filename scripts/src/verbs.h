// What each verb does. Each returns the exit status.

#ifndef SCRIPTS_SRC_VERBS_H_
#define SCRIPTS_SRC_VERBS_H_

#include "arguments.h"

namespace kata::cli {

int ListVerb(const Arguments& arguments);
int ShowVerb(const Arguments& arguments);
int StartVerb(const Arguments& arguments);
int GradeVerb(const Arguments& arguments);
int WatchVerb(const Arguments& arguments);
int ReplayVerb(const Arguments& arguments);
int HintVerb(const Arguments& arguments);
int SolutionVerb(const Arguments& arguments);
int DoctorVerb(const Arguments& arguments);
int CompletionVerb(const Arguments& arguments);

// Prints what may follow `words`, the last of which is being typed. The shells' completion calls
// it.
void Complete(const std::vector<std::string>& words);

}  // namespace kata::cli

#endif  // SCRIPTS_SRC_VERBS_H_
