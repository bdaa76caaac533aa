"""The gait report: from a result's motion to strides, their figures, and the files that show them."""
