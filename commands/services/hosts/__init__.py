"""Setting agent hosts up, checking that they are guarded, and counting the tokens that they use."""
