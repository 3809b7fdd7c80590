// The verbs and their options.

#ifndef SCRIPTS_SRC_ARGUMENTS_H_
#define SCRIPTS_SRC_ARGUMENTS_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace kata::cli {

struct Arguments {
  std::vector<std::string> words;
  std::map<std::string, std::string> options;

  std::string Word(std::size_t index) const { return index < words.size() ? words[index] : ""; }
  bool Has(const std::string& option) const { return options.contains(option); }
  std::string Value(const std::string& option) const {
    return Has(option) ? options.at(option) : "";
  }
};

struct Option {
  const char* name;
  const char* value;  // Null for a switch. In brackets if it may be left out.
  const char* help;
};

struct Verb {
  const char* name;
  const char* words;  // "KATA [FILE]"
  const char* help;
  std::vector<Option> options;
  int (*run)(const Arguments&);
};

const std::vector<Verb>& Verbs();

// `argv[0]` is the verb. Exits after --help and on a wrong call.
Arguments ParseArguments(const Verb& verb, int argc, char** argv);

// Refuses anything but a whole number within the bounds.
std::uint64_t ParseNumber(const std::string& text, const std::string& what, std::uint64_t least,
                          std::uint64_t most);

}  // namespace kata::cli

#endif  // SCRIPTS_SRC_ARGUMENTS_H_
