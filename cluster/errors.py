"""Errors that a person can act on. The command line prints their message and nothing else."""


class PeciaError(Exception):
    """The message names the cause and, where there is one, the cure."""

    exit_status = 1


class UsageError(PeciaError):
    """A wrong call or wrong settings."""

    exit_status = 2
