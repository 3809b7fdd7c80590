#include "arguments.h"

#include <argp.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <list>

#include "context.h"
#include "terminal.h"

namespace kata::cli {
namespace {

constexpr int kFirstKey = 256;

struct Parse {
  const Verb& verb;
  Arguments arguments;
};

int OnArgument(int key, char* value, argp_state* state) {
  Parse& parse = *static_cast<Parse*>(state->input);
  const std::string words = parse.verb.words;
  if (key == ARGP_KEY_ARG) {
    const auto most = words.empty() ? 0 : 1 + std::count(words.begin(), words.end(), ' ');
    if (state->arg_num >= most) argp_error(state, "one word too many: '%s'", value);
    parse.arguments.words.emplace_back(value);
  } else if (key >= kFirstKey && key < kFirstKey + static_cast<int>(parse.verb.options.size())) {
    parse.arguments.options[parse.verb.options[key - kFirstKey].name] =
        value == nullptr ? "" : value;
  } else {
    return ARGP_ERR_UNKNOWN;
  }
  return 0;
}

}  // namespace

Arguments ParseArguments(const Verb& verb, int argc, char** argv) {
  std::vector<argp_option> options;
  std::list<std::string> values;
  for (const Option& option : verb.options) {
    const bool optional = option.value != nullptr && option.value[0] == '[';
    const char* value =
        optional ? values.emplace_back(option.value + 1, std::strlen(option.value) - 2).c_str()
                 : option.value;
    options.push_back({option.name, kFirstKey + static_cast<int>(options.size()), value,
                       optional ? OPTION_ARG_OPTIONAL : 0, option.help});
  }
  options.push_back({});
  std::string name = std::string("kata ") + verb.name;
  argv[0] = name.data();
  argp_err_exit_status = kWrongCall;
  const argp parser = {options.data(), OnArgument, verb.words, verb.help};
  Parse parse = {verb};
  argp_parse(&parser, argc, argv, 0, nullptr, &parse);
  return parse.arguments;
}

std::uint64_t ParseNumber(const std::string& text, const std::string& what, std::uint64_t least,
                          std::uint64_t most) {
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size() || number < least || number > most) {
    throw Refusal(what + " takes a whole number from " + std::to_string(least) + " to " +
                  std::to_string(most) + ", not '" + text + "'");
  }
  return number;
}

}  // namespace kata::cli
