#include "io/expression.hpp"

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <charconv>
#include <cmath>
#include <map>

#include "core/errors.hpp"

namespace phaseline {
namespace {

using Lookup = Formula::Lookup;

template <class Operation>
Formula combine(const Formula& left, const Formula& right, Operation operation) {
  return {[=](const Lookup& lookup) {
            return operation(left.evaluate(lookup), right.evaluate(lookup));
          },
          left.rounds || right.rounds};
}

Formula constant(double value) {
  return {[value](const Lookup&) { return value; }};
}

double linear_step(double from, double to, double t) {
  const double value = std::lerp(from, to, t);
  const bool cancelled = from * to < 0 && std::abs(value) < 1e-14 * std::abs(to - from);
  return cancelled ? 0 : value;
}

/// Recursive descent, one function for each level of precedence.
class Parser {
 public:
  Parser(std::string_view text, std::size_t most) : rest_(text), most_(most) {}

  std::vector<Formula> list() {
    std::vector<Formula> values;
    do {
      symbols_ = 0;
      const std::string_view start = rest_;
      if (const std::string word = name(); word == "linspace" || word == "geomspace") {
        progression(word == "geomspace", values);
      } else {
        rest_ = start;
        values.push_back(item());
      }
    } while (take(',') && !at_end());
    if (!at_end()) fail("a comma or an operator");
    return values;
  }

 private:
  void progression(bool geometric, std::vector<Formula>& values) {
    expect('(');
    const auto from = std::make_shared<Formula>(item());
    expect(',');
    const auto to = std::make_shared<Formula>(item());
    expect(',');
    const double count = sum().evaluate([](const std::string& key) -> double {
      throw InputError("the count of a progression cannot depend on {}", key);
    });
    expect(')');
    if (!(count >= 1) || count != std::floor(count)) {
      throw InputError("the count of a progression must be a whole number from 1, not {}", count);
    }
    if (count + static_cast<double>(values.size()) > static_cast<double>(most_)) {
      throw InputError("a grid can have at most {} points", most_);
    }
    for (int i = 0; i < count; ++i) {
      const double t = count > 1 ? i / (count - 1) : 0;
      values.push_back({[=](const Lookup& lookup) {
                          const double a = from->evaluate(lookup);
                          const double b = to->evaluate(lookup);
                          if (!geometric) return linear_step(a, b, t);
                          if (a * b <= 0) throw InputError("geomspace needs two ends of one sign");
                          return a * std::pow(b / a, t);
                        },
                        true,
                        fmt::format(fmt::runtime(geometric ? "({0})*(({1})/({0}))^{2}"
                                                           : "({0})+(({1})-({0}))*{2}"),
                                    from->text, to->text, t)});
    }
  }

  Formula item() {
    const std::string_view start = rest_;
    Formula formula = sum();
    formula.text = boost::trim_copy(std::string(start.substr(0, start.size() - rest_.size())));
    return formula;
  }

  Formula sum() {
    Formula value = product();
    for (;;) {
      if (take('+')) {
        value = combine(value, product(), std::plus());
      } else if (take('-')) {
        value = combine(value, product(), std::minus());
      } else {
        return value;
      }
    }
  }

  Formula product() {
    Formula value = power();
    for (;;) {
      if (take('*')) {
        value = combine(value, power(), std::multiplies());
      } else if (take('/')) {
        value = combine(value, power(), std::divides());
      } else {
        return value;
      }
    }
  }

  Formula power() {
    if (take('-')) return combine(constant(0), power(), std::minus());
    take('+');
    Formula base = atom();
    if (!take('^')) return base;
    return combine(base, power(), [](double a, double b) { return std::pow(a, b); });
  }

  Formula atom() {
    if (take('(')) {
      Formula inner = sum();
      expect(')');
      return inner;
    }
    const std::string word = name();
    if (word.empty()) {
      double value = 0;
      const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
      if (error != std::errc()) fail("a number");
      rest_.remove_prefix(end - rest_.data());
      return constant(value);
    }
    if (!take('(')) return {[word](const Lookup& lookup) { return lookup(word); }, true};

    if (word == "min" || word == "max") {
      const Formula left = sum();
      expect(',');
      const Formula right = sum();
      expect(')');
      return combine(left, right, [least = word == "min"](double a, double b) {
        return least ? std::min(a, b) : std::max(a, b);
      });
    }
    static const std::map<std::string, double (*)(double)> functions{
        {"sqrt", std::sqrt}, {"log", std::log},     {"log2", std::log2},
        {"exp", std::exp},   {"floor", std::floor}, {"ceil", std::ceil}};
    const auto known = functions.find(word);
    if (known == functions.end()) throw InputError("there is no function {} here", word);
    const Formula argument = sum();
    expect(')');
    return {[argument, function = known->second](const Lookup& lookup) {
              return function(argument.evaluate(lookup));
            },
            argument.rounds};
  }

  /// In lower case; empty if none starts here.
  std::string name() {
    if (at_end() || std::isalpha(static_cast<unsigned char>(rest_.front())) == 0) return "";
    std::size_t length = 0;
    for (const unsigned char letter : rest_) {
      if (std::isalnum(letter) == 0 && letter != '_' && letter != '.') break;
      ++length;
    }
    const std::string word(rest_.substr(0, length));
    rest_.remove_prefix(length);
    return boost::to_lower_copy(word);
  }

  bool at_end() {
    rest_.remove_prefix(std::min(rest_.size(), rest_.find_first_not_of(" \t")));
    return rest_.empty();
  }

  bool take(char symbol) {
    if (at_end() || rest_.front() != symbol) return false;
    rest_.remove_prefix(1);
    // Bounds the depth of both the parser and the formula.
    constexpr int most_symbols = 200;
    if (++symbols_ > most_symbols)
      throw InputError("a formula has over {} operators", most_symbols);
    return true;
  }

  void expect(char symbol) {
    if (!take(symbol)) fail(fmt::format("'{}'", symbol));
  }

  [[noreturn]] void fail(const std::string& wanted) {
    throw InputError("expected {} {}", wanted,
                     at_end() ? "at the end" : fmt::format("at '{}'", rest_));
  }

  std::string_view rest_;
  std::size_t most_;
  int symbols_ = 0;
};

}  // namespace

std::vector<Formula> parse_numbers(std::string_view text, std::size_t most) {
  return Parser(text, most).list();
}

}  // namespace phaseline
