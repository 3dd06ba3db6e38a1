"""Preparing text. As the `processor` of a batch call, each of these runs on all cores."""

from ._native import default_process, default_process_with_marks, rouge_score_tokens

__all__ = ["default_process", "default_process_with_marks", "rouge_score_tokens"]

# Pickles name them by this module.
for _function in (default_process, default_process_with_marks, rouge_score_tokens):
    _function.__module__ = __name__
