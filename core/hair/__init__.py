"""Mane, forelock and tail. `fit.fit_hair` is the stage; `swing` is the physics, which Blender imports too."""
