"""What the user knows better than the networks, and the solve that takes it in."""
