"""`xledger-hook`, which agent hosts run before each tool call. It never imports click."""
