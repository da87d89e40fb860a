"""RLlib's PPO on the vectorised environment: unequal networks, and rollouts kept as whole arrays."""

import itertools
import logging
from typing import Any

import mobcore.learning.offline_ray  # noqa: F401

# isort: split
import numpy as np
import torch
from ray.rllib.algorithms.ppo import PPO, PPOConfig
from ray.rllib.core import DEFAULT_MODULE_ID
from ray.rllib.core.columns import Columns
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.rllib.env.single_agent_env_runner import SingleAgentEnvRunner
from ray.rllib.policy.sample_batch import MultiAgentBatch, SampleBatch

from mobcore.config.ppo import Agent, Training
from mobcore.learning.env import HandoverEnv, HandoverVectorEnv

# RLlib warns of a deprecated class that it builds itself, for every module.
logging.getLogger("ray._common.deprecation").addFilter(lambda record: "RLModuleConfig" not in record.getMessage())


def _network(widths: list[int], last_gain: float) -> torch.nn.Sequential:
    layers = [torch.nn.Linear(*pair) for pair in itertools.pairwise(widths)]
    for layer in layers:
        torch.nn.init.orthogonal_(layer.weight, last_gain if layer is layers[-1] else 2**0.5)
        torch.nn.init.zeros_(layer.bias)
    return torch.nn.Sequential(*[part for layer in layers for part in (layer, torch.nn.Tanh())][:-1])


class ActorCritic(TorchRLModule, ValueFunctionAPI):
    """RLlib's default module cannot give the two networks different sizes."""

    def setup(self) -> None:
        inputs = self.observation_space.shape[0]
        self.actor = _network([inputs, *self.model_config["actor"], 2], 0.01)
        self.critic = _network([inputs, *self.model_config["critic"], 1], 0.1)

    def _forward(self, batch: dict[str, Any], **kwargs: Any) -> dict[str, Any]:
        return {Columns.ACTION_DIST_INPUTS: self.actor(batch[Columns.OBS])}

    def compute_values(self, batch: dict[str, Any], embeddings: Any = None) -> torch.Tensor:
        return self.critic(batch[Columns.OBS]).squeeze(-1)


class VectorRunner(SingleAgentEnvRunner):
    """RLlib's own runner builds an episode object step by step, which costs a hundred times the engine's step."""

    def make_env(self) -> None:
        self.num_envs = self.config.num_envs_per_env_runner
        self.env = HandoverVectorEnv(num_envs=self.num_envs, random_start=True, **self.config.env_config)

    @torch.no_grad()
    def roll_out(self, steps: int, key: list[int]) -> tuple[dict[str, np.ndarray], float]:
        """Training rows and the UE-seconds behind them. They depend on the weights and the key alone."""
        rng, env, before_s = np.random.default_rng([*key, self.worker_index]), self.env, self.env.ue_s
        observations, rows = [env.reset(seed=int(rng.integers(2**63)))[0]], []
        for _ in range(steps):
            logits = self.module.actor(torch.from_numpy(observations[-1])).numpy()
            actions = (logits + rng.gumbel(size=logits.shape)).argmax(1)
            following, rewards, _, ended, _ = env.step(actions)
            observations.append(following)
            rows.append((logits, actions, rewards, ended))
        logits, actions, rewards, ended = map(np.stack, zip(*rows, strict=True))
        seen = np.stack(observations)
        values = self.module.compute_values({Columns.OBS: torch.from_numpy(seen)}).numpy()
        # Episodes are only ever truncated, so each step bootstraps from the next observation.
        advantages = (rewards + self.config.gamma * values[1:] - values[:-1]).astype(np.float32)
        for step in range(steps - 2, -1, -1):
            advantages[step] += self.config.gamma * self.config.lambda_ * ~ended[step] * advantages[step + 1]
        chosen = np.take_along_axis(logits, actions[..., None], -1)[..., 0]
        columns = {
            Columns.OBS: seen[:-1],
            Columns.ACTIONS: actions,
            Columns.ACTION_DIST_INPUTS: logits,
            Columns.ACTION_LOGP: chosen - np.logaddexp(logits[..., 0], logits[..., 1]),
            Columns.ADVANTAGES: advantages,
            Columns.VALUE_TARGETS: advantages + values[:-1],
        }
        # The step after an episode's end is a reset, whose action did nothing.
        real = np.vstack([np.ones_like(ended[:1]), ~ended[:-1]])
        return {name: column[real] for name, column in columns.items()}, env.ue_s - before_s


