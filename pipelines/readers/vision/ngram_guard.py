"""DeepSeek-OCR's guard against loops, as a vLLM logits processor. Only vLLM imports this module.

A token is banned if it would complete an n-gram that already lies within the last `window_size` tokens of the reply.
A request asks for it with `ngram_size`, `window_size` and `whitelist_token_ids` in its `extra_args`.
"""

from typing import Any, NamedTuple

import torch
from vllm.v1.worker.gpu.sample.logits_processor import LogitsProcessor


class _GuardSettings(NamedTuple):
    ngram_size: int
    window_size: int
    whitelist: tuple[int, ...]


class NGramGuard(LogitsProcessor):  # type: ignore[misc]
    """It runs at every step, so it works on whole batches and never waits for the device."""

    def __init__(self, vllm_config: Any, req_states: Any) -> None:
        if vllm_config.speculative_config:
            raise ValueError("the n-gram guard cannot see draft tokens, so it rules out speculative decoding")
        self._states = req_states
        self._rules: list[_GuardSettings | None] = [None] * req_states.max_num_reqs
        self._followers: dict[_GuardSettings, tuple[Any, Any]] = {}

    @classmethod
    def validate_params(cls, sampling_params: Any) -> None:
        _rule(sampling_params)

    def add_request(self, req_idx: int, sampling_params: Any) -> bool:
        self._rules[req_idx] = rule = _rule(sampling_params)
        return rule is not None

    def apply_staged_writes(self) -> None:
        """Puts on the device, for each rule, which slots follow it and which tokens it spares."""
        self._followers = {
            rule: (self._on_device([other == rule for other in self._rules]), self._on_device([-1, *rule.whitelist]))
            for rule in set(self._rules)
            if rule
        }

    def apply(self, logits: Any, ctx: Any) -> Any:
        slots = ctx.expanded_idx_mapping.long()
        for rule, (follows, whitelist) in self._followers.items():
            places = ctx.pos.long()[:, None] + torch.arange(1 - rule.window_size, 1, device=logits.device)
            window = self._states.all_token_ids.gpu[slots[:, None], places.clamp(min=0)].long()
            ngrams = window.unfold(1, rule.ngram_size, 1)
            tokens = ngrams[:, :, -1]
            banned = (ngrams[:, :, :-1] == window[:, None, 1 - rule.ngram_size :]).all(dim=2)
            banned &= places[:, : tokens.shape[1]] >= self._states.prompt_len.gpu[slots, None]
            banned &= follows[slots, None] & (tokens[:, :, None] != whitelist).all(dim=2)
            ceilings = torch.where(banned, -torch.inf, torch.inf).to(logits.dtype)
            logits.scatter_reduce_(1, tokens.clamp(0, logits.shape[1] - 1), ceilings, "amin")
        return logits

    def _on_device(self, values: list[Any]) -> Any:
        return torch.tensor(values).to(self._states.device, non_blocking=True)


def _rule(sampling_params: Any) -> _GuardSettings | None:
    options = sampling_params.extra_args or {}
    size, window, spared = options.get("ngram_size"), options.get("window_size"), options.get("whitelist_token_ids", [])
    if size is None:
        return None
    if not (isinstance(size, int) and isinstance(window, int) and 2 <= size <= window):
        raise ValueError("ngram_size should be a whole number from 2, and window_size one that is no smaller")
    if not (isinstance(spared, list | tuple) and all(isinstance(token, int) for token in spared)):
        raise ValueError("whitelist_token_ids should be a list of token ids")
    return _GuardSettings(size, window, tuple(spared))
