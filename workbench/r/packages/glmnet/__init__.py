"""R's glmnet package."""
