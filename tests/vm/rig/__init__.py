"""Runs the product in QEMU guests with stand-in cards. docs/testing.md is the manual."""
from .card import GiB, MiB
from .guest import Guest
from .qemu import Machine

__all__ = ["GiB", "Guest", "Machine", "MiB"]
