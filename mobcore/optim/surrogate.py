"""A BoTorch Gaussian process that learns its noise and can go on from an earlier fit."""

import logging
import warnings

import numpy as np
import torch
from botorch.models import SingleTaskGP
from botorch.models.utils.gpytorch_modules import get_covar_module_with_dim_scaled_prior
from botorch.optim.fit import fit_gpytorch_mll_scipy
from gpytorch import Module
from gpytorch.constraints import GreaterThan
from gpytorch.kernels import RBFKernel
from gpytorch.mlls import ExactMarginalLogLikelihood
from gpytorch.priors import LogNormalPrior
from torch.nn.utils import parameters_to_vector, vector_to_parameters

log = logging.getLogger(__name__)

_WARM_ITERATIONS = 10


def _standardised(y: np.ndarray) -> tuple[np.ndarray, float, float]:
    """Values about their mean, with the mean and the scale. An undefined value counts as the worst."""
    finite = y[np.isfinite(y)]
    y = np.where(np.isfinite(y), y, finite.max() if len(finite) else 0.0)
    scale = float(y.std()) if y.std() > 1e-12 * abs(y.mean()) else 1.0
    return (y - y.mean()) / scale, float(y.mean()), scale


def _in_logarithms(module: Module, name: str) -> None:
    """BoTorch fits scales as they are, which takes L-BFGS hundreds of iterations where logarithms take tens."""
    value, least = (
        getattr(module, name).detach().clone(),
        module.constraint_for_parameter_name(f"raw_{name}").lower_bound,
    )
    module.register_constraint(f"raw_{name}", GreaterThan(least, transform=torch.exp, inv_transform=torch.log))
    setattr(module, name, value)


class Surrogate:
    """A Matern 5/2 model with a length scale for each variable.

    Given `borrowed`, which marks observations of another scenario, each scenario has its own mean and scale, and
    the model learns how strongly the two are correlated. Predictions are for the scenario that is not borrowed.
    """

    def __init__(
        self, x: np.ndarray, y: np.ndarray, parameters: np.ndarray, borrowed: np.ndarray | None = None
    ) -> None:
        self.variables, self.has_scenarios = x.shape[1], borrowed is not None
        self._shape = kernel = get_covar_module_with_dim_scaled_prior(
            self.variables,
            use_rbf_kernel=False,
            active_dims=list(range(self.variables)) if self.has_scenarios else None,
        )
        scaled, self._mean, self._scale = _standardised(y)
        if borrowed is not None:
            for scenario in (borrowed, ~borrowed):
                if scenario.any():
                    scaled[scenario], self._mean, self._scale = _standardised(y[scenario])
            if borrowed.any() and (~borrowed).sum() > 1:
                scaled[~borrowed] += self._offset(x, scaled, borrowed)
            likeness = RBFKernel(active_dims=[self.variables], lengthscale_prior=LogNormalPrior(0.5, 1.0))
            likeness.lengthscale = 1.5
            kernel, x = kernel * likeness, np.column_stack([x, borrowed])
        with warnings.catch_warnings(action="ignore"):
            self.model = SingleTaskGP(
                torch.tensor(x), torch.tensor(scaled)[:, None], covar_module=kernel, outcome_transform=None
            )
        _in_logarithms(self._shape, "lengthscale")
        _in_logarithms(self.model.likelihood.noise_covar, "noise")
        if len(parameters):
            vector_to_parameters(torch.tensor(parameters), self.model.parameters())

    @staticmethod
    def _offset(x: np.ndarray, scaled: np.ndarray, borrowed: np.ndarray) -> float:
        """Own points gather where values are low, so their mean is placed by a ridge fit to the borrowed ones."""
        centred = x[borrowed] - x[borrowed].mean(0)
        slope = np.linalg.solve(centred.T @ centred + np.eye(x.shape[1]), centred.T @ scaled[borrowed])
        return float((x[~borrowed].mean(0) - x[borrowed].mean(0)) @ slope)

    @property
    def parameters(self) -> np.ndarray:
        return parameters_to_vector(self.model.parameters()).detach().numpy().copy()

    @property
    def length_scales(self) -> np.ndarray:
        return self._shape.lengthscale.detach().numpy().ravel()

    def fit(self, briefly: bool) -> None:
        """Fit the hyperparameters. If that fails, they stay as they were."""
        before = self.parameters
        likelihood = ExactMarginalLogLikelihood(self.model.likelihood, self.model).train()
        try:
            with warnings.catch_warnings(action="ignore"):
                fit_gpytorch_mll_scipy(likelihood, options={"maxiter": _WARM_ITERATIONS} if briefly else None)
            if not np.isfinite(self.parameters).all():
                raise ValueError("the hyperparameters are not finite")
        except (RuntimeError, ValueError) as error:
            log.info("keeping the last hyperparameters, since the fit failed: %s", error)
            vector_to_parameters(torch.tensor(before), self.model.parameters())

    @torch.no_grad()
    def predict(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The posterior mean and covariance of the objective, without noise."""
        with warnings.catch_warnings(action="ignore"):
            posterior = self.model.posterior(
                torch.tensor(np.column_stack([x, np.zeros(len(x))]) if self.has_scenarios else x)
            )
            mean, covariance = posterior.mean.numpy().ravel(), posterior.distribution.covariance_matrix.numpy()
        return mean * self._scale + self._mean, covariance * self._scale**2

    def draw(self, x: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
        """[draw, point]: joint samples of the posterior."""
        mean, covariance = self.predict(x)
        root, failed = torch.linalg.cholesky_ex(torch.tensor(covariance + 1e-8 * self._scale**2 * np.eye(len(x))))
        factor = np.diag(np.sqrt(np.maximum(np.diag(covariance), 0))) if failed else root.numpy()
        return mean + rng.standard_normal((count, len(x))) @ factor.T
