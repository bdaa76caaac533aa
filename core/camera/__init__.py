"""The camera before the horse is fitted: from the background, or from the user's own track."""
