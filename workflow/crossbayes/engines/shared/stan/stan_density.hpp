// Compiled into every Stan program, so that the density check can evaluate it.
//
// No CmdStan method maps unconstrained points to the model's variables. So this wraps the function
// by which CmdStan makes the model. It changes nothing unless CROSSBAYES_REPLIES names a pipe; then
// the program answers the requests of stan_density.py in place of running a method.
#include <stan/model/model_header.hpp>
#include <stan/version.hpp>

#if STAN_MAJOR * 100 + STAN_MINOR >= 235
#include <stan/model/model_base.hpp>
#include <cstdio>
#include <cstdlib>

stan::model::model_base& stanc_new_model(stan::io::var_context&, unsigned int, std::ostream*);

namespace crossbayes {

enum Question { SIZES, UNCONSTRAIN, LOG_DENSITY, VARIABLES };

// With autodiff variables, as the sampler calls it: only then are the same terms dropped.
inline double log_density(const stan::model::model_base& model, const Eigen::VectorXd& point) {
  stan::math::nested_rev_autodiff scope;
  Eigen::Matrix<stan::math::var, Eigen::Dynamic, 1> variables = point;
  return model.log_prob_propto_jacobian(variables, nullptr).val();
}

// A request is doubles: the question, the number of rows, their width, and then the rows.
inline void serve(const stan::model::model_base& model, std::FILE* replies) {
  std::vector<std::string> declared, reported;
  model.constrained_param_names(declared, false, false);
  model.constrained_param_names(reported, true, true);
  const size_t widths[] = {2, model.num_params_r(), 1, reported.size()};
  stan::rng_t rng = stan::services::util::create_rng(0, 1);
  double head[3];
  while (std::fread(head, sizeof(double), 3, stdin) == 3) {
    const int question = head[0];
    const Eigen::Index rows = head[1], width = head[2];
    Eigen::MatrixXd points(width, rows);
    if (std::fread(points.data(), sizeof(double), points.size(), stdin) != size_t(points.size())) {
      return;
    }
    for (Eigen::Index i = 0; i < rows; ++i) {
      Eigen::VectorXd point = points.col(i);
      Eigen::VectorXd answer = Eigen::VectorXd::Constant(widths[question], NAN);
      try {
        if (question == SIZES) answer << widths[UNCONSTRAIN], widths[VARIABLES];
        if (question == UNCONSTRAIN) model.unconstrain_array(point.head(declared.size()), answer);
        if (question == LOG_DENSITY) answer[0] = log_density(model, point);
        if (question == VARIABLES) model.write_array(rng, point, answer, true, true, nullptr);
      } catch (const std::exception&) {
        // What Stan rejects stays NaN.
      }
      std::fwrite(answer.data(), sizeof(double), widths[question], replies);
    }
    std::fflush(replies);
  }
}

}  // namespace crossbayes

stan::model::model_base& new_model(stan::io::var_context& data, unsigned int seed,
                                   std::ostream* messages) {
  stan::model::model_base& model = stanc_new_model(data, seed, messages);
  if (const char* pipe = std::getenv("CROSSBAYES_REPLIES")) {
    crossbayes::serve(model, fdopen(std::atoi(pipe), "wb"));
    std::_Exit(0);
  }
  return model;
}

#define new_model stanc_new_model
#endif
