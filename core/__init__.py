"""Everything between a video and a result file. Never imports bpy."""
