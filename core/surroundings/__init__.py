"""The rest of the shot as 4D Gaussians. `build.make_surroundings` makes them."""
