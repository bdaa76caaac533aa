"""From pictures to evidence: where the horse is, its landmarks and its outline."""
