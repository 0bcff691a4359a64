"""Context sensitivity: measuring it from votes, and predicting it from text."""
