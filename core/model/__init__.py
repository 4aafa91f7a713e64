"""The plant as a study describes it, and the same plant checked and with its tables read."""
