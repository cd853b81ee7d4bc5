#include "problems/likelihood.hpp"

#include <numbers>

#include "core/errors.hpp"
#include "core/registry.hpp"
#include "formulas/erfcx.hpp"
#include "formulas/levels.hpp"
#include "networks/stored_models.hpp"

namespace phaseline {
namespace {

Eigen::ArrayXd half_squares(const Batch<double>& batch) {
  return batch.colwise().squaredNorm().transpose() / 2;
}

/// What all likelihoods with a deviation share. They score residuals of unit deviation.
class Standardised : public Likelihood {
 public:
  Standardised(const Settings& settings, Field field, std::string name)
      : name_(std::move(name)),
        width_(reals_per_entry(field)),
        sigma_(settings.real_or("solver.sigma", 0)) {
    if (!(sigma_ > 0))
      throw SettingError("solver.sigma",
                         "the assumed noise, {}, needs a deviation above zero; set solver.sigma",
                         name_);
    if (settings.has("solver.noise_model")) centre_.emplace(settings, "solver.noise_model");
  }

  Eigen::ArrayXd score(Batch<double>& residuals) const final {
    const double factor = std::sqrt(width_) / sigma_;
    if (centre_) residuals.colwise() -= (*centre_)->mean;
    residuals *= factor;
    Eigen::ArrayXd energy = score_unit(residuals);
    residuals *= factor;
    return energy;
  }

  std::string description() const override {
    return fmt::format("{} noise with sigma = {}{}", name_, sigma_,
                       centre_ ? " about a model's mean" : "");
  }
  double deviation() const override { return sigma_; }
  Eigen::VectorXd mean() const override { return centre_ ? (*centre_)->mean : Eigen::VectorXd(); }

 protected:
  virtual Eigen::ArrayXd score_unit(Batch<double>& residuals) const = 0;
  Index width() const { return width_; }
  double centred_deviation() const { return centre_ ? 0 : sigma_; }

 private:
  std::string name_;
  Index width_;
  double sigma_;
  std::optional<LazyFlow> centre_;
};

class WhiteLikelihood : public Standardised {
 public:
  using Standardised::Standardised;
  bool is_quadratic() const override { return true; }
  double white_deviation() const override { return centred_deviation(); }

 private:
  Eigen::ArrayXd score_unit(Batch<double>& residuals) const override {
    return half_squares(residuals);
  }
};

class RowLikelihood : public Standardised {
 public:
  RowLikelihood(const Settings& settings, Field field)
      : Standardised(settings, field, "rows"),
        settings_(settings),
        period_(settings.real("solver.period")) {}
  bool is_quadratic() const override { return true; }

 private:
  Eigen::ArrayXd score_unit(Batch<double>& residuals) const override {
    if (factors_.size() == 0)
      factors_ = row_profile(settings_, period_, {0, residuals.rows() / width()})
                     .inverse()
                     .transpose()
                     .replicate(width(), 1)
                     .reshaped();
    residuals.array().colwise() *= factors_;
    Eigen::ArrayXd energy = half_squares(residuals);
    residuals.array().colwise() *= factors_;
    return energy;
  }

  Settings settings_;
  double period_;
  mutable Eigen::ArrayXd factors_;
};

class CorrelatedLikelihood : public Standardised {
 public:
  CorrelatedLikelihood(const Settings& settings, Field field)
      : Standardised(settings, field, "correlated"),
        correlation_(settings.real("solver.correlation")) {}
  bool is_quadratic() const override { return true; }

 private:
  Eigen::ArrayXd score_unit(Batch<double>& residuals) const override {
    const Index later = residuals.rows() - width();
    const double fresh = std::sqrt(1 - correlation_ * correlation_);
    residuals.bottomRows(later) =
        ((residuals.bottomRows(later) - correlation_ * residuals.topRows(later)) / fresh).eval();
    Eigen::ArrayXd energy = half_squares(residuals);
    residuals.bottomRows(later) /= fresh;
    residuals.topRows(later) -= (correlation_ * residuals.bottomRows(later)).eval();
    return energy;
  }

  double correlation_;
};

class StudentLikelihood : public Standardised {
 public:
  StudentLikelihood(const Settings& settings, Field field)
      : Standardised(settings, field, "student_t"), dof_(settings.real("solver.dof")) {}

 private:
  Eigen::ArrayXd score_unit(Batch<double>& residuals) const override {
    const double spread = dof_ > 2 ? dof_ - 2 : dof_;
    const Eigen::ArrayXXd ratios = residuals.array().square() / spread;
    residuals.array() *= (dof_ + 1) / spread / (1 + ratios);
    return (dof_ + 1) / 2 * ratios.log1p().colwise().sum().transpose();
  }

  double dof_;
};

/// For bits that are taken after white normal noise.
class ProbitLikelihood : public Standardised {
 public:
  using Standardised::Standardised;
  bool takes_margins() const override { return true; }

