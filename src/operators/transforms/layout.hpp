#pragma once

#include "operators/ensemble.hpp"
#include "operators/transforms/transform.hpp"

namespace phaseline {

/// How a transform cuts the signal into lines. It depends on the sizes alone, never on the group.
class TransformLayout {
 public:
  enum class Kind : std::uint8_t { cosine, fourier, hadamard, walsh };

  /// Throws SettingError for sizes that the transform or the group cannot take.
  TransformLayout(const Settings& settings, Kind kind);

  Field field() const { return kind_ == Kind::fourier ? Field::complex : Field::real; }
  /// Those of the bare transform.
  OperatorTraits traits() const;
  std::unique_ptr<Transform> make(const Communicator& group) const;

 private:
  Kind kind_;
  Index size_;
  std::vector<Index> sides_;
  bool is_one_long_line_;
};

/// The key of the signs that any transform can have in front of it.
Key random_signs_key();

}  // namespace phaseline
