"""The version of Longtown, stored with every run."""

__version__ = "0.2.0"
