"""Rules that choose a penalty, and the estimators that accept them."""
