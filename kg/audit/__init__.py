"""Finding missed targets."""
