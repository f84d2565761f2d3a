"""The version of Longtown, stored with every run."""

__version__ = "0.1.0"
