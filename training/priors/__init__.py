"""The solver's priors: poses from generated motion, shapes from fits to real outlines."""
