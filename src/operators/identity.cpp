#include <optional>

#include "operators/adapters.hpp"
#include "operators/ensemble.hpp"

namespace phaseline {
namespace {

class Identity : public Operator {
 public:
  explicit Identity(const Space& space) : Operator(space, space) {}

 private:
  void multiply(std::span<const double> x, std::span<double> y) const override {
    std::ranges::copy(x, y.begin());
  }
  void multiply_adjoint(std::span<const double> y, std::span<double> x) const override {
    multiply(y, x);
  }
};

class IdentityEnsemble : public Ensemble {
 public:
  explicit IdentityEnsemble(const Settings& settings) : size_(settings.integer("problem.N")) {
    if (const Index m = settings.integer("problem.m"); m != size_) {
      throw SettingError("problem.m", "identity needs m = N, but m = {} and N = {}", m, size_);
    }
  }

  OperatorTraits traits() const override {
    return {.orthonormal_rows = true,
            .deterministic = true,
            .product_cost = static_cast<double>(size_)};
  }

  const Operator& draw(const Communicator& group, const Stream& /*random*/) override {
    if (!identity_) identity_.emplace(Space::even(group, size_));
    return *identity_;
  }

 private:
  Index size_;
  std::optional<Identity> identity_;
};

}  // namespace

std::unique_ptr<Operator> identity_on(const Space& space) {
  return std::make_unique<Identity>(space);
}

Component<Ensemble> identity_ensemble() {
  return {{"identity", "A = I; needs m = N."}, construct<IdentityEnsemble>};
}

}  // namespace phaseline
