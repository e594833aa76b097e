"""The tuner: rules that choose a setting from the data, paths and criterion curves."""
