"""R's corpcor package."""
