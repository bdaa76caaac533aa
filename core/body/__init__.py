"""The horse model: skeleton, mesh, shape space and skinning."""
