"""The forge: GitHub, GitHub Enterprise, Gitea or Forgejo. Services reach it through `connect.py`."""
