"""`check`: whether all that a change says is done is really done."""