class VectorPPO(PPO):
    """PPO whose sampling is `VectorRunner.roll_out`. The loss, the learner and the weight sync are RLlib's."""

    def _setup_logdir(self) -> None:
        """Tune would leave an empty folder in the user's home for every run."""
        self._logdir = ""

    def learn(self, key: list[int]) -> dict[str, float]:
        """One iteration, and its figures for TensorBoard."""
        steps, is_local = self.config.rollout_fragment_length, not self.config.num_env_runners
        parts = self.env_runner_group.foreach_env_runner(
            lambda runner: runner.roll_out(steps, key), local_env_runner=is_local
        )
        batch = {name: np.concatenate([part[0][name] for part in parts]) for name in parts[0][0]}
        advantages = batch[Columns.ADVANTAGES]
        batch[Columns.ADVANTAGES] = (advantages - advantages.mean()) / max(advantages.std(), 1e-6)
        order = np.random.default_rng(key).permutation(len(advantages))
        rows = SampleBatch({name: column[order] for name, column in batch.items()})
        results = self.learner_group.update(
            batch=MultiAgentBatch({DEFAULT_MODULE_ID: rows}, len(order)),
            num_epochs=self.config.num_epochs,
            minibatch_size=min(self.config.minibatch_size, len(order)),
            shuffle_batch_per_epoch=False,
        )[0][DEFAULT_MODULE_ID]
        self.share_weights()
        figures = {
            name: float(results[name].peek()) for name in ("policy_loss", "vf_loss", "vf_explained_var", "entropy")
        }
        return figures | {
            "ue_s": sum(part[1] for part in parts),
            "handover_share": float(batch[Columns.ACTIONS].mean()),
        }

    def share_weights(self) -> None:
        self.env_runner_group.sync_weights(from_worker_or_learner_group=self.learner_group, timeout_seconds=None)

    @property
    def learner_weights(self) -> dict[str, np.ndarray]:
        return {name: array.copy() for name, array in self.learner_group.get_weights()[DEFAULT_MODULE_ID].items()}

    def start_from(self, weights: dict[str, np.ndarray]) -> None:
        """Give the learner and every sampler these weights."""
        self.learner_group.set_weights({DEFAULT_MODULE_ID: weights})
        self.share_weights()


def paper_config(agent: Agent, training: Training, env_config: dict[str, Any], seed: int) -> PPOConfig:
    """Eqs. 11 and 12 on the single environment, with RLlib's own sampling."""
    return (
        PPOConfig()
        .environment(HandoverEnv, env_config=env_config)
        .env_runners(num_env_runners=0)
        .rl_module(
            rl_module_spec=RLModuleSpec(ActorCritic, model_config={"actor": agent.actor, "critic": agent.critic})
        )
        .training(
            lr=agent.learning_rate,
            gamma=agent.discount,
            lambda_=training.gae_lambda,
            clip_param=agent.clip,
            entropy_coeff=agent.entropy_bonus,
            # The paper has neither a KL penalty nor RLlib's clamp on the value error.
            use_kl_loss=False,
            vf_clip_param=1e12,
            train_batch_size_per_learner=training.envs * training.steps,
            num_epochs=training.epochs,
            minibatch_size=min(training.minibatch, training.envs * training.steps),
        )
        .debugging(seed=seed, log_sys_usage=False)
    )


def build(
    agent: Agent, training: Training, env_config: dict[str, Any], seed: int, runners: int = 0, gpus: int = 0
) -> VectorPPO:
    envs = max(training.envs // max(runners, 1), 1)
    config = (
        paper_config(agent, training, env_config, seed)
        .env_runners(
            env_runner_cls=VectorRunner,
            num_env_runners=runners,
            num_envs_per_env_runner=envs,
            rollout_fragment_length=training.steps,
        )
        .training(train_batch_size_per_learner=envs * max(runners, 1) * training.steps)
        .learners(num_gpus_per_learner=min(gpus, 1))
    )
    return VectorPPO(config)