 private:
  Eigen::ArrayXd score_unit(Batch<double>& margins) const override {
    Eigen::ArrayXd energy = Eigen::ArrayXd::Zero(margins.cols());
    const double density = std::sqrt(2 / std::numbers::pi);
    for (Index j = 0; j < margins.cols(); ++j) {
      for (double& margin : margins.col(j)) {
        const double t = -margin / std::numbers::sqrt2;
        // Far on the wrong side, erfc underflows.
        const double twice = t < 20 ? std::erfc(t) : erfcx(t);
        energy[j] += (t < 20 ? 0 : t * t) - std::log(twice / 2);
        margin = -density * (t < 20 ? std::exp(-t * t) : 1) / twice;
      }
    }
    return energy;
  }
};

class FlowLikelihood : public Likelihood {
 public:
  FlowLikelihood(const Settings& settings, const std::string& key)
      : model_(settings, key), is_affine_(settings.text(key + "_kind") == "affine") {}

  Eigen::ArrayXd score(Batch<double>& residuals) const override {
    if (is_affine_) {
      if (!exact_) exact_ = model_->network.in_double();
      return Flow<double>(*exact_, 0).energy(residuals, &residuals);
    }
    Batch<float> gradient;
    Eigen::ArrayXd energy = model_->flow.energy(residuals.cast<float>(), &gradient);
    residuals = gradient.cast<double>();
    return energy;
  }

  std::string description() const override {
    return is_affine_ ? "normal noise with a learned covariance" : "noise from a flow";
  }
  bool is_quadratic() const override { return is_affine_; }
  Eigen::VectorXd mean() const override { return model_->mean; }

 private:
  LazyFlow model_;
  bool is_affine_;
  mutable std::optional<Network<double>> exact_;
};

std::string assumed_name(const Settings& settings) {
  const std::string& name = settings.text("solver.noise");
  if (name != "auto") return name;
  const std::string& real = settings.text("noise.name");
  if (settings.has("solver.noise_model") || real == "dataset") return "flow";
  if (settings.text("link.name") == "sign" && settings.flag("link.after_noise") &&
      real == "gaussian")
    return "probit";
  return real == "none" ? "gaussian" : real;
}

}  // namespace

std::vector<Key> assumed_noise_keys(bool follows) {
  return {Key::choice("noise", follows ? "auto" : "gaussian",
                      {"auto", "gaussian", "rows", "correlated", "student_t", "flow", "probit"},
                      "The noise that it assumes. Auto is the true one, or flow if there is a "
                      "noise_model. Probit is for bits of A x plus normal noise."),
          Key::real("sigma", follows ? "noise.sigma" : "1", {0, 1e100}, "Its deviation."),
          Key::real("period", "noise.period", {0, 1e15, true}, "For rows."),
          Key::real("correlation", "noise.correlation", {-1, 1, true, true}, "For correlated."),
          Key::real("dof", "noise.dof", {1, 1e6}, "For student_t."),
          Key::of(Key::Type::file, "noise_model",
                  "The flow of that noise. Any other noise takes just its mean.")};
}

std::unique_ptr<Likelihood> assumed_noise(const Settings& settings, Field field) {
  const std::string name = assumed_name(settings);
  const bool has_model = settings.has("solver.noise_model");
  if (has_model) refuse_training_rows(settings, "solver.noise_model", "noise");
  if ((has_model || name == "flow") && field == Field::complex)
    throw SettingError("solver.noise_model", "flows are for real data");
  if (group_size(settings) > 1 &&
      (has_model || name == "rows" || name == "correlated" || name == "flow"))
    throw SettingError("solver.noise", "this noise is scored on one rank a trial");
  if (name == "gaussian") return std::make_unique<WhiteLikelihood>(settings, field, name);
  if (name == "rows") return std::make_unique<RowLikelihood>(settings, field);
  if (name == "correlated") return std::make_unique<CorrelatedLikelihood>(settings, field);
  if (name == "student_t") return std::make_unique<StudentLikelihood>(settings, field);
  if (name == "probit") {
    if (settings.text("link.name") != "sign" || has_model)
      throw SettingError("solver.noise", "probit needs the link sign, and no noise_model");
    return std::make_unique<ProbitLikelihood>(settings, field, name);
  }
  if (name != "flow")
    throw SettingError("solver.noise", "{} noise has no density here; choose one to assume", name);
  if (!has_model && !settings.has("noise.model"))
    throw SettingError("solver.noise_model", "the assumed noise, flow, needs a model");
  return std::make_unique<FlowLikelihood>(settings,
                                          has_model ? "solver.noise_model" : "noise.model");
}

Settings noise_model_facts(const Settings& files, const std::string& key) {
  Settings facts = model_facts(files, key, {"flow"});
  facts.set("problem.m", facts.at(key + "_outputs"));
  return facts;
}

Eigen::ArrayXd row_profile(const Settings& settings, double period, Range entries) {
  const std::vector<Index> sides = sides_of(settings);
  const Index row_length =
      sides.size() > 1 && settings.at("problem.m") == settings.at("problem.N") ? sides.back() : 1;
  Eigen::ArrayXd profile(entries.count);
  for (Index i = 0; i < entries.count; ++i) {
    const Index row = (entries.first + i) / row_length;
    profile[i] = std::exp(std::sin(2 * std::numbers::pi * static_cast<double>(row) / period));
  }
  return profile;
}

}  // namespace phaseline
