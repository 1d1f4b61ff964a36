"""What is usual: the feature, and each peer group's median and spread."""
