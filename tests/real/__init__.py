"""Tests against real programs that the test command does not need. `.ci/run` installs them."""
