#include "command.hpp"

#include <algorithm>

#include "core/errors.hpp"

namespace phaseline {
namespace {

using Word = std::vector<std::string>::const_iterator;

/// Of `--name=value`, or of `--name value`, whose second word it then moves to.
std::string take_value(const Command& command, Word& word, Word end) {
  if (const std::size_t equals = word->find('='); equals != std::string::npos)
    return word->substr(equals + 1);
  if (word + 1 == end || word[1].starts_with("--")) {
    throw InputError("{} is not a switch, and has no value\n\n{}", *word, command.help());
  }
  return *++word;
}

}  // namespace

JobRequest request_of(const Arguments& arguments) {
  return {.input = arguments.operand,
          .overrides = arguments.overrides,
          .overwrite = arguments.options.contains("overwrite"),
          .allow_new_code = arguments.options.contains("allow-new-code"),
          .shard = arguments.value_of("shard")};
}

int conclude(const JobOutcome& outcome) {
  fmt::print("{}", outcome.report);
  std::fflush(stdout);
  if (outcome.stopped) return exit_status::stopped;
  return outcome.crashed > 0 || outcome.unsolved_count > 0 ? exit_status::failed
                                                           : exit_status::done;
}

int carry_out(JobOutcome (*job)(const Communicator&, const JobRequest&),
              const Arguments& arguments) {
  return conclude(job(Communicator::world(), request_of(arguments)));
}

std::string Command::synopsis() const {
  return fmt::format("{} {}{}", name, operand, takes_overrides ? " [--KEY=VALUE ...]" : "");
}

std::string Command::help() const {
  std::string text = fmt::format("Usage: phaseline {}\n\n{}\n", synopsis(), summary);
  if (!options.empty()) text += '\n';
  for (const Option& option : options) {
    text += fmt::format("  {:<20}{}\n", "--" + option.name + " " + option.value, option.help);
  }
  if (takes_overrides) text += "\n'phaseline list' shows the keys.\n";
  return text;
}

Arguments Command::parse(const std::vector<std::string>& words) const {
  Arguments arguments;
  arguments.typed = words;
  for (auto word = words.begin(); word != words.end(); ++word) {
    const std::string flag = word->substr(0, word->find('='));
    const auto option = std::ranges::find_if(
        options, [&](const Option& known) { return "--" + known.name == flag; });
    if (option != options.end() && option->value.empty()) {
      if (flag != *word) throw InputError("{} takes no value", flag);
      arguments.options[option->name] = "";
    } else if (option != options.end()) {
      arguments.options[option->name] = take_value(*this, word, words.end());
    } else if (word->starts_with("--") && takes_overrides) {
      arguments.overrides.push_back(
          parse_override(flag + "=" + take_value(*this, word, words.end())));
    } else if (!word->starts_with('-') && arguments.operand.empty()) {
      arguments.operand = *word;
    } else {
      throw InputError("unexpected '{}'; usage: phaseline {}", *word, synopsis());
    }
  }
  if (arguments.operand.empty() && !operand.starts_with('[')) {
    throw InputError("{} is missing; usage: phaseline {}", operand, synopsis());
  }
  return arguments;
}

}  // namespace phaseline
