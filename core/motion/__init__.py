"""From evidence to one shape, a pose per frame and a camera."""
