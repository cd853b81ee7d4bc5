#pragma once

#include <map>
#include <set>

#include "experiments/schema.hpp"
#include "io/input_file.hpp"

namespace phaseline {

/// A size, another key that can give it instead, and how.
struct SizeAlias {
  const char* size;
  const char* alias;
  const char* formula;
  /// Whether it says nothing but the size.
  bool is_redundant;
};
inline constexpr std::array<SizeAlias, 3> size_aliases{
    {{"problem.N", "problem.shape", "shape", false},
     {"problem.m", "problem.delta", "delta*N", true},
     {"problem.k", "problem.rho", "rho*m", true}}};

/// Decides which entry sets a key: an override beats a case, which beats the rest of the file,
/// and within each [solver.NAME] beats [solver].
class InputLayers {
 public:
  /// Throws InputError for a key that does not exist.
  InputLayers(const std::vector<Entry>& file, const std::vector<Entry>& overrides);

  /// A single empty name if the input has none.
  std::vector<std::string> cases() const;
  /// The entry, or else the default, which is then recorded. Null if there is neither.
  const Entry* find(const std::string& case_name, const Slot& slot);
  /// Throws InputError for an entry that no `find` has asked for.
  void refuse_unused() const;
  /// An input that gives the same study, with the overrides and defaults written out.
  std::string resolved() const;

 private:
  using Layer = std::map<std::string, Entry>;

  Layer& layer_of(Entry& entry);
  void override_with(Entry entry);
  /// Replaces solver.label in `layer` by solver.NAME.label for each solver that it was written for.
  void bind_label(Layer& layer);

  Layer base_;
  std::map<std::string, Layer> cases_;
  Layer defaults_;
  std::set<const Entry*> used_;
  /// The keys that `bind_label` has made. Unlike typed ones, they may stay unused.
  std::set<std::string> bound_labels_;
};

}  // namespace phaseline
